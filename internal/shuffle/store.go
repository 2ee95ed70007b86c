package shuffle

import (
	"context"
	"fmt"
	"sync"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/fsys"
)

// Ref says where the output of a map attempt is. The zero value is a map with no output.
type Ref struct {
	Task, Try int
	Merged    bool // Task is a merge of several maps' files, and not a map
	Records   int64

	// File holds the records, in its first Size bytes. Any process can read it, whichever Store wrote it.
	// If it is zero, the records are in the memory and the spills of the process that ran the map.
	File fsys.Path
	Size int64

	// Either of these saves a reader from opening File a second time, for its index.
	Index []byte // a copy of the index
	Share Extent // the bytes that the reducer who is given this Ref needs
}

// Extent is a range of a file's bytes.
type Extent struct{ Offset, Length int64 }

// Share is what one reducer takes from every map: a partition, or in a Sampled shuffle a range of keys.
type Share struct {
	Part int
	Keys Range
}

// Store is a place for the sorted output of maps. It is safe for concurrent use.
type Store interface {
	// Put stores a map's runs, and returns ref with their place filled in. It takes the runs over, even if it fails.
	Put(ctx context.Context, ref Ref, runs []*extsort.Run) (Ref, error)
	// Open returns segments that hold all the records of a share, and perhaps some keys on either side of it.
	// The caller releases the runs that were copied for it. progress is told of the bytes of a copy as they come.
	Open(ctx context.Context, ref Ref, share Share, progress func(bytes int64)) (_ []extsort.Segment, copied []*extsort.Run, _ error)
	// Drop removes an output that nobody will open again.
	Drop(ctx context.Context, ref Ref) error
}

// memoryStore leaves map output where the sort put it: in this process's memory, or in its spills.
type memoryStore struct {
	mu   sync.Mutex
	runs map[[2]int][]*extsort.Run // by task and try
}

func (m *memoryStore) Put(_ context.Context, ref Ref, runs []*extsort.Run) (Ref, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs[[2]int{ref.Task, ref.Try}] = runs
	return ref, nil
}

func (m *memoryStore) Open(_ context.Context, ref Ref, share Share, _ func(int64)) ([]extsort.Segment, []*extsort.Run, error) {
	m.mu.Lock()
	runs, held := m.runs[[2]int{ref.Task, ref.Try}]
	m.mu.Unlock()
	if !held {
		return nil, nil, fmt.Errorf("the output of map %d is not in this process", ref.Task)
	}
	segments, err := segmentsOf(runs, share.Part)
	return segments, nil, err
}

func (m *memoryStore) Drop(_ context.Context, ref Ref) error {
	m.mu.Lock()
	runs := m.runs[[2]int{ref.Task, ref.Try}]
	delete(m.runs, [2]int{ref.Task, ref.Try})
	m.mu.Unlock()
	return extsort.Release(runs)
}

// segmentsOf returns what each of the runs holds of a partition.
func segmentsOf(runs []*extsort.Run, part int) (segments []extsort.Segment, _ error) {
	for _, run := range runs {
		segment, found, err := run.Segment(part)
		if err != nil {
			return nil, err
		} else if found {
			segments = append(segments, segment)
		}
	}
	return segments, nil
}
