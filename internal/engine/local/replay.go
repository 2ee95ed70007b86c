package local

import (
	"context"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// planReplay changes a plan so that one task gets one attempt, and prints its records as text.
func planReplay(planned *plan.Job, only job.AttemptID) {
	planned.Commit = commit.Config{Stdout: true}
	if planned.Output.Format != output.Text {
		planned.Output = output.Config{Separator: "\t"}
	}
	planned.Output.Codec = codec.None
	replayed := &planned.Reduce
	if only.Kind == job.Map {
		replayed, planned.Cache = &planned.Map, nil
		if planned.Combiner == nil { // A combiner runs only in the sort.
			planned.Reduces = 0
		}
	}
	replayed.MaxAttempts, replayed.FailuresPercent = 1, 0
}

// onlyPart is a standard output on which one task's part does not wait for those before it.
type onlyPart struct{ *commit.Stream }

func (o onlyPart) Open(ctx context.Context, id job.AttemptID, order int) (commit.Attempt, error) {
	return o.Stream.Open(ctx, id, min(order, 0))
}

func (o onlyPart) Accept(ctx context.Context, order int, files commit.Manifest) error {
	return o.Stream.Accept(ctx, min(order, 0), files)
}
