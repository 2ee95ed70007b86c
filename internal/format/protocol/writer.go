package protocol

import (
	"bufio"
	"io"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/writable"
)

// Writer encodes records into a buffer, which Flush empties.
type Writer interface {
	writable.Writer
	Flush() error
}

// NewWriter returns a Writer for a command's standard input.
func NewWriter(w io.Writer, c Config) Writer {
	return &writer{out: bufio.NewWriterSize(w, 128<<10), config: c}
}

type writer struct {
	out    *bufio.Writer
	config Config
}

func (w *writer) Flush() error { return w.out.Flush() }

func (w *writer) Write(key, value writable.Value) error {
	// With room in the buffer, the record is built in place.
	if w.out.Available() < len(key.Data)+len(value.Data)+256 {
		if err := w.out.Flush(); err != nil {
			return err
		}
	}
	if w.config.Kind == Text && len(key.Data)+len(value.Data) > w.out.Size() && value.Type.HoldsBytes() && (w.config.IgnoreKey || key.Type.HoldsBytes()) {
		return w.writeLongLine(key.Data, value.Data)
	}
	record := w.out.AvailableBuffer()
	switch c := &w.config; c.Kind {
	case Text:
		if !c.IgnoreKey {
			record = appendText(record, key)
			if !c.BareKeys || len(value.Data) > 0 {
				record = append(record, c.Separator...)
			} else {
				value = writable.Value{}
			}
		}
		record = append(appendText(record, value), '\n')
	case KeyOnlyText:
		record = append(appendText(record, key), '\n')
	case TypedBytes:
		record = value.AppendTypedBytes(key.AppendTypedBytes(record))
	case RawBytes:
		record = appendRaw(appendRaw(record, key), value)
	}
	_, err := w.out.Write(record)
	return err
}

// writeLongLine writes a record as Text with no copy of it. The buffer keeps its first error for the last call.
func (w *writer) writeLongLine(key, value []byte) error {
	if c := &w.config; !c.IgnoreKey {
		w.out.Write(key)
		if !c.BareKeys || len(value) > 0 {
			w.out.WriteString(c.Separator)
		}
	}
	w.out.Write(value)
	return w.out.WriteByte('\n')
}

// appendText gives a command the content of a Bytes value as it is. In a text output file, the same value would be in hex.
func appendText(dst []byte, v writable.Value) []byte {
	if v.Type.HoldsBytes() {
		return append(dst, v.Data...)
	}
	return v.AppendText(dst)
}

// appendRaw appends a length and then the content of a Bytes value, or the serialized form of any other.
// So, as on Hadoop, a Text has its own length inside the outer one.
func appendRaw(dst []byte, v writable.Value) []byte {
	if v.Type != writable.Text {
		return dataio.AppendCounted(dst, v.Data)
	}
	var buffer [9]byte
	prefix := dataio.AppendVLong(buffer[:0], int64(len(v.Data)))
	dst = dataio.AppendInt32(dst, len(prefix)+len(v.Data))
	return append(append(dst, prefix...), v.Data...)
}
