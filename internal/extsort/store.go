package extsort

import (
	"errors"
	"sync"
	"sync/atomic"
)

const (
	// A larger buffer would make fewer runs, but sort them outside the processor's caches.
	maxBufferBytes = 96 << 20
	minBufferBytes = 16 << 10
	// The first runs that stay in memory are short. Those are sorted within the processor's caches, and the buffers
	// touch less fresh memory. With the marks and a last batch of records, one still fits in four huge pages.
	shortRunBytes = 4*hugePage - 384<<10
	shortRuns     = 192
)

// Options configure a Store.
type Options struct {
	Memory      int64       // the budget for buffers, kept runs and merges together
	Buffers     int         // how many buffers are in use at once
	Dirs        []string    // the folders that take spills in turn; at least one
	Compression Compression // nil means S2
	PackAll     bool        // compress even the spills that gain little by it, as an Exporter always does
	// CreateSpill makes a spill file in a folder. Nil means CreateSpill.
	CreateSpill func(dir string) (SpillFile, error)
}

// Store owns the memory and the spill files of one sort. It is safe for concurrent use.
//
// Three quarters of the budget, or less if the buffers need less, is working memory: buffers use
// it first and merges later. The rest holds finished runs.
type Store struct {
	bufferBytes  int
	working      int64
	forRuns      allowance    // what is left for finished runs
	spareBatches allowance    // the part of the working memory that any merge may borrow
	keptRuns     atomic.Int64 // how many runs were given memory
	pages        pageChooser
	compression  Compression
	packAll      bool
	spills       spillPool

	mu     sync.Mutex
	idle   []*Buffer
	mapped map[*Run]struct{} // the runs whose memory the garbage collector would not free
}

// NewStore returns a Store that has not yet allocated anything.
func NewStore(o Options) *Store {
	buffers := int64(max(o.Buffers, 1))
	s := &Store{
		working:     min(o.Memory/4*3, buffers*maxBufferBytes),
		compression: o.Compression,
		packAll:     o.PackAll,
		spills:      spillPool{dirs: o.Dirs, create: o.CreateSpill},
		mapped:      map[*Run]struct{}{},
	}
	s.bufferBytes = int(max(s.working/buffers, minBufferBytes))
	s.forRuns.give(o.Memory - s.working)
	s.spareBatches.give(s.working / spareShare)
	if s.compression == nil {
		s.compression = s2Compression{}
	}
	if s.spills.create == nil {
		s.spills.create = CreateSpill
	}
	return s
}

// Close releases every run and spill file. Buffers must be closed and merges over.
func (s *Store) Close() error {
	err := s.ReleaseBuffers()
	for run := range s.mapped {
		err = errors.Join(err, unmap(run.memory))
	}
	clear(s.mapped)
	return errors.Join(err, s.spills.close())
}

// ReleaseBuffers gives the memory of closed buffers to the merges that follow.
func (s *Store) ReleaseBuffers() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, b := range s.idle {
		err = errors.Join(err, b.freeArena())
	}
	s.idle = nil
	return err
}

// wantsShortRun reports whether a buffer that holds shortRunBytes had best be flushed.
func (s *Store) wantsShortRun() bool {
	return s.keptRuns.Load() < shortRuns && s.forRuns.left.Load() > maxBufferBytes
}

// allowance is a number of bytes from which goroutines take without waiting.
type allowance struct{ left atomic.Int64 }

// take takes n bytes, if that many are left.
func (a *allowance) take(n int64) bool {
	for {
		left := a.left.Load()
		if left < n {
			return false
		}
		if a.left.CompareAndSwap(left, left-n) {
			return true
		}
	}
}

func (a *allowance) give(n int64) { a.left.Add(n) }
