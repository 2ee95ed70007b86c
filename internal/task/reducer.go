package task

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
)

func (a *attempt) runReduce(ctx context.Context) (err error) {
	input, err := a.exchange.Open(ctx, a.spec.MapOutputs, shuffle.Share{Part: a.spec.ID.Task, Keys: a.spec.Range}, a.showProgress)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, input.Close()) }()

	if err := a.needRecord(input.LongestRecord()); err != nil {
		return err
	}

	var merged extsort.MergeStats
	// The goroutine that feeds the reducer closes known at the first record, or when it has set partitionIsEmpty.
	// The one that collects the reducer's output waits for that, to learn whether the output counts.
	known := make(chan struct{})
	announce := sync.OnceFunc(func() { close(known) })
	from := a.layout.newSource(func(ctx context.Context, form extsort.Form, emit func([]byte) error) (err error) {
		defer announce()
		merged, err = input.Merge(ctx, form, func(chunk []byte) error {
			announce()
			return emit(chunk)
		})
		if err == nil && merged.Records == 0 {
			a.partitionIsEmpty = true
		}
		return err
	})
	err = a.writePart(ctx, job.ReduceOutputRecords, func(part *partSink) error {
		if lines, ok := from.(*lineSource); ok && a.job.Reducer.Stages == nil {
			defer func() { part.records = merged.Records }()
			return lines.pour(ctx, part.lines.WriteLines)
		}
		if a.job.Run != nil {
			return a.reduceRange(ctx, from.(*lineSource), part)
		}
		return a.runStep(ctx, reducerStep, &a.job.Reducer, from, reducerSink{part, known})
	})
	a.countFramework(job.ReduceInputRecords, merged.Records)
	a.countFramework(job.ReduceInputGroups, from.groups(merged))
	a.result.Stats.InputBytes = merged.Bytes
	a.result.Stats.HeavyKeys = a.layout.heavyKeys(merged.Heaviest)
	return err
}

// reducerSink drops what a reducer prints for a partition with no records, as Hadoop does.
type reducerSink struct {
	*partSink
	known <-chan struct{}
}

func (s reducerSink) collect(stdout io.Reader, out protocol.Config) error {
	<-s.known
	if s.partitionIsEmpty {
		_, err := io.Copy(io.Discard, stdout)
		return err
	}
	return s.partSink.collect(stdout, out)
}
