// Package dataio reads and writes the fields of Hadoop's binary formats:
// big-endian integers, variable-length integers (vlongs), and bytes that follow their length.
// It also prints, parses and compares numbers and strings as Java does.
package dataio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// ErrTruncated reports data that ends before its format allows. It is not
// io.ErrUnexpectedEOF, which callers of io.ReadFull take for a plain end.
var ErrTruncated = errors.New("the data is truncated")

const firstBufferSize = 64 << 10

// Reader is a buffered reader whose buffer grows only as data arrives, so a
// false length prefix costs no memory. A slice that it returns is valid until
// the next call that reads.
type Reader struct {
	source io.Reader
	err    error  // what source last returned
	buffer []byte // buffer[start:] is unread
	start  int
	base   int64 // the offset of buffer[0]
}

// NewReader reads source, whose first byte lies at offset in its file.
func NewReader(source io.Reader, offset int64) *Reader {
	return &Reader{source: source, base: offset}
}

// Over returns a Reader that reads data in place.
func Over(data []byte) Reader {
	return Reader{err: io.EOF, buffer: data}
}

// Reset starts on another source and keeps the buffer.
func (r *Reader) Reset(source io.Reader, offset int64) {
	*r = Reader{source: source, buffer: r.buffer[:0], base: offset}
}

// Offset is the position of the next unread byte.
func (r *Reader) Offset() int64 { return r.base + int64(r.start) }

// More returns nil if there is another byte, and io.EOF if there is none.
func (r *Reader) More() error {
	if _, err := r.Peek(1); err != nil {
		return r.err
	}
	return nil
}

// Peek returns at least the next n bytes, and often more, without consuming them.
// If the data ends first, it returns what there is, with ErrTruncated.
func (r *Reader) Peek(n int) ([]byte, error) {
	if len(r.buffer)-r.start < n {
		return r.fill(n)
	}
	return r.buffer[r.start:], nil
}

func (r *Reader) fill(n int) ([]byte, error) {
	for len(r.buffer)-r.start < n {
		if r.err == io.EOF {
			return r.buffer[r.start:], ErrTruncated
		}
		if r.err != nil {
			return r.buffer[r.start:], r.err
		}
		if len(r.buffer) == cap(r.buffer) {
			r.makeRoom(n)
		}
		var got int
		got, r.err = r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer = r.buffer[:len(r.buffer)+got]
	}
	return r.buffer[r.start:], nil
}

// makeRoom moves the unread bytes to the front, of a larger buffer if they fill
// half of this one.
func (r *Reader) makeRoom(wanted int) {
	unread, size := r.buffer[r.start:], cap(r.buffer)
	if len(unread) >= size/2 {
		size = min(2*size, max(wanted, size+size/4))
		r.buffer = make([]byte, 0, max(size, firstBufferSize))
	}
	r.buffer = append(r.buffer[:0], unread...)
	r.base += int64(r.start)
	r.start = 0
}

// Discard skips n bytes that Peek has returned.
func (r *Reader) Discard(n int) { r.start += n }

// Bytes reads n bytes.
func (r *Reader) Bytes(n int) ([]byte, error) {
	data, err := r.Peek(n)
	if err != nil {
		return nil, err
	}
	r.start += n
	return data[:n:n], nil
}

// Int32 reads a big-endian signed integer.
func (r *Reader) Int32() (int, error) {
	data, err := r.Bytes(4)
	if err != nil {
		return 0, err
	}
	return Int32(data), nil
}

// VLong reads a variable-length integer.
func (r *Reader) VLong() (int64, error) {
	data, err := r.Peek(1)
	if err != nil {
		return 0, err
	}
	if data, err = r.Bytes(VLongSize(data[0])); err != nil {
		return 0, err
	}
	return VLong(data), nil
}

// Int32 decodes the big-endian signed integer that data starts with.
func Int32(data []byte) int { return int(int32(binary.BigEndian.Uint32(data))) }

// AppendInt32 appends n as a big-endian integer.
func AppendInt32(dst []byte, n int) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

// AppendCounted appends the length of data as an int32, then data.
func AppendCounted(dst, data []byte) []byte { return append(AppendInt32(dst, len(data)), data...) }

// Glimpse describes the unread bytes that have arrived, for the error about a record that starts there.
func (r *Reader) Glimpse() string {
	const shown = 40
	start := r.buffer[r.start:min(len(r.buffer), r.start+shown)]
	isBinary := func(c rune) bool { return c == utf8.RuneError || c < ' ' && !unicode.IsSpace(c) && c != '\x1b' }
	if len(start) > 0 && !bytes.ContainsFunc(start[:min(len(start), 4)], isBinary) {
		return fmt.Sprintf("which starts with the text %q (messages belong on standard error)", start)
	}
	return fmt.Sprintf("which starts with %q", start)
}
