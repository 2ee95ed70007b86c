package shuffle

import (
	"context"
	"errors"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/job"
)

// Sink takes records, as extsort.Buffer.Add does, but always all of them.
type Sink interface {
	Add(data []byte, spans []extsort.Span, partOf func(i int) int) error
}

// Combine replaces the sorted records of one partition by what it adds to out.
// They stay in that partition, whatever their keys.
type Combine func(records extsort.Sorted, out Sink) error

// Writer takes the output of one map attempt. End it with Close.
type Writer struct {
	Counters job.Counters
	Samples  []Sample

	exchange *Exchange
	combine  Combine
	mapped   *extsort.Buffer
	combined *extsort.Buffer // nil without a combiner
	runs     []*extsort.Run
}

// NewWriter returns a Writer. combine may be nil.
func (x *Exchange) NewWriter(combine Combine) *Writer {
	w := &Writer{exchange: x, combine: combine, mapped: x.sorter.NewBuffer(true)}
	w.Counters.Add(job.FrameworkGroup, job.SpilledRecords, 0)
	if combine != nil {
		w.combined = x.sorter.NewBuffer(false)
	}
	return w
}

// Add takes records from the mapper.
func (w *Writer) Add(data []byte, spans []extsort.Span, partOf func(i int) int) error {
	if w.combine == nil && w.mapped.Ripe() { // A combiner sees whole buffers, as on Hadoop.
		if err := w.emptyMapped(); err != nil {
			return err
		}
	}
	return fill(w.mapped, data, spans, partOf, w.emptyMapped)
}

// fill adds all the records to a buffer, and calls empty whenever it is full.
func fill(buffer *extsort.Buffer, data []byte, spans []extsort.Span, partOf func(int) int, empty func() error) error {
	n, err := buffer.Add(data, spans, partOf)
	if err != nil || n == len(spans) {
		return err
	}
	if err := empty(); err != nil {
		return err
	}
	if partOf == nil {
		return fill(buffer, data, spans[n:], nil, empty)
	}
	return fill(buffer, data, spans[n:], func(i int) int { return partOf(n + i) }, empty)
}

func (w *Writer) emptyMapped() error {
	if w.combine == nil {
		return w.flush(w.mapped)
	}
	return w.mapped.Drain(func(records extsort.Sorted) error {
		part := records.Part()
		return w.combine(records, &combinedSink{w, func(int) int { return part }})
	})
}

type combinedSink struct {
	writer *Writer
	partOf func(int) int
}

func (s *combinedSink) Add(data []byte, spans []extsort.Span, _ func(int) int) error {
	w := s.writer
	return fill(w.combined, data, spans, s.partOf, func() error { return w.flush(w.combined) })
}

func (w *Writer) flush(buffer *extsort.Buffer) error {
	if buffer == nil || buffer.Empty() {
		return nil
	}
	run, samples, err := buffer.Flush(w.exchange.samplesPerRun())
	if err != nil {
		return err
	}
	w.runs, w.Samples = append(w.runs, run), append(w.Samples, samples...)
	if run.DiskBytes > 0 {
		w.Counters.Add(job.FrameworkGroup, job.SpilledRecords, run.Records)
		w.Counters.Add(job.ShuffleGroup, job.Spills, 1)
		w.Counters.Add(job.ShuffleGroup, job.SpillRawBytes, run.RawBytes)
		w.Counters.Add(job.ShuffleGroup, job.SpillDiskBytes, run.DiskBytes)
	}
	return nil
}

// Finish sorts what is left and puts the output into a store.
func (w *Writer) Finish(ctx context.Context, to Store, task, try int) (Ref, error) {
	if err := w.emptyMapped(); err != nil {
		return Ref{}, err
	}
	if err := w.flush(w.combined); err != nil || len(w.runs) == 0 {
		return Ref{}, err
	}
	ref, runs := Ref{Task: task, Try: try}, w.runs
	for _, run := range runs {
		ref.Records += run.Records
	}
	w.runs = nil
	return to.Put(ctx, ref, runs)
}

// Close drops whatever Finish has not stored.
func (w *Writer) Close() error {
	err := errors.Join(extsort.Release(w.runs), w.mapped.Close())
	if w.combined != nil {
		err = errors.Join(err, w.combined.Close())
	}
	return err
}
