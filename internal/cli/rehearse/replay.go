package rehearse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/engine/local"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// Streams are the standard streams of a replayed task.
type Streams struct {
	Stdin          io.Reader // the job's, if it reads one
	Stdout, Stderr io.Writer
	Warn           func(text string) // is given the warnings that come up while the task runs
}

// Replay runs one task of a job, named like map:3 or reduce:0, on this machine whatever the job's engine.
// The task has the input, environment and working folder that it has in the job. Its records go to Stdout
// as text, and the job's output is not touched. For a reducer, all the maps run first.
func Replay(ctx context.Context, planned *plan.Job, name string, streams Streams) error {
	only, err := parseTask(name)
	if err != nil {
		return err
	}
	planned.ID = job.NewID()
	running, err := local.Start(ctx, planned, local.Options{Stdin: streams.Stdin, Stdout: streams.Stdout, Only: &only})
	if err != nil {
		return plan.LaunchError(err)
	}
	err = running.Watch(ctx, func(e job.Event) {
		switch e.Kind {
		case job.Stderr:
			fmt.Fprintln(streams.Stderr, e.Text)
		case job.Warning:
			streams.Warn(e.Text)
		}
	})
	if err != nil {
		return errors.Join(context.Cause(ctx), running.Kill(context.WithoutCancel(ctx)))
	}
	switch end, _ := running.Status(ctx); {
	case end.StdoutClosed:
		return job.ErrReaderGone
	case end.Failure != nil:
		return fmt.Errorf("task %s:%d failed: %w", end.FailedAttempt.Kind, end.FailedAttempt.Task, end.Failure)
	case end.State != job.Succeeded:
		return errors.New(end.Error)
	}
	return nil
}

func parseTask(name string) (job.AttemptID, error) {
	word, digits, _ := strings.Cut(name, ":")
	number, err := strconv.Atoi(digits)
	for _, kind := range []job.TaskKind{job.Map, job.Reduce} {
		if word == kind.String() && err == nil && number >= 0 {
			return job.AttemptID{Kind: kind, Task: number}, nil
		}
	}
	return job.AttemptID{}, fmt.Errorf("-replay %s: name a task as map:N or reduce:N, counting from 0", name)
}
