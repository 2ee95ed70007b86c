package task

import (
	"context"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/task/process"
)

// reduceRange runs a reducer of `gostream run`. One whose range has no lines is not started, since whatever it
// printed for no input would be more than the pipeline prints. A job with no lines at all has one reducer
// whose range is all keys, and that one runs.
func (a *attempt) reduceRange(ctx context.Context, from *lineSource, to sink) error {
	if keys := a.spec.Range; !keys.Bounded && len(keys.From) == 0 {
		return a.runStep(ctx, reducerStep, &a.job.Reducer, from, to)
	}
	merge := startMerge(ctx, from)
	defer merge.stop()
	select {
	case <-merge.hasLines:
		return a.runStep(ctx, reducerStep, &a.job.Reducer, merge, to)
	case <-merge.ended:
		return merge.err
	}
}

// waitingMerge is a merge that holds back its first lines until it is given a command to feed.
type waitingMerge struct {
	hasLines chan struct{} // closed when it has begun to wait
	stdin    chan *process.Stdin
	ended    chan struct{} // closed after err is set
	err      error
	cancel   context.CancelFunc
}

func startMerge(ctx context.Context, from *lineSource) *waitingMerge {
	m := &waitingMerge{hasLines: make(chan struct{}), stdin: make(chan *process.Stdin, 1), ended: make(chan struct{})}
	ctx, m.cancel = context.WithCancel(ctx)
	go func() {
		defer close(m.ended)
		var stdin *process.Stdin
		m.err = from.pour(ctx, func(lines []byte) error {
			if stdin == nil {
				close(m.hasLines)
				select {
				case stdin = <-m.stdin:
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			}
			_, err := stdin.Write(lines)
			return err
		})
	}()
	return m
}

func (m *waitingMerge) feed(ctx context.Context, stdin *process.Stdin, _ protocol.Config) error {
	defer context.AfterFunc(ctx, m.cancel)()
	m.stdin <- stdin
	<-m.ended
	return m.err
}

func (m *waitingMerge) each(context.Context, builtin.Reducer) error { return errOnlyCommands }

func (m *waitingMerge) stop() {
	m.cancel()
	<-m.ended
}
