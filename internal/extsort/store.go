// Package extsort is the engine of the external sort.
//
// Records gather in a Buffer, which sorts them into a Run with one Segment for each partition.
// A Store keeps runs in memory while its budget lasts and spills the rest. Merge joins segments.
// Keys sort as unsigned bytes, and records with equal keys keep their order throughout.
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
	// The first runs that stay in memory are short, so a small job touches less of its buffers.
	shortRunBytes = 12 << 20
	shortRuns     = 24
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
	bufferBytes int
	working     int64
	keepable    atomic.Int64 // what is left for finished runs
	kept        atomic.Int64 // runs that were given memory
	compression Compression
	packAll     bool
	spills      spillPool

	mu   sync.Mutex
	idle []*Buffer
	runs map[*Run]struct{}
}

// NewStore returns a Store that has not yet allocated anything.
func NewStore(o Options) *Store {
	buffers := int64(max(o.Buffers, 1))
	s := &Store{
		working:     min(o.Memory/4*3, buffers*maxBufferBytes),
		compression: o.Compression,
		packAll:     o.PackAll,
		spills:      spillPool{dirs: o.Dirs, create: o.CreateSpill},
		runs:        map[*Run]struct{}{},
	}
	s.bufferBytes = int(max(s.working/buffers, minBufferBytes))
	s.keepable.Store(o.Memory - s.working)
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
	for run := range s.runs {
		err = errors.Join(err, unmap(run.mapped))
	}
	clear(s.runs)
	return errors.Join(err, s.spills.close())
}

// ReleaseBuffers gives the memory of closed buffers to the merges that follow.
func (s *Store) ReleaseBuffers() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, b := range s.idle {
		err = errors.Join(err, unmap(b.arena))
	}
	s.idle = nil
	return err
}

// wantsShortRun reports whether a buffer that holds shortRunBytes had best be flushed.
func (s *Store) wantsShortRun() bool {
	return s.kept.Load() < shortRuns && s.keepable.Load() > shortRuns*shortRunBytes
}

// reserve takes n bytes of the memory for finished runs, if that much is left.
func (s *Store) reserve(n int64) bool {
	for {
		left := s.keepable.Load()
		if left < n {
			return false
		}
		if s.keepable.CompareAndSwap(left, left-n) {
			return true
		}
	}
}

// own makes Close free a run's mapped memory, unless the run is released before.
func (s *Store) own(run *Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[run] = struct{}{}
}

// Run is a sorted set of records, in memory or in a spill file.
type Run struct {
	Segments  []Segment // those that hold records, by rising partition
	Records   int64
	RawBytes  int64 // of its blocks
	DiskBytes int64 // zero if it is in memory

	store    *Store
	reserved int64
	mapped   []byte
	file     SpillFile
	offset   int64
}

// Segment is the records of one partition in one run.
type Segment struct {
	Part int

	memory         []byte     // blocks, each after its length
	mapped         bool       // memory lies outside the Go heap
	listed         [][]byte   // in place of memory: records that stand for a block each
	placed         *placedRun // holds those
	file           SpillFile
	offset, length int64 // of the frames in file
	maxBlock       int
	blockBytes     int64 // in those frames, or in listed
}

// Bytes returns the size of the segment's blocks.
func (s Segment) Bytes() int64 { return int64(len(s.memory)) + s.blockBytes }

// Release gives back the memory or disk space of runs that no merge is reading.
func Release(runs []*Run) error {
	var err error
	for _, run := range runs {
		err = errors.Join(err, run.release())
	}
	return err
}

func (r *Run) release() error {
	s := r.store
	s.mu.Lock()
	delete(s.runs, r)
	s.mu.Unlock()
	s.keepable.Add(r.reserved)
	if r.file != nil {
		discardRange(r.file, r.offset, r.DiskBytes)
	}
	mapped := r.mapped
	*r = Run{store: s}
	return unmap(mapped)
}
