package input

import (
	"io"

	"github.com/gostream/gostream/internal/format/lines"
)

// RecordObserver is an Observer that has a say in the memory for long records.
type RecordObserver interface {
	// WillHold is told, while a record is being read, how many bytes of it are held. It may wait, or fail the read.
	WillHold(size int) error
}

// buffer holds the bytes of a stream that have been read and not yet used.
type buffer struct {
	stream *TextReader
	space  *lines.Buffer // nil before the first read
	unread []byte        // part of space
	offset int64         // of unread in the stream
	ended  bool          // nothing follows unread
}

// more reads on. It adds at least a quarter to what is unread, or reaches the end,
// so that searching all of it again after each call still takes linear time.
func (b *buffer) more() error {
	if b.space == nil {
		b.space = lines.NewBuffer()
	}
	b.space.B = append(b.space.B[:0], b.unread...)
	had := len(b.unread)
	if o, ok := b.stream.file.observer.(RecordObserver); ok {
		if err := o.WillHold(had); err != nil {
			return err
		}
	}
	need := had + max(had/4, 64<<10)
	if need > cap(b.space.B) {
		if err := b.space.Grow(need + 2*had); err != nil {
			return err
		}
	}
	n, err := fill(b.stream, b.space.B[had:need])
	b.unread = b.space.B[:had+n]
	if b.ended = err == io.EOF; b.ended {
		return nil
	}
	return err
}

// take uses up n bytes, which stay valid until more is called.
func (b *buffer) take(n int) []byte {
	taken := b.unread[:n:n]
	b.unread = b.unread[n:]
	b.offset += int64(n)
	return taken
}

// release frees the bytes, none of which may be used afterwards.
func (b *buffer) release() {
	if b.space != nil {
		b.space.Release()
	}
	b.space, b.unread = nil, nil
}

// fill is io.ReadFull, except that it leaves io.ErrUnexpectedEOF to mean a truncated file.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var read int
		read, err = r.Read(p[n:])
		n += read
	}
	return n, err
}
