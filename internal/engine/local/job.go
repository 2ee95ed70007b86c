// Package local runs a job's tasks in this process.
package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/task"
)

// Options connect a job to its surroundings.
type Options struct {
	Stdin  io.Reader
	Stdout io.Writer
	Files  fsys.FS // if nil, the file systems that the job names
	// Only, if set, is the one task to run. It prints its records, and the job's output is not touched.
	Only *job.AttemptID
}

// Job is the handle of a job that runs in this process.
type Job struct {
	plan        plan.Job
	log         job.Log
	coordinator *schedule.Coordinator
	cancel      context.CancelCauseFunc
	ended       chan struct{}
	cleanups    []func() error
}

// Start lists the input, claims the output and starts the tasks. The job outlives ctx.
func Start(ctx context.Context, planned *plan.Job, o Options) (*Job, error) {
	j := &Job{plan: *planned, ended: make(chan struct{})}
	j.plan.Commit.JobID, j.log.Redact = planned.ID, planned.Redact
	if o.Only != nil {
		planReplay(&j.plan, *o.Only)
	}
	most := task.MaxSlots(planned)
	slots := max(limitToSlots(&j.plan.Map, most), limitToSlots(&j.plan.Reduce, most))
	submitted := schedule.Submitted(planned)

	config, options, err := j.prepare(ctx, planned, o, slots)
	if err != nil {
		return nil, errors.Join(err, j.cleanUp())
	}
	j.coordinator = schedule.NewCoordinator(submitted, config)
	ctx, j.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	go j.run(ctx, config.Output, options)
	return j, nil
}

// limitToSlots lowers a phase's running limit to its slots, and returns it.
func limitToSlots(p *plan.Phase, most int) int {
	slots := min(cmp.Or(p.LocalSlots, runtime.GOMAXPROCS(0)), most)
	p.RunningLimit = min(slots, cmp.Or(p.RunningLimit, slots))
	return p.RunningLimit
}

// prepare lists the input and claims the output. Tasks are numbered as in the plan that was given, even in a replay.
func (j *Job) prepare(ctx context.Context, given *plan.Job, o Options, slots int) (c schedule.Config, t task.Options, err error) {
	planned := &j.plan
	if o.Files == nil {
		table := mount.New(planned.Files)
		table.Warn = func(text string) { j.log.Add(job.Event{Kind: job.Warning, Text: text}) }
		o.Files, j.cleanups = table, append(j.cleanups, table.Close)
	}
	space, err := scratch.Open(planned.LocalDirs, planned.ID)
	if err != nil {
		return c, t, err
	}
	j.cleanups = append(j.cleanups, space.Close)

	if !planned.Commit.Stdout {
		if err := commit.Reclaim(ctx, o.Files, planned.Commit, planned.Input.Paths, &j.log); err != nil {
			return c, t, err
		}
	}
	streams := input.Streams{Stdin: o.Stdin, Dir: space.Dirs()[0], Ahead: planned.Map.RunningLimit + 1}
	source, err := input.NewSource(ctx, o.Files, planned.Input, streams)
	if err != nil {
		return c, t, err
	}
	j.cleanups = append(j.cleanups, func() error { source.Close(); return nil })
	c = schedule.Config{Job: planned, Splits: schedule.TaskOrder(given, source.TakeListed()), Log: &j.log, Only: o.Only}
	if source.Streaming() {
		c.Stream = source
	}

	t = task.Options{FS: o.Files, Scratch: space.Dirs(), Slots: slots}
	if planned.Commit.Stdout {
		stream := commit.ToStream(o.Files, o.Stdout, fsys.Local(space.Dirs()[0]), neverRepeats(planned))
		c.Output, t.Output = stream, stream
		if o.Only != nil {
			c.Output, t.Output = onlyPart{stream}, onlyPart{stream}
		}
		return c, t, nil
	}
	t.Output = commit.NewAttempts(o.Files, planned.Commit)
	c.Output, err = commit.Begin(ctx, o.Files, planned.Commit)
	return c, t, err
}

// neverRepeats reports whether whatever a task prints is final, unless the job fails.
func neverRepeats(planned *plan.Job) bool {
	last := planned.Reduce
	if planned.Reduces == 0 {
		if planned.Skip.Search { // A map may run twice in one attempt.
			return false
		}
		last = planned.Map
	}
	return last.MaxAttempts == 1 && last.FailuresPercent == 0
}

func (j *Job) run(ctx context.Context, output commit.Job, options task.Options) {
	runner, err := task.NewRunner(ctx, &j.plan, options)
	if err == nil {
		j.cleanups = append(j.cleanups, runner.Close)
		j.plan.Cache = j.plan.Cache.AfterShipping(ctx, options.FS)
		err = j.coordinator.Run(ctx, newPool(ctx, runner, options, &j.log))
	} else {
		err = errors.Join(cmp.Or(context.Cause(ctx), err), output.Abort(ctx))
	}
	if err := j.cleanUp(); err != nil {
		j.log.Add(job.Event{Kind: job.Warning, Text: "cannot clean up: " + err.Error()})
	}
	j.cancel(nil)
	j.coordinator.Publish(j.coordinator.Outcome(err))
	j.log.Close()
	close(j.ended)
}

func (j *Job) cleanUp() (err error) {
	for _, cleanup := range slices.Backward(j.cleanups) {
		err = errors.Join(err, cleanup())
	}
	j.cleanups = nil
	return err
}

// ID returns the job's id.
func (j *Job) ID() string { return j.plan.ID }

// Status returns a snapshot of the job, and never fails.
func (j *Job) Status(context.Context) (job.Status, error) { return j.coordinator.Status(), nil }

// Watch calls each, which may be nil, for every event until the job has ended and cleaned up.
func (j *Job) Watch(ctx context.Context, each func(job.Event)) error {
	return j.log.Watch(ctx, each)
}

// Kill ends the job and waits for it to clean up.
func (j *Job) Kill(ctx context.Context) error {
	j.cancel(schedule.ErrKilled)
	select {
	case <-j.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close does nothing: the job holds its resources until it ends.
func (j *Job) Close() error { return nil }
