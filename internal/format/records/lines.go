package records

import (
	"bytes"
	"io"
)

// Lines makes each line a record.
type Lines struct{}

func (Lines) ReadsAll() bool { return false }

func (Lines) Advance(c *Cursor, offset int64) error {
	if err := c.jumpTo(offset - 1); err != nil {
		return err
	}
	return c.skipLine()
}

// StartingWith begins a record at each line that starts with this text, as FASTA does with ">".
// Whatever comes before the first such line is a record too.
type StartingWith string

func (StartingWith) ReadsAll() bool { return false }

func (mark StartingWith) Advance(c *Cursor, offset int64) error {
	if err := c.jumpTo(offset - 1); err != nil {
		return err
	}
	for {
		if err := c.skipLine(); err != nil {
			return err
		}
		ahead, err := c.peek(len(mark))
		if err == io.EOF {
			c.used += len(ahead)
		}
		if err != nil || bytes.HasPrefix(ahead, []byte(mark)) {
			return err
		}
	}
}

// LineGroups makes a record of every so many lines, as FASTQ does with four.
// The lines are counted from the cursor's start.
type LineGroups int64

func (LineGroups) ReadsAll() bool { return true }

func (size LineGroups) Advance(c *Cursor, offset int64) error {
	var lines int64
	for c.Offset() < offset-1 {
		ahead, err := c.peek(1)
		if err != nil {
			return err
		}
		ahead = ahead[:min(int64(len(ahead)), offset-1-c.Offset())]
		lines += int64(bytes.Count(ahead, []byte{'\n'}))
		c.used += len(ahead)
	}
	for range int64(size) - lines%int64(size) {
		if err := c.skipLine(); err != nil {
			return err
		}
	}
	return nil
}
