package input

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/scratch"
)

const spoolInMemory = 256 << 10

// held is where the bytes of a Streamed piece lie: in a spool, which is memory or a temporary file, or in standard input itself.
type held struct {
	dir      string // for the file
	shift    int64  // from an offset in the stream to one in data or file
	borrowed bool   // file is standard input
	pending  int    // pieces that were offered and are not yet Done; guarded by the Source
	// linesBefore counts the lines of the stream that precede the spool. The streaming flags keep it only under CountLines.
	linesBefore int64

	mu       sync.Mutex // lets the Source release a spool that is being written
	data     []byte     // if there is no file
	file     *os.File
	released bool
}

func (h *held) reader(offset int64) io.Reader {
	h.mu.Lock()
	defer h.mu.Unlock()
	var source io.ReaderAt = bytes.NewReader(h.data)
	if h.file != nil {
		source = h.file
	}
	return io.NewSectionReader(source, offset+h.shift, math.MaxInt64)
}

// piece returns a range of whole records of the stream that path names.
func (h *held) piece(path fsys.Path, start, length int64) Piece {
	return Piece{Path: path, Start: start, Length: length, Exact: true, FileSize: start + length, Streamed: true, held: h}
}

func (h *held) Write(b []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.write(b); err != nil {
		return 0, scratch.Explain(fmt.Errorf("cannot spool it: %w", err))
	}
	return len(b), nil
}

func (h *held) write(b []byte) (err error) {
	if h.released {
		return os.ErrClosed
	}
	if h.file == nil {
		if h.data = append(h.data, b...); len(h.data) <= spoolInMemory {
			return nil
		}
		if h.file, err = scratch.CreateUnlinked(h.dir, "input-"); err != nil {
			return err
		}
		b, h.data = h.data, nil
	}
	_, err = h.file.Write(b)
	return err
}

func (h *held) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.released, h.data = true, nil
	if h.file != nil {
		h.file.Close() // unlinked, and no longer wanted
	}
}
