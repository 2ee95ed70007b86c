package shuffle

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/job"
)

// Sink takes records, as extsort.Buffer.Add does, but always all of them.
type Sink interface {
	Add(data []byte, spans []extsort.Span, partOf func(i int) int) error
}

// Writer takes the output of one map attempt. End it with Close.
//
// While a slot is idle, a full buffer is sorted there and the mapper goes on into that slot's buffer.
// With all slots busy it is sorted in the mapper's own, since no core would be free for it anyway.
type Writer struct {
	// These are complete after Finish.
	Counters job.Counters
	Samples  []Sample
	Large    []PartBytes // the partitions that are well above the average

	exchange *Exchange
	mapped   *extsort.Buffer
	combiner *combiner  // nil if the job has none
	sorting  []*sorting // the buffers whose runs are not yet in runs, in the order in which they were filled
	runs     []*extsort.Run
}

// sorting is a buffer on its way to become runs.
type sorting struct {
	done    chan struct{} // closed when the rest is set
	runs    []*extsort.Run
	samples []Sample
	err     error
}

// NewWriter returns a Writer. combine may be nil. It waits if another Writer has borrowed the last slot.
func (x *Exchange) NewWriter(combine Combine) *Writer {
	x.slots.occupy()
	w := &Writer{exchange: x, mapped: x.sorter.NewBuffer(true)}
	w.Counters.Add(job.FrameworkGroup, job.SpilledRecords, 0)
	if combine != nil {
		w.combiner = &combiner{exchange: x, combine: combine, combined: x.sorter.NewBuffer(false)}
	}
	return w
}

// Add takes records from the mapper.
func (w *Writer) Add(data []byte, spans []extsort.Span, partOf func(i int) int) error {
	if w.combiner == nil && w.mapped.ShouldFlush() { // A combiner sees whole buffers, as on Hadoop.
		if err := w.emptyMapped(true); err != nil {
			return err
		}
	}
	empty := func() error { return w.emptyMapped(true) }
	first := 0
	if w.bypassesBuffer(len(data)) { // or else none of its records does
		for i, span := range spans {
			if !w.bypassesBuffer(int(span.End - span.Start)) {
				continue
			}
			if err := fill(&w.mapped, data, spans[first:i], from(first, partOf), empty); err != nil {
				return err
			}
			if err := w.spillRecord(data, span, from(i, partOf)); err != nil {
				return err
			}
			first = i + 1
		}
	}
	return fill(&w.mapped, data, spans[first:], from(first, partOf), empty)
}

// minUncombinedBytes is the size of Hadoop's buffer. A record that is larger passes by the combiner there too.
const minUncombinedBytes = 100 << 20

// bypassesBuffer reports whether a record is so long that it goes to the disk without being copied.
func (w *Writer) bypassesBuffer(size int) bool {
	return !w.exchange.sorter.CanHold(size) && (w.combiner == nil || size >= minUncombinedBytes)
}

// spillRecord makes a run of one record, after the runs of all the records before it.
func (w *Writer) spillRecord(data []byte, span extsort.Span, partOf func(int) int) error {
	if err := cmp.Or(w.emptyMapped(false), w.gather(true)); err != nil {
		return err
	}
	part := 0
	if partOf != nil {
		part = partOf(0)
	}
	run, sample, err := w.exchange.sorter.SpillRecord(data, span, part)
	if err != nil {
		return err
	}
	w.runs = append(w.runs, run)
	w.countSpill(run)
	if w.exchange.Sampled {
		w.Samples = extsort.Thin(append(w.Samples, sample), extsort.MapSampleBytes)
	}
	return nil
}

// from returns partOf for the spans from the given one on.
func from(first int, partOf func(int) int) func(int) int {
	if partOf == nil || first == 0 {
		return partOf
	}
	return func(i int) int { return partOf(first + i) }
}

// fill adds all the records to a buffer. Whenever that is full it calls empty, which may replace it.
func fill(buffer **extsort.Buffer, data []byte, spans []extsort.Span, partOf func(int) int, empty func() error) error {
	n, err := (*buffer).Add(data, spans, partOf)
	if err != nil || n == len(spans) {
		return err
	}
	if err := empty(); err != nil {
		return err
	}
	return fill(buffer, data, spans[n:], from(n, partOf), empty)
}

// emptyMapped sorts the mapper's buffer, in an idle slot if the mapper has more to say and there is one.
func (w *Writer) emptyMapped(moreFollows bool) error {
	if w.combiner != nil { // it takes one buffer at a time, which keeps the order of values
		if err := w.gather(true); err != nil {
			return err
		}
	}
	x, full, s := w.exchange, w.mapped, &sorting{done: make(chan struct{})}
	w.sorting = append(w.sorting, s)
	work := func() error {
		if w.combiner != nil {
			return w.combiner.drain(full, s, !moreFollows)
		}
		return s.flush(full, x.samplesPerRun())
	}
	if moreFollows && !full.IsOversize() && x.slots.borrow(x.slots.forSorting) {
		w.mapped = x.sorter.NewBuffer(true)
		go func() {
			defer close(s.done)
			defer x.slots.giveBack()
			s.err = errors.Join(work(), full.Close())
		}()
	} else {
		s.err = work()
		close(s.done)
	}
	return w.gather(s.isDone() && s.err != nil)
}

func (s *sorting) isDone() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// flush makes a run of a buffer, unless that is empty.
func (s *sorting) flush(buffer *extsort.Buffer, samples int) error {
	if buffer.Empty() {
		return nil
	}
	run, picked, err := buffer.Flush(samples)
	if run != nil {
		s.runs, s.samples = append(s.runs, run), extsort.Thin(append(s.samples, picked...), extsort.MapSampleBytes)
	}
	return err
}

// gather takes over the runs that are ready and next in order, or with wait all of them.
func (w *Writer) gather(wait bool) (err error) {
	for ; len(w.sorting) > 0 && (wait || w.sorting[0].isDone()); w.sorting = slices.Delete(w.sorting, 0, 1) {
		s := w.sorting[0]
		<-s.done
		err = cmp.Or(err, s.err)
		w.runs, w.Samples = append(w.runs, s.runs...), extsort.Thin(append(w.Samples, s.samples...), extsort.MapSampleBytes)
		for _, run := range s.runs {
			w.countSpill(run)
		}
	}
	return err
}

func (w *Writer) countSpill(run *extsort.Run) {
	if run.DiskBytes > 0 {
		w.Counters.Add(job.FrameworkGroup, job.SpilledRecords, run.Records)
		w.Counters.Add(job.ShuffleGroup, job.Spills, 1)
		w.Counters.Add(job.ShuffleGroup, job.SpillRawBytes, run.RawBytes)
		w.Counters.Add(job.ShuffleGroup, job.SpillDiskBytes, run.DiskBytes)
	}
}

// Finish sorts what is left and puts the output into a store.
func (w *Writer) Finish(ctx context.Context, to Store, task, try int) (Ref, error) {
	if err := cmp.Or(w.emptyMapped(false), w.gather(true)); err != nil || len(w.runs) == 0 {
		return Ref{}, err
	}
	ref, runs := Ref{Task: task, Try: try}, w.runs
	for _, run := range runs {
		ref.Records += run.Records
	}
	var err error
	if w.Large, err = w.exchange.largeParts(runs); err != nil {
		return Ref{}, err
	}
	w.runs = nil
	return to.Put(ctx, ref, runs)
}

// Close drops whatever Finish has not stored. It waits for a combiner that is running.
func (w *Writer) Close() error {
	defer w.exchange.slots.vacate()
	_ = w.gather(true) // anything that is left follows the attempt's first error
	err := errors.Join(extsort.Release(w.runs), w.mapped.Close())
	if w.combiner != nil {
		err = errors.Join(err, w.combiner.combined.Close())
	}
	return err
}
