package local

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
)

// reserveStep is the size from which a file gets its disk space ahead of the writes, and how far ahead.
const reserveStep = 16 << 20

type writer struct {
	*os.File
	written  int64
	reserved int64 // the end of the space that the writes have wanted
	asked    bool  // the file may hold space past its end
}

func (w *writer) Write(p []byte) (int, error) {
	if end := w.written + int64(len(p)); end > max(w.reserved, reserveStep) {
		w.reserved = end + reserveStep
		w.asked = reserve(w.File, w.written, w.reserved-w.written) || w.asked
	}
	n, err := w.File.Write(p)
	w.written += int64(n)
	return n, err
}

func (w *writer) Close() error { return cmp.Or(w.trim(), w.File.Close()) }

// trim frees the space past the end. It asks where that is, because not all writes come through Write.
func (w *writer) trim() error {
	if !w.asked {
		return nil
	}
	info, err := w.Stat()
	if err != nil {
		return err
	}
	return w.Truncate(info.Size())
}

func (w *writer) Abort() error {
	w.File.Close() // its error does not matter to a file that is dropped
	if err := os.Remove(w.Name()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
