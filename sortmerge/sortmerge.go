// Package sortmerge sorts more records than fit in memory.
//
// A record is a key and a value, both plain bytes. Keys sort as by [bytes.Compare], and records
// with equal keys keep the order in which they were added. For another order, encode it in the key.
//
// Records that pass the memory budget are spilled to checksummed temporary files, compressed where that halves them.
// Those have no name in their folder, so nothing is left behind even if the process is killed.
package sortmerge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/gostream/gostream/internal/extsort"
)

// Options configure a [Sorter]. The zero value is usable.
type Options struct {
	// MemoryBytes is the budget for records and buffers. The default is 256 MiB.
	// Nothing is allocated until it is needed. A single record may pass the budget.
	MemoryBytes int64
	// TempDirs are the folders that take spills in turn. The default is [os.TempDir].
	TempDirs []string
	// Workers is the number of cores that sort and merge. The default is [runtime.GOMAXPROCS].
	Workers int
	// FanIn is the most spilled runs that are merged at once, at least 2.
	// The default is as many as the budget allows.
	FanIn int
}

// Sorter takes records and gives them back in order. It is not safe for concurrent use.
type Sorter struct {
	options Options
	store   *extsort.Store
	buffer  *extsort.Buffer
	data    []byte // records on their way to buffer, which takes them faster in batches
	spans   []extsort.Span
	flushes []*flush
	waited  int // flushes[:waited] are over
	err     error
}

// flush is a full buffer that is being sorted in the background.
type flush struct {
	done chan struct{}
	run  *extsort.Run
	err  error
}

const (
	batchBytes   = 32 << 10
	batchRecords = 512
)

var (
	errSorted = errors.New("sortmerge: Add after Sort")
	errClosed = errors.New("sortmerge: the Sorter is closed")
)

// New returns an empty Sorter, which the caller must close.
func New(o Options) *Sorter {
	o.MemoryBytes = cmp.Or(max(o.MemoryBytes, 0), 256<<20)
	o.Workers = cmp.Or(max(o.Workers, 0), runtime.GOMAXPROCS(0))
	if len(o.TempDirs) == 0 {
		o.TempDirs = []string{os.TempDir()}
	}
	store := extsort.NewStore(extsort.Options{Memory: o.MemoryBytes, Buffers: o.Workers, Dirs: o.TempDirs})
	return &Sorter{options: o, store: store, buffer: store.NewBuffer(true)}
}

// Add copies a record, which must be shorter than 2047 MiB.
// After an error in writing a spill, every call returns that error.
func (s *Sorter) Add(key, value []byte) error {
	switch size := len(key) + len(value); {
	case s.err != nil:
		return s.err
	case s.buffer == nil:
		return errSorted
	case size > extsort.MaxRecord:
		return fmt.Errorf("sortmerge: a record of %d bytes is past the limit of %d", size, extsort.MaxRecord)
	}
	start := uint32(len(s.data))
	s.data = append(append(s.data, key...), value...)
	s.spans = append(s.spans, extsort.Span{Start: start, KeyEnd: start + uint32(len(key)), End: uint32(len(s.data))})
	if len(s.data) >= batchBytes || len(s.spans) >= batchRecords {
		s.addBatch()
	}
	return s.err
}

func (s *Sorter) addBatch() {
	for spans := s.spans; len(spans) > 0 && s.err == nil; {
		var n int
		n, s.err = s.buffer.Add(s.data, spans, nil)
		if spans = spans[n:]; len(spans) > 0 && s.err == nil {
			s.startFlush()
			s.waitUntil(s.options.Workers - 1)
			s.buffer = s.store.NewBuffer(true)
		}
	}
	s.data, s.spans = s.data[:0], s.spans[:0]
}

func (s *Sorter) startFlush() {
	f, buffer := &flush{done: make(chan struct{})}, s.buffer
	s.flushes, s.buffer = append(s.flushes, f), nil
	go func() {
		defer close(f.done)
		if !buffer.Empty() {
			f.run, _, f.err = buffer.Flush(0)
		}
		f.err = errors.Join(f.err, buffer.Close())
	}()
}

// waitUntil returns when at most the given number of flushes are under way.
func (s *Sorter) waitUntil(running int) {
	for ; len(s.flushes)-s.waited > running; s.waited++ {
		f := s.flushes[s.waited]
		<-f.done
		s.err = cmp.Or(s.err, f.err)
	}
}

// Sort calls visit for each record in order, and stops at its first error, which it returns.
// The key and value are valid only during the call and must not be changed.
// No record can be added afterwards, but Sort may be called again.
func (s *Sorter) Sort(ctx context.Context, visit func(key, value []byte) error) error {
	if s.buffer != nil {
		s.addBatch()
		s.startFlush()
		s.waitUntil(0)
		s.err = cmp.Or(s.err, s.store.ReleaseBuffers())
	}
	if s.err != nil {
		return s.err
	}
	var segments []extsort.Segment
	for _, f := range s.flushes {
		if f.run != nil {
			segment, _, err := f.run.Segment(0)
			if err != nil {
				return err
			}
			segments = append(segments, segment)
		}
	}
	options := extsort.MergeOptions{Form: extsort.Framed, Workers: s.options.Workers, FanIn: max(s.options.FanIn, 0)}
	_, err := s.store.Merge(ctx, segments, options, func(chunk []byte) error {
		return extsort.EachRecord(chunk, visit)
	})
	return err
}

// Close releases the Sorter's memory and temporary files. Calling it again does nothing.
func (s *Sorter) Close() error {
	s.waitUntil(0)
	var err error
	if s.buffer != nil {
		err = s.buffer.Close()
	}
	s.buffer, s.flushes, s.waited, s.err = nil, nil, 0, errClosed
	return errors.Join(err, s.store.Close())
}
