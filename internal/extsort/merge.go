package extsort

import (
	"cmp"
	"context"
	"runtime/pprof"
	"sync"
	"sync/atomic"

	"github.com/valyala/bytebufferpool"
)

// The working memory is divided among the merges that may run at once, but for one part in spareShare.
// That part is lent to whichever merges keep their reducers waiting, so a large last reducer gets all the cores.
// A merge spends two thirds of its own share on the blocks at which its segments stand, and a third on batches.
const (
	spareShare = 4
	ownBatches = 3 // one that is passed on, and two that are merged meanwhile

	// Starting a batch takes a search in each segment, so batches grow with their number.
	batchBytesPerSegment = 32 << 10
	minBatchBytes        = 512 << 10
	maxBatchBytes        = 4 << 20
)

// KeyRange selects the keys from From on and, if Bounded, before Until. The zero value selects all.
type KeyRange struct {
	From, Until []byte
	Bounded     bool
}

// MergeOptions configure one merge.
type MergeOptions struct {
	Form    Form
	Keys    KeyRange
	Workers int // the most cores to use; at least one is used
	Share   int // how many merges divide the store's working memory
	FanIn   int // the most spilled segments to read at once; 0 leaves it to the memory
	// Consume says that the segments are never read again, so the merge may free what it has passed.
	Consume bool
	// Progress, if set, is told how many more of the segments' Bytes have been emitted.
	Progress func(bytes int64)
}

// Merge hands the records of the segments to emit in order, in chunks that are valid for the call.
// Of equal keys, those of an earlier segment come first.
//
// It keeps to its share of the budget, unless that is too small for three of the longest records.
func (s *Store) Merge(ctx context.Context, segments []Segment, o MergeOptions, emit func(chunk []byte) error) (stats MergeStats, err error) {
	memory := (s.working - s.working/spareShare) / int64(max(o.Share, 1))
	segments, made, err := s.fitOnePass(ctx, segments, fanIn{memory / 3 * 2, o.FanIn}, o)
	if err == nil && len(segments) > 0 {
		stats, err = newMerge(s, segments, o, memory/3).run(ctx, emit)
	}
	return stats, cmp.Or(err, Release(made))
}

// merge is one pass over segments. One goroutine plans batches and starts a worker for each,
// and the caller's passes their output on. Their labels tell them apart in a CPU profile.
type merge struct {
	MergeOptions
	store     *Store
	segments  []Segment
	planner   *planner
	batchCost int64

	own      chan struct{} // holds a token for each batch under way that the merge's own memory pays for
	started  chan *batch   // in order
	finished atomic.Int32  // batches that are merged and wait to be passed on
	changed  chan struct{} // tells the planner that a borrowed batch is over
}

// mergedChunk is a part of a batch's output.
type mergedChunk struct {
	records []byte
	pooled  *bytebufferpool.ByteBuffer // nil if the records lie in one of the batch's blocks
}

func newMerge(s *Store, segments []Segment, o MergeOptions, memory int64) *merge {
	batchBytes := min(max(len(segments)*batchBytesPerSegment, minBatchBytes), maxBatchBytes)
	batchBytes = int(max(min(int64(batchBytes), memory/ownBatches/4), blockBytes))
	// A batch holds its blocks, the last of which may be a long record, and as much output.
	largestSpilled := 0
	for _, segment := range segments {
		if segment.spilled() {
			largestSpilled = max(largestSpilled, segment.LargestBlock())
		}
	}
	cost := int64(batchBytes*5/2 + largestSpilled + 2*chunkCapacity)
	most := max(o.Workers, 1) + 2
	return &merge{
		MergeOptions: o, store: s, segments: segments, planner: newPlanner(segments, o.Keys, batchBytes), batchCost: cost,
		own:     make(chan struct{}, min(max(memory/cost, 1), ownBatches)),
		started: make(chan *batch, most-2), // with the one that is passed on, and the one that the planner holds
		changed: make(chan struct{}, 1),
	}
}

func (m *merge) run(ctx context.Context, emit func([]byte) error) (stats MergeStats, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var planErr error
	go func() {
		defer close(m.started)
		pprof.Do(ctx, pprof.Labels("stage", "plan"), func(ctx context.Context) { planErr = m.plan(ctx) })
		m.planner.open.release()
	}()

	var passed *consumer
	if m.Consume {
		passed = newConsumer(m.segments)
	}
	if passed != nil {
		var punching sync.WaitGroup
		punching.Go(func() {
			pprof.Do(ctx, pprof.Labels("stage", "free"), func(ctx context.Context) { passed.punch(ctx.Done()) })
		})
		defer punching.Wait()
		defer stop()
	}

	var open Group
	for b := range m.started { // even after an error, to wait for each worker
		for chunk := range b.chunks {
			if err = cmp.Or(err, context.Cause(ctx)); err == nil {
				err = emit(chunk.records)
			}
			if err != nil {
				stop()
			}
			if chunk.pooled != nil {
				recycle(chunk.pooled)
			}
		}
		if err = cmp.Or(err, b.err); err != nil {
			stop()
		} else {
			open = stats.join(open, &b.groups)
			if passed != nil {
				passed.free(b)
			}
			if m.Progress != nil {
				m.Progress(int64(b.covered))
			}
		}
		m.end(b)
	}
	stats.rank(open)
	return stats, cmp.Or(err, planErr)
}

// plan starts a worker for each batch, as far ahead of the output as the memory allows.
func (m *merge) plan(ctx context.Context) error {
	for m.planner.open != nil {
		borrowed, err := m.awaitRoom(ctx)
		if err != nil {
			return err
		}
		b, err := m.planner.next()
		if err != nil {
			m.giveRoom(borrowed)
			return err
		}
		b.borrowed, b.chunks = borrowed, make(chan mergedChunk, b.covered/chunkBytes+2)
		go pprof.Do(ctx, pprof.Labels("stage", "merge"), func(ctx context.Context) { m.work(ctx, b) })
		m.started <- b
	}
	return nil
}

// awaitRoom takes the memory for one more batch. It borrows only while no merged batch is waiting:
// otherwise the reducer is the slower side, and more workers would not help it.
func (m *merge) awaitRoom(ctx context.Context) (borrowed bool, err error) {
	for ctx.Err() == nil {
		if len(m.own) == cap(m.own) && m.finished.Load() == 0 && m.store.spareBatches.take(m.batchCost) {
			return true, nil
		}
		select {
		case m.own <- struct{}{}:
			return false, nil
		case <-m.changed:
		case <-ctx.Done():
		}
	}
	return false, context.Cause(ctx)
}

func (m *merge) giveRoom(borrowed bool) {
	if !borrowed {
		<-m.own
		return
	}
	m.store.spareBatches.give(m.batchCost)
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// end frees a batch whose output has been passed on or dropped.
func (m *merge) end(b *batch) {
	m.finished.Add(-1)
	b.release()
	m.giveRoom(b.borrowed)
}

// work merges one batch.
func (m *merge) work(ctx context.Context, b *batch) {
	send := func(chunk mergedChunk) error {
		select {
		case b.chunks <- chunk:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	out := chunker{form: m.Form, chunk: newChunk()}
	out.send = func() error {
		full := out.chunk
		out.chunk = newChunk()
		return send(mergedChunk{full.B, full})
	}
	out.sendInPlace = func(record []byte) error { return send(mergedChunk{records: record}) }
	b.err = new(loserTree).merge(b, &out)
	recycle(out.chunk)
	m.finished.Add(1)
	close(b.chunks)
}
