// Package shuffle carries sorted map output to the reducers.
//
// In one process the output stays where the sort left it, in memory or in spills. On a cluster
// each map attempt writes one indexed file to staging, from which a reducer copies its share.
package shuffle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
)

// Ref names the output of one map attempt. The zero value is a map with no output.
type Ref struct {
	Task, Try int
	Records   int64
	Index     int64 // where the index starts in the staged file
}

// Config describes one process's part in a job's shuffle.
type Config struct {
	Parts     int
	Sampled   bool // the reducers divide the keys by Ranges, and maps do not partition
	Combining bool
	Retried   bool // a reducer may run more than once
	Slots     int  // tasks that run at once
	Workers   int  // cores for one merge
	Memory    int64
	Dirs      []string
	Codec     codec.Codec // of spills; None means S2
	PackAll   bool        // as in extsort.Options
	FS        fsys.FS
	Staging   fsys.Path // zero if the reducers run in this process
	// CreateSpill, if set, stands in for extsort.CreateSpill.
	CreateSpill func(dir string) (extsort.SpillFile, error)
}

// Exchange holds the map output of one job in one process. It is safe for concurrent use.
type Exchange struct {
	Config
	store *extsort.Store

	mu   sync.Mutex
	runs map[Ref][]*extsort.Run
}

// New returns an Exchange, which the caller must close.
func New(c Config) *Exchange {
	buffers := c.Slots
	if c.Combining {
		buffers *= 2
	}
	options := extsort.Options{Memory: c.Memory, Buffers: buffers, Dirs: c.Dirs, PackAll: c.PackAll, CreateSpill: c.CreateSpill}
	if c.Codec != codec.None {
		options.Compression = newCodecCompression(c.Codec)
	}
	return &Exchange{Config: c, store: extsort.NewStore(options), runs: map[Ref][]*extsort.Run{}}
}

// Close releases all map output that this process holds. No task may be running.
func (x *Exchange) Close() error { return x.store.Close() }

// Discard drops a map output that this process holds. A staged file goes with its folder.
func (x *Exchange) Discard(ref Ref) error {
	x.mu.Lock()
	runs := x.runs[ref]
	delete(x.runs, ref)
	x.mu.Unlock()
	return extsort.Release(runs)
}

func (x *Exchange) mergeOptions(share int) extsort.MergeOptions {
	return extsort.MergeOptions{Share: share, Workers: max(x.Workers/share, 1)}
}

// Input is the records of one reducer.
type Input struct {
	exchange *Exchange
	keys     Range
	segments []extsort.Segment
	copies   []*extsort.Run
}

// Open gathers a reducer's records from the outputs of the maps, given in input order.
// keys counts only if the shuffle is Sampled.
func (x *Exchange) Open(ctx context.Context, maps []Ref, part int, keys Range) (*Input, error) {
	if err := x.store.ReleaseBuffers(); err != nil {
		return nil, err
	}
	in := &Input{exchange: x}
	if x.Sampled {
		in.keys, part = keys, 0
	}
	maps = slices.DeleteFunc(slices.Clone(maps), func(ref Ref) bool { return ref.Records == 0 })
	if !x.Staging.IsZero() {
		if err := in.fetch(ctx, maps, part); err != nil {
			return nil, errors.Join(err, in.Close())
		}
		return in, nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, ref := range maps {
		runs, held := x.runs[ref]
		if !held {
			return nil, fmt.Errorf("the output of map %d is not in this process", ref.Task)
		}
		in.segments = appendSegments(in.segments, runs, part)
	}
	return in, nil
}

func appendSegments(segments []extsort.Segment, runs []*extsort.Run, part int) []extsort.Segment {
	for _, run := range runs {
		if i, found := slices.BinarySearchFunc(run.Segments, part, func(s extsort.Segment, part int) int { return s.Part - part }); found {
			segments = append(segments, run.Segments[i])
		}
	}
	return segments
}

// Bytes estimates the size of the records. Folded repeats count once.
func (in *Input) Bytes() int64 {
	var n int64
	for _, s := range in.segments {
		n += s.Bytes()
	}
	if in.exchange.Sampled && in.copies == nil {
		n /= int64(in.exchange.Parts)
	}
	return n
}

// Merge hands the records to emit in order. progress is told how many more of Bytes are done.
// lend is as in extsort.MergeOptions.
func (in *Input) Merge(ctx context.Context, form extsort.Form, progress func(bytes int64), emit, lend func(chunk []byte) error) (extsort.MergeStats, error) {
	x := in.exchange
	options := x.mergeOptions(min(x.Slots, x.Parts))
	options.Form, options.Keys, options.Progress, options.Lend = form, in.keys, progress, lend
	options.Consume = !x.Retried && !x.Sampled
	return x.store.Merge(ctx, in.segments, options, emit)
}

// Close drops what was copied.
func (in *Input) Close() error { return extsort.Release(in.copies) }

func countSpill(set *job.Counters, run *extsort.Run) {
	if run.DiskBytes > 0 {
		set.Add(job.FrameworkGroup, job.SpilledRecords, run.Records)
		set.Add(job.ShuffleGroup, job.Spills, 1)
		set.Add(job.ShuffleGroup, job.SpillRawBytes, run.RawBytes)
		set.Add(job.ShuffleGroup, job.SpillDiskBytes, run.DiskBytes)
	}
}
