package extsort

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

const maxBatchBytes = 2 << 20

// KeyRange selects the keys from From on and, if Bounded, before Until. The zero value selects all.
type KeyRange struct {
	From, Until []byte
	Bounded     bool
}

// MergeOptions configure one merge.
type MergeOptions struct {
	Form    Form
	Keys    KeyRange
	Workers int // goroutines that merge; at least one is used
	Share   int // how many merges divide the store's working memory
	FanIn   int // the most spilled segments to read at once; 0 leaves it to the memory
	// Consume says that the segments are never read again, so the merge frees what it has passed: see retireRange.
	Consume bool
	// Lend, if set, is given in place of emit the Joined chunks that are one long record in a run's own pages.
	// Those pages are freed but never written again, so a pipe may hold on to them.
	Lend func(chunk []byte) error
	// Progress, if set, is told how many more of the segments' Bytes have been emitted.
	Progress func(bytes int64)
}

// Merge hands the records of the segments to emit in order, in chunks that are valid for the call.
// Of equal keys, those of an earlier segment come first.
func (s *Store) Merge(ctx context.Context, segments []Segment, o MergeOptions, emit func(chunk []byte) error) (stats MergeStats, err error) {
	if len(segments) == 0 {
		return stats, nil
	}
	var interim []*Run
	defer func() {
		err = cmp.Or(err, Release(interim))
	}()
	// Half of the memory is for the blocks at which the segments stand, and half for batches.
	memory := s.working / int64(max(o.Share, 1)) / 2
	limit := fanIn{memory, o.FanIn}
	for from := 0; !limit.admits(segments); from++ {
		n := limit.nextGroup(segments, from)
		if n < 2 {
			from = -1
			continue
		}
		run, err := s.spill(func(w *frameWriter) error {
			return s.mergeInto(ctx, w, segments[from:from+n], o)
		})
		if err != nil {
			return stats, err
		}
		interim = append(interim, run)
		segments = append(append(segments[:from:from], run.Segments...), segments[from+n:]...)
	}
	return s.mergeOnce(ctx, segments, o, memory, emit)
}

// fanIn limits the spilled segments of one pass. Two are always allowed.
type fanIn struct {
	memory   int64
	segments int
}

// load is what a set of segments asks of one pass.
type load struct {
	memory  int64
	spilled int
}

func (l *load) add(s Segment, sign int) {
	if s.file != nil {
		l.memory += int64(sign * 5 * s.maxBlock / 2) // a frame and its block
		l.spilled += sign
	}
}

func (f fanIn) bears(l load) bool {
	return l.spilled <= 2 || l.memory <= f.memory && (f.segments == 0 || l.spilled <= f.segments)
}

func loadOf(segments []Segment) (l load) {
	for _, s := range segments {
		l.add(s, 1)
	}
	return l
}

func (f fanIn) admits(segments []Segment) bool { return f.bears(loadOf(segments)) }

// nextGroup returns how many segments, from the given one on, to merge into one:
// as many as a pass bears, or fewer if that is enough for the last pass to bear the rest.
func (f fanIn) nextGroup(segments []Segment, from int) int {
	var group load
	rest := loadOf(segments)
	rest.add(segments[len(segments)-1], 1) // stands in for the group's result
	n := 0
	for _, s := range segments[min(from, len(segments)):] {
		if group.add(s, 1); !f.bears(group) {
			break
		}
		n++
		if rest.add(s, -1); group.spilled >= 2 && f.bears(rest) {
			break
		}
	}
	return n
}

func (s *Store) mergeOnce(ctx context.Context, segments []Segment, o MergeOptions, memory int64, emit func([]byte) error) (stats MergeStats, err error) {
	// A batch under way holds its frames, its blocks and its output.
	workers := int(max(min(int64(o.Workers), memory/(3*chunkBytes)-2), 1))
	p := planner{compression: s.compression, keys: o.Keys, batchBytes: int(min(memory/int64(3*(workers+2)), maxBatchBytes))}
	for _, segment := range segments {
		p.sources = append(p.sources, source{Segment: segment})
	}
	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	toMerge, toEmit := make(chan *batch), make(chan *batch, workers)
	group.Go(func() error {
		defer close(toMerge)
		defer close(toEmit)
		return p.plan(func(b *batch) error {
			b.chunks = make(chan mergedChunk, p.batchBytes/chunkBytes+1)
			if err := send(ctx, toMerge, b); err != nil {
				return err
			}
			return send(ctx, toEmit, b)
		})
	})
	for range workers {
		group.Go(func() error {
			tree := loserTree{compression: s.compression}
			for b := range toMerge {
				b.run(ctx, &tree, o)
			}
			return nil
		})
	}
	defer func() {
		stop()
		err = cmp.Or(err, group.Wait())
	}()
	var open Group
	passed := newConsumer(nil)
	if o.Consume {
		passed = newConsumer(segments)
		group.Go(func() error {
			passed.punch(ctx.Done())
			return nil
		})
	}
	for b := range toEmit {
		if err := b.emit(ctx, emit, o.Lend); err != nil {
			return stats, err
		}
		open = stats.join(open, &b.groups)
		passed.free(b)
		if o.Progress != nil {
			o.Progress(int64(b.covered))
		}
	}
	stats.weigh(open)
	return stats, nil
}

func (b *batch) run(ctx context.Context, tree *loserTree, o MergeOptions) {
	out := chunker{form: o.Form, chunk: newChunk()}
	out.send = func() error {
		full := out.chunk
		out.chunk = newChunk()
		return send(ctx, b.chunks, mergedChunk{full.B, full})
	}
	if o.Lend != nil && o.Form == Joined {
		out.lend = func(record []byte) error { return send(ctx, b.chunks, mergedChunk{records: record}) }
	}
	b.err = tree.merge(b, &out)
	recycle(&chunkPool, out.chunk)
	for _, blocks := range b.blocks {
		for _, block := range blocks {
			block.release()
		}
	}
	close(b.chunks)
}

func (b *batch) emit(ctx context.Context, emit, lend func([]byte) error) error {
	for chunk := range b.chunks {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if chunk.pooled == nil {
			if err := lend(chunk.records); err != nil {
				return err
			}
			continue
		}
		if err := emit(chunk.records); err != nil {
			return err
		}
		recycle(&chunkPool, chunk.pooled)
	}
	return b.err
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
