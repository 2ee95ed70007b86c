package schedule

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// Causes with which to cancel the context of Run.
var (
	// ErrKilled ends the job as killed.
	ErrKilled = errors.New("the job was killed")
	// ErrHandedOver stops the work, and leaves the output to the next coordinator.
	ErrHandedOver = errors.New("the coordinator was stopped")
)

// Workers is a pool that can be shut down.
type Workers interface {
	Pool
	// Close kills the attempts that still run, and returns once none can write.
	Close() error
}

// Coordinator runs one job.
type Coordinator struct {
	scheduler *Scheduler
	refusal   error // why no task may start, if that is so

	mu  sync.Mutex
	job job.Status
}

// Submitted returns the status of a job that has not begun.
func Submitted(planned *plan.Job) job.Status {
	return job.Status{ID: planned.ID, Name: planned.Redact(planned.Name), User: planned.User, Engine: planned.Engine.String(), Submitted: time.Now()}
}

// TaskOrder returns the splits in the order of their tasks. That is Hadoop's, longest first, unless the maps
// write to standard output: then each would have to wait in a file for those before it.
func TaskOrder(planned *plan.Job, splits []input.Split) []input.Split {
	if !planned.Commit.Stdout || planned.Reduces > 0 {
		return splits
	}
	return slices.SortedFunc(slices.Values(splits), func(a, b input.Split) int { return a.Order - b.Order })
}

// NewCoordinator returns the coordinator of a job whose output has been claimed.
func NewCoordinator(submitted job.Status, c Config) *Coordinator {
	submitted.State, submitted.Started = job.Running, time.Now()
	for _, advice := range InputAdvice(c.Job, c.Splits) {
		c.Log.Add(job.Event{Kind: job.Warning, Text: advice})
	}
	return &Coordinator{scheduler: New(c), refusal: c.Job.CheckPartNames(c.Splits), job: submitted}
}

// Run runs the tasks, closes the workers, and commits the output or aborts it.
func (c *Coordinator) Run(ctx context.Context, workers Workers) error {
	err := c.refusal
	if err == nil {
		err = c.scheduler.Run(ctx, workers)
	}
	status := c.Status()
	advice := missingFieldAdvice(c.scheduler.Job, status)
	if advice == "" && err == nil {
		advice = noRecordsAdvice(c.scheduler.Job, status)
	}
	if advice != "" {
		c.scheduler.Log.Add(job.Event{Kind: job.Warning, Text: advice})
	}
	if cache := c.scheduler.Job.Cache; cache != nil {
		status := c.Status()
		c.scheduler.Log.Noticef("Reused %d of %d maps from the cache %s", status.Counters[job.JobGroup][job.ReusedMaps], status.Map.Tasks, cache.Dir)
	}
	if closeErr := workers.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		// A commit that is cut off is aborted, which only a kill may ask for.
		committing, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		defer context.AfterFunc(ctx, func() {
			if !errors.Is(context.Cause(ctx), ErrHandedOver) {
				stop()
			}
		})()
		if err = c.scheduler.Output.Commit(committing); err == nil {
			return nil
		}
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, ErrHandedOver) {
		return err
	}
	return errors.Join(err, c.scheduler.Output.Abort(ctx))
}

// Status returns a snapshot of the job.
func (c *Coordinator) Status() job.Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := c.job
	if !status.State.Ended() {
		c.scheduler.Describe(&status)
	}
	return status
}

// Outcome returns the final status of the job, given what Run returned.
func (c *Coordinator) Outcome(err error) job.Status {
	status := EndedBy(c.Status(), err)
	status.Error, status.Attempts = c.scheduler.Job.Redact(status.Error), c.scheduler.Attempts()
	for _, a := range status.Attempts {
		if a.Failure != nil && a.Failure == status.Failure {
			status.FailedAttempt = a.ID
		}
	}
	return status
}

// Publish makes a final status the answer of Status. Call it after cleaning up.
func (c *Coordinator) Publish(final job.Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.job = final
}

// EndedBy returns job as ended now by err, which is nil for a success.
func EndedBy(status job.Status, err error) job.Status {
	status.Finished, status.Waiting = time.Now(), ""
	switch {
	case err == nil:
		status.State = job.Succeeded
		return status
	case errors.Is(err, ErrKilled):
		status.State = job.Killed
	default:
		status.State = job.Failed
	}
	status.Error = err.Error()
	status.Failure, _ = errors.AsType[*job.Failure](err)
	status.StdoutClosed = errors.Is(err, job.ErrReaderGone)
	return status
}
