package extsort

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/gostream/gostream/internal/fsys/scratch"
)

// SpillFile holds runs that do not fit in memory.
type SpillFile interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Name() string
}

// CreateSpill makes a private file in dir and unlinks it at once,
// so that its space comes back however the process ends.
func CreateSpill(dir string) (SpillFile, error) {
	file, err := scratch.CreateUnlinked(dir, "spill-")
	if err != nil {
		return nil, err
	}
	return file, nil
}

// SpillError is a failure to write or read a spill file.
type SpillError struct{ Err error }

func (e *SpillError) Error() string { return "spill: " + e.Err.Error() }
func (e *SpillError) Unwrap() error { return e.Err }

// spillPool lends a file to each writer. Runs are appended to the same few files,
// so the number of open descriptors does not grow with the data.
type spillPool struct {
	dirs   []string
	create func(dir string) (SpillFile, error)

	mu    sync.Mutex
	turn  int
	files []*pooledFile
}

type pooledFile struct {
	SpillFile
	dir  string
	size int64
	lent bool
}

func (f *pooledFile) Write(p []byte) (int, error) {
	n, err := f.WriteAt(p, f.size)
	f.size += int64(n)
	if err != nil {
		return n, &SpillError{err}
	}
	return n, nil
}

// borrow returns a file in the folder whose turn it is.
func (p *spillPool) borrow() (*pooledFile, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	dir := p.dirs[p.turn%len(p.dirs)]
	p.turn++
	i := slices.IndexFunc(p.files, func(f *pooledFile) bool { return f.dir == dir && !f.lent })
	if i < 0 {
		file, err := p.create(dir)
		if err != nil {
			return nil, &SpillError{err}
		}
		i, p.files = len(p.files), append(p.files, &pooledFile{SpillFile: file, dir: dir})
	}
	p.files[i].lent = true
	return p.files[i], nil
}

func (p *spillPool) giveBack(f *pooledFile) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.lent = false
}

func (p *spillPool) close() error {
	var err error
	for _, f := range p.files {
		err = errors.Join(err, f.Close())
	}
	p.files = nil
	return err
}

// spill makes a run on disk of the segments that write produces.
func (s *Store) spill(write func(*frameWriter) error) (*Run, error) {
	file, err := s.spills.borrow()
	if err != nil {
		return nil, err
	}
	defer s.spills.giveBack(file)
	run := &Run{store: s, file: file.SpillFile, offset: file.size}
	w := newFrameWriter(file, s.compression, s.packAll)
	pending, block := newChunk(), pooledBuffer(blockBytes)
	defer recycle(pending)
	defer recycle(block)
	w.origin, w.pending, w.blocks.buf = run.offset, pending.B, block.B
	if err = write(w); err == nil {
		w.pending = append(w.pending, w.table.finish(run)...)
		err = w.flush()
	}
	if run.DiskBytes = file.size - run.offset; err != nil {
		return nil, errors.Join(err, run.release())
	}
	return run, nil
}
