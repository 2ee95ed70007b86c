package stream

import (
	"context"
	"errors"
	"slices"

	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/job/jobstore"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/report"
)

var (
	// ErrKilled matches the error of a job that was killed.
	ErrKilled = errors.New("the job was killed")
	// ErrStdoutClosed is the error of a job whose Stdout was a pipe that its reader closed.
	ErrStdoutClosed = errors.New("standard output was closed")
)

// Handle is a job that is running or has ended. It is safe for concurrent use.
type Handle struct {
	job  engine.Handle
	plan *plan.Job // nil after Attach

	recorded <-chan struct{} // of a job in this process: closed once its last record is written

	store   *jobstore.Store // of a cluster job that has a record
	locator map[string]string
}

// ID returns the job's id, such as job_1714555800000_0001.
func (h *Handle) ID() string { return h.job.ID() }

// Status returns the job's state, progress and counters. Its error is about the asking, not about the job.
func (h *Handle) Status(ctx context.Context) (Status, error) {
	status, err := h.status(ctx)
	if err != nil {
		return Status{}, err
	}
	return publicStatus(status, h.plan), nil
}

func (h *Handle) status(ctx context.Context) (job.Status, error) {
	status, err := h.job.Status(ctx)
	if err == nil && status.State.Ended() && h.store != nil {
		h.store.Save(status, h.locator) // It only spares List a question to the cluster.
	}
	return status, err
}

// Wait returns when the job has ended and cleaned up, with an error unless it succeeded.
// That error is the Status's Err. If ctx ends first, the job runs on.
func (h *Handle) Wait(ctx context.Context) (Status, error) {
	return h.Watch(ctx, nil)
}

// Watch is Wait that also calls each, on the caller's goroutine, for every event since the job's start.
// Of a long job's past it gets only the latest few megabytes.
func (h *Handle) Watch(ctx context.Context, each func(Event)) (Status, error) {
	var forward func(job.Event)
	if each != nil {
		forward = func(e job.Event) { each(publicEvent(e, h.plan)) }
	}
	if err := h.job.Watch(ctx, forward); err != nil {
		return Status{}, err
	}
	h.awaitRecord()
	final, err := h.Status(ctx)
	if err != nil {
		return Status{}, err
	}
	return final, final.Err
}

// Kill ends the job, and returns when its output and temporary files are gone.
// It does nothing to a job that has ended.
func (h *Handle) Kill(ctx context.Context) error {
	if err := h.job.Kill(ctx); err != nil {
		return err
	}
	h.awaitRecord()
	return nil
}

func (h *Handle) awaitRecord() {
	if h.recorded != nil {
		<-h.recorded
	}
}

// WriteReport waits for the job to end and writes where its time went, as a page or as data:
// path is a local file whose name ends in .html or .json.
func (h *Handle) WriteReport(ctx context.Context, path string) error {
	var warnings []string
	if h.plan != nil {
		warnings = slices.Clone(h.plan.Warnings)
	}
	err := h.job.Watch(ctx, func(e job.Event) {
		if e.Kind == job.Warning {
			warnings = append(warnings, e.Text)
		}
	})
	if err != nil {
		return err
	}
	status, err := h.status(ctx)
	if err != nil {
		return err
	}
	return report.Write(path, h.plan, status, warnings)
}

// Close releases the Handle's connections. It does not stop the job.
func (h *Handle) Close() error { return h.job.Close() }
