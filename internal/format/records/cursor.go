// Package records finds where the records of a text begin, so that the text can be cut between them.
// A record is a line, a group of lines or a row of CSV. Only LF ends a line.
package records

import (
	"bytes"
	"io"
)

// Framing is a rule for where records begin.
type Framing interface {
	// Advance moves c, which stands at the start of a record, past at least one record: to the first that
	// starts at or after offset. If the text ends before that, it leaves c at the end and returns io.EOF.
	Advance(c *Cursor, offset int64) error
	// ReadsAll reports whether Advance must see every byte on its way. If not, a cursor may start anywhere.
	ReadsAll() bool
}

const (
	firstReadBytes = 4 << 10
	maxReadBytes   = 256 << 10
)

// Position is a place in a text.
type Position struct {
	Offset int64
	Lines  int64 // the number of LFs before Offset; kept only under a Framing that ReadsAll
}

// Cursor moves forward through a text.
type Cursor struct {
	reopen func(offset int64) (io.Reader, error)
	text   io.Reader
	start  Position // of buffer
	buffer []byte
	used   int // bytes of buffer that the cursor has passed
}

// NewCursor returns a cursor at the first byte of text, which lies at start.
// reopen may be nil. If set, it reads the same text from a later offset, which saves reading up to there.
func NewCursor(text io.Reader, start Position, reopen func(offset int64) (io.Reader, error)) *Cursor {
	return &Cursor{text: text, start: start, reopen: reopen}
}

// Offset returns where the cursor stands.
func (c *Cursor) Offset() int64 { return c.start.Offset + int64(c.used) }

// Position is Offset with the count of lines, which takes longer.
func (c *Cursor) Position() Position {
	return Position{c.Offset(), c.start.Lines + int64(bytes.Count(c.buffer[:c.used], []byte{'\n'}))}
}

// peek returns the bytes from the cursor on: at least n, or with io.EOF all that are left.
func (c *Cursor) peek(n int) ([]byte, error) {
	if len(c.buffer)-c.used >= n {
		return c.buffer[c.used:], nil
	}
	return c.refill(n)
}

// refill reads more each time, so that finding one boundary costs a small read and a scan few calls.
func (c *Cursor) refill(n int) ([]byte, error) {
	unread := c.buffer[c.used:]
	c.start, c.used = c.Position(), 0
	if size := max(min(2*cap(c.buffer), maxReadBytes), firstReadBytes, n); size > cap(c.buffer) {
		c.buffer = make([]byte, 0, size)
	}
	c.buffer = append(c.buffer[:0], unread...)
	for len(c.buffer) < n {
		read, err := c.text.Read(c.buffer[len(c.buffer):cap(c.buffer)])
		c.buffer = c.buffer[:len(c.buffer)+read]
		if err != nil && (err != io.EOF || len(c.buffer) < n) {
			return c.buffer, err
		}
	}
	return c.buffer, nil
}

// skipTo moves to offset, if that lies ahead.
func (c *Cursor) skipTo(offset int64) error {
	for c.Offset() < offset {
		ahead, err := c.peek(1)
		if err != nil {
			return err
		}
		c.used += int(min(offset-c.Offset(), int64(len(ahead))))
	}
	return nil
}

// jumpTo is skipTo for a Framing that need not see the bytes in between.
func (c *Cursor) jumpTo(offset int64) (err error) {
	if c.reopen == nil || offset-c.Offset() < maxReadBytes {
		return c.skipTo(offset)
	}
	c.start.Offset, c.buffer, c.used = offset, nil, 0
	c.text, err = c.reopen(offset)
	return err
}

// skipLine moves past the next LF.
func (c *Cursor) skipLine() error {
	for {
		ahead, err := c.peek(1)
		if err != nil {
			return err
		}
		if end := bytes.IndexByte(ahead, '\n'); end >= 0 {
			c.used += end + 1
			return nil
		}
		c.used += len(ahead)
	}
}
