package task

import (
	"context"
	"errors"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

func (a *attempt) runMap(ctx context.Context) (err error) {
	planned := a.job
	a.result.Stats.InputBytes = a.spec.Split.Length()
	a.monitor.total.Store(a.spec.Split.Length())
	if a.withoutBad == nil { // A second run decodes nothing, and would wait for what the first has claimed.
		if err := a.claim.needDecoder(ctx, input.DecoderMemory(ctx, a.options.FS, planned.Input, a.spec.Split)); err != nil {
			return err
		}
	}
	split := &splitSource{attempt: a}
	defer split.report()
	if planned.Reduces == 0 {
		return a.writePart(ctx, job.MapOutputRecords, func(part *partSink) error {
			return split.mapTo(ctx, part)
		})
	}

	ctx, stopCombiner := context.WithCancel(ctx)
	var combine shuffle.Combine
	if planned.Combiner != nil {
		combine = a.newCombiner(ctx)
	}
	sorter := a.exchange.NewWriter(combine)
	defer func() {
		stopCombiner()
		err = errors.Join(err, sorter.Close())
		a.result.Counters.Merge(sorter.Counters)
	}()
	var partOf func(writable.Value) int
	if planned.Reduces > 1 && planned.Partition.Kind != partition.Sampled {
		partOf = partition.New(planned.Partition, planned.Reduces, keyOrder(planned.Order))
	}
	mapped := a.layout.newSink(a, sorter, partOf)
	if err := split.mapTo(ctx, mapped); err != nil {
		return err
	}
	made, err := mapped.finish()
	if err != nil {
		return err
	}
	a.countFramework(job.MapOutputRecords, made.records)
	a.countFramework(job.MapOutputBytes, made.bytes)
	a.countFramework(job.CombineInputRecords, 0)
	a.countFramework(job.CombineOutputRecords, 0)
	a.result.MapOutput, err = sorter.Finish(ctx, a.mapOutputs, a.spec.ID.Task, a.spec.ID.Try)
	a.result.Samples, a.result.Large = a.layout.boundaries(sorter.Samples), sorter.Large
	return err
}

// newCombiner returns what runs the combiner over each partition of each sorted buffer, as Hadoop does.
func (a *attempt) newCombiner(ctx context.Context) shuffle.Combine {
	return func(records extsort.Sorted, out shuffle.Sink) error {
		from := a.layout.newSource(func(ctx context.Context, form extsort.Form, emit func([]byte) error) error {
			n, err := records.Emit(form, func(chunk []byte) error {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				return emit(chunk)
			})
			a.countFramework(job.CombineInputRecords, n)
			return err
		})
		combined := a.layout.newSink(a, out, nil)
		if err := a.runStep(ctx, combinerStep, a.job.Combiner, from, a.recording.tee(combinerStep, records.Part(), combined)); err != nil {
			return err
		}
		made, err := combined.finish()
		a.countFramework(job.CombineOutputRecords, made.records)
		return err
	}
}
