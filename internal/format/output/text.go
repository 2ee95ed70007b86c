package output

import (
	"github.com/gostream/gostream/internal/format/writable"
)

const bufferSize = 128 << 10

// appendLine appends a record as a line of text. A Null is left out, and a
// record of two is no line.
func (c *Config) appendLine(dst []byte, key, value writable.Value) []byte {
	hasKey := key.Type != writable.Null
	hasValue := value.Type != writable.Null && !(c.BareKeys && hasKey && len(value.Data) == 0)
	switch {
	case hasKey && hasValue:
		dst = value.AppendText(append(key.AppendText(dst), c.Separator...))
	case hasKey:
		dst = key.AppendText(dst)
	case hasValue:
		dst = value.AppendText(dst)
	default:
		return dst
	}
	return append(dst, '\n')
}

type textWriter struct {
	config  Config
	file    partFile
	out     compressor
	pending []byte
}

func (w *textWriter) open() error {
	err := w.file.open()
	if err == nil {
		w.out.start(&w.config, w.file.out)
	}
	return err
}

func (w *textWriter) Write(key, value writable.Value) error {
	if len(key.Data)+len(value.Data) > bufferSize && key.Type == writable.Text && value.Type == writable.Text {
		return w.writeLongLine(key.Data, value.Data)
	}
	w.pending = w.config.appendLine(w.pending, key, value)
	if len(w.pending) < bufferSize {
		return nil
	}
	return w.flush()
}

// writeLongLine writes what appendLine would make of two texts, with no copy of them.
func (w *textWriter) writeLongLine(key, value []byte) error {
	separator := []byte(w.config.Separator)
	if w.config.BareKeys && len(value) == 0 {
		separator = nil
	}
	for _, text := range [][]byte{key, separator, value, {'\n'}} {
		if err := w.WriteLines(text); err != nil {
			return err
		}
	}
	return nil
}

func (w *textWriter) WriteLines(block []byte) error {
	if len(w.pending)+len(block) < bufferSize/4 {
		w.pending = append(w.pending, block...)
		return nil
	}
	if err := w.flush(); err != nil {
		return err
	}
	return w.pass(block)
}

func (w *textWriter) flush() error {
	block := w.pending
	w.pending = w.pending[:0]
	return w.pass(block)
}

func (w *textWriter) pass(block []byte) error {
	if len(block) == 0 {
		return nil
	}
	if w.file.out == nil {
		if err := w.open(); err != nil {
			return err
		}
	}
	_, err := w.out.Write(block)
	return err
}

func (w *textWriter) Close() error {
	err := w.flush()
	if err == nil && w.file.out != nil {
		err = w.out.finish()
	}
	return w.file.close(err)
}

func (w *textWriter) Abort() {
	w.out.abort()
	w.file.abort()
}
