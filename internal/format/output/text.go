package output

import (
	"bufio"
	"io"

	"github.com/gostream/gostream/internal/format/codec"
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

// compressor writes compressed files, one after another, with one set of buffers.
type compressor struct {
	codec.Writer
	packed *bufio.Writer // some encoders write a few hundred bytes at a time
}

func (z *compressor) start(c codec.Codec, file io.Writer) {
	if c != codec.None {
		if z.packed == nil {
			z.packed = bufio.NewWriterSize(file, bufferSize)
		}
		z.packed.Reset(file)
		file = z.packed
	}
	if z.Writer == nil {
		z.Writer = c.NewWriter(file)
	} else {
		z.Reset(file)
	}
}

func (z *compressor) finish() error {
	if err := z.Close(); err != nil || z.packed == nil {
		return err
	}
	return z.packed.Flush()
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
		w.out.start(w.config.Codec, w.file.out)
	}
	return err
}

func (w *textWriter) Write(key, value writable.Value) error {
	w.pending = w.config.appendLine(w.pending, key, value)
	if len(w.pending) < bufferSize {
		return nil
	}
	return w.flush()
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

func (w *textWriter) Abort() { w.file.abort() }
