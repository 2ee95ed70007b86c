package shuffle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gostream/gostream/internal/extsort"
)

// fetchesAtOnce is how many outputs one attempt opens side by side.
const fetchesAtOnce = 8

// outputsInGroup is so many that the pause between two groups does not count.
const outputsInGroup = 4096

// Unreadable is the error of a map output that an attempt could not read.
type Unreadable struct {
	Ref     Ref
	Message string
	// Gone means that the file is missing or damaged. Otherwise the fault may lie with the reader's node, or pass.
	Gone bool
}

// FetchError lists the outputs that an attempt could not read. Their maps can make them again.
type FetchError []Unreadable

func (e FetchError) Error() string { return e[0].Message }

// Input is the records of one reducer.
type Input struct {
	exchange *Exchange
	keys     Range
	segments []extsort.Segment
	copies   []*extsort.Run
	bytes    int64 // an estimate of the segments' blocks that lie within keys
	progress func(done, total int64)
}

// Open gathers a reducer's share of the maps' outputs, which are given in input order.
// progress is told how far Open and Merge together have come. As on Hadoop, copying is the first third.
func (x *Exchange) Open(ctx context.Context, outputs []Ref, share Share, progress func(done, total int64)) (*Input, error) {
	if err := x.sorter.ReleaseBuffers(); err != nil {
		return nil, err
	}
	in := &Input{exchange: x, progress: progress}
	if x.Sampled {
		in.keys, share.Part = share.Keys, 0
	}
	var expected int64
	for _, ref := range outputs {
		expected += cmp.Or(ref.Share.Length, ref.Size/int64(x.Parts))
	}
	var fetched atomic.Int64
	advance := func(bytes int64) { progress(min(fetched.Add(bytes), expected), 3*expected) }

	// A job may have very many maps, so they are opened in groups, whose results are then kept in one list.
	in.segments = make([]extsort.Segment, 0, len(outputs))
	var missing FetchError
	for group := range slices.Chunk(outputs, outputsInGroup) {
		err := in.open(ctx, group, share, advance)
		faults, ok := errors.AsType[FetchError](err)
		if err != nil && !ok {
			return nil, errors.Join(err, in.Close())
		}
		missing = append(missing, faults...)
		if slices.ContainsFunc(faults, func(u Unreadable) bool { return !u.Gone }) {
			break
		}
	}
	if missing != nil {
		return nil, errors.Join(missing, in.Close())
	}
	return in, nil
}

// open adds the share of some outputs to the input.
func (in *Input) open(ctx context.Context, outputs []Ref, share Share, advance func(bytes int64)) error {
	x := in.exchange
	segments, copies := make([][]extsort.Segment, len(outputs)), make([][]*extsort.Run, len(outputs))
	err := fetchEach(ctx, outputs, func(ctx context.Context, i int) (err error) {
		segments[i], copies[i], err = x.storeOf(outputs[i]).Open(ctx, outputs[i], share, advance)
		return err
	})
	for i := range outputs {
		in.segments, in.copies = append(in.segments, segments[i]...), append(in.copies, copies[i]...)
		for _, segment := range segments[i] {
			if x.Sampled && copies[i] == nil { // it holds every reducer's keys
				in.bytes += segment.Bytes() / int64(x.Parts)
			} else {
				in.bytes += segment.Bytes()
			}
		}
	}
	return err
}

// fetchEach calls fetch for the outputs that have records, several at once. It goes on after a file that cannot be
// read, so that one FetchError names all such files and their maps can run again side by side. But when many
// reads in a row fail on files that are not gone, the fault is likely this node's, and it stops.
func fetchEach(ctx context.Context, outputs []Ref, fetch func(ctx context.Context, i int) error) error {
	var mu sync.Mutex
	var faults FetchError
	group, fetching := errgroup.WithContext(ctx)
	var next, failedInARow atomic.Int64
	for range min(fetchesAtOnce, len(outputs)) {
		group.Go(func() error {
			for i := int(next.Add(1) - 1); i < len(outputs) && fetching.Err() == nil; i = int(next.Add(1) - 1) {
				if outputs[i].Records == 0 {
					continue
				}
				err := fetch(fetching, i)
				if _, ours := errors.AsType[*extsort.SpillError](err); ours || err != nil && outputs[i].File.IsZero() {
					return err
				} else if err == nil || fetching.Err() != nil {
					failedInARow.Store(0)
					continue
				}
				gone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, extsort.ErrDamaged)
				mu.Lock()
				faults = append(faults, Unreadable{outputs[i], fmt.Sprintf("fetch %s: %v", outputs[i].File, err), gone})
				mu.Unlock()
				if !gone && failedInARow.Add(1) >= fetchesAtOnce {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	if len(faults) > 0 {
		return faults
	}
	return cmp.Or(err, context.Cause(ctx))
}

// LongestRecord returns a size that none of the records exceeds.
func (in *Input) LongestRecord() (size int) {
	for _, segment := range in.segments {
		size = max(size, segment.LargestBlock())
	}
	return size
}

// Merge hands the records to emit in order.
func (in *Input) Merge(ctx context.Context, form extsort.Form, emit func(chunk []byte) error) (extsort.MergeStats, error) {
	x := in.exchange
	var done int64
	if len(in.copies) > 0 {
		done = in.bytes / 2
	}
	total := done + in.bytes
	options := x.mergeOptions(min(x.Slots, x.Parts))
	options.Form, options.Keys = form, in.keys
	options.Consume = !x.Retried && !x.Sampled
	options.Progress = func(bytes int64) {
		done += bytes
		in.progress(done, total)
	}
	return x.sorter.Merge(ctx, in.segments, options, emit)
}

// Close drops what was copied.
func (in *Input) Close() error { return extsort.Release(in.copies) }
