package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"syscall"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/report"
	"github.com/gostream/gostream/internal/task"
	"github.com/gostream/gostream/stream"
)

// submission runs a job for either command line, and follows it to its end.
type submission struct {
	reports  []string
	detached bool // this process was started by -background
}

func (s submission) run(ctx context.Context, conf *genericopts.Configuration, display console.Display) error {
	for _, path := range s.reports {
		if err := report.Check(path); err != nil {
			return err
		}
	}
	if budgetMB, _ := conf.Int("gostream.memory.mb", 0); budgetMB > 0 { // Submit reports a wrong value.
		task.FitCores(min(budgetMB, math.MaxInt32) << 20)
	}
	job, err := stream.Submit(ctx, stream.Job{Conf: conf, Stdin: os.Stdin, Stdout: os.Stdout, Log: display.Event})
	if err != nil {
		if ctx.Err() == nil {
			display.NotStarted(err)
		}
		return exitStatus(plan.ExitStatus(err))
	}
	defer job.Close()

	// A signal kills the job, which is then followed to its end like any other.
	following, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	followed := make(chan struct{})
	defer context.AfterFunc(ctx, func() {
		if err := job.Kill(following); err != nil {
			giveUp(fmt.Errorf("cannot kill %s: %w", job.ID(), err))
		} else if end, _ := job.Status(following); end.State == stream.Killed && end.Engine == plan.Local.String() {
			exitIfStalled(ctx, followed)
		}
	})()

	first, _ := job.Status(following) // Follow reports a lasting error.
	first.ID = job.ID()
	display.Started(first)
	if s.detached && ctx.Err() == nil {
		display.Detached(first)
		if err := releaseParent(); err != nil {
			return errors.Join(err, job.Kill(following))
		}
		if first.Engine != plan.Local.String() && len(s.reports) == 0 {
			return nil
		}
	}
	final, err := console.Follow(following, job, display)
	close(followed)
	if err != nil && !final.State.Ended() {
		return exitStatus(6) // Hadoop's status for a job that could not be monitored
	}
	for _, path := range s.reports {
		if err := job.WriteReport(following, path); err != nil { // The exit status speaks only of the output.
			fmt.Fprintln(os.Stderr, "gostream: warning:", console.Printable(err.Error()))
		}
	}
	switch {
	case errors.Is(err, stream.ErrStdoutClosed):
		return signalled(syscall.SIGPIPE)
	case err != nil:
		return exitStatus(1)
	}
	return nil
}
