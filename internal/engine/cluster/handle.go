package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

const (
	// killGrace is how long a coordinator has to clean up before the cluster is told to end the job by force.
	killGrace = 15 * time.Second
	// killPatience is how long the cluster then has to answer. It outlasts a failover, but is far below
	// the quarter of an hour for which other calls are retried, because someone is waiting at a terminal.
	killPatience = time.Minute
)

var errClosed = errors.New("the job's handle is closed")

// Handle follows a job on a cluster, from a goroutine of its own.
type Handle struct {
	*session
	id     string
	stdout io.Writer // only in the submitter
	log    job.Log

	stop    context.CancelCauseFunc
	known   chan struct{} // closed once job is worth showing
	nudge   chan struct{} // cuts a pause short
	done    chan struct{} // closed when the job has ended or cannot be followed
	trouble error         // the reason for the latter; valid after done

	// These belong to the goroutine that follows the job.
	restarts, nextEvent int
	succeeded           time.Time // when the cluster first said so
	markKnown           func()
	otherBuild          bool // the job was staged by another build, so only the cluster and the history can tell of it

	mu       sync.Mutex
	staged   *stagedJob // nil until it has been read
	job      job.Status
	killing  bool
	current  *contact // the coordinator that is being listened to, if any
	hangUp   func()   // ends the listening or the printing
	closeErr func() error
}

// Attach returns a handle of a job that is running or has ended.
func Attach(ctx context.Context, engine Engine, site plan.Site, id string) (*Handle, error) {
	h := newHandle(connect(engine, site), id)
	h.job = job.Status{ID: h.id, Engine: site.Engine.String()}
	h.start(ctx)
	var err error
	select {
	case <-h.known:
		return h, nil
	case <-h.done:
		err = h.trouble
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func newHandle(s *session, id string) *Handle {
	h := &Handle{session: s, id: id, known: make(chan struct{}), nudge: make(chan struct{}, 1), done: make(chan struct{})}
	h.markKnown = sync.OnceFunc(func() { close(h.known) })
	h.closeErr = sync.OnceValue(s.close)
	return h
}

func (h *Handle) start(ctx context.Context) {
	if h.staged != nil {
		h.markKnown()
	}
	ctx, h.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		h.trouble = h.follow(ctx)
		close(h.done)
		h.log.Close()
	}()
}

// ID returns the job's id.
func (h *Handle) ID() string { return h.id }

// Status returns the latest news of the job.
func (h *Handle) Status(context.Context) (job.Status, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	select {
	case <-h.done:
		return h.job, h.trouble
	default:
		return h.job, nil
	}
}

// Watch calls each, which may be nil, for every event until the job has ended and is cleaned up.
func (h *Handle) Watch(ctx context.Context, each func(job.Event)) error {
	if err := h.log.Watch(ctx, each); err != nil {
		return err
	}
	return h.trouble
}

// Kill ends the job and waits until it is cleaned up. The coordinator is asked first, as it can stop
// every writer before it removes their files.
func (h *Handle) Kill(ctx context.Context) error {
	h.mu.Lock()
	h.killing = true
	current, staged := h.current, h.staged
	h.mu.Unlock()

	if current != nil && askToKill(ctx, current, staged) == nil {
		select {
		case <-h.done:
		case <-ctx.Done():
		case <-time.After(killGrace):
		}
	}
	select {
	case <-h.done:
		return h.trouble
	default:
	}
	if err := h.killByForce(ctx); err != nil {
		return err
	}
	h.mu.Lock()
	if h.hangUp != nil {
		h.hangUp()
	}
	h.mu.Unlock()
	select {
	case h.nudge <- struct{}{}:
	default:
	}
	select {
	case <-h.done:
		return h.trouble
	case <-ctx.Done():
		return ctx.Err()
	}
}

// killByForce has the cluster end the job.
func (h *Handle) killByForce(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, killPatience)
	defer cancel()
	err := h.client.Kill(limited, h.id)
	switch {
	case err == nil || errors.Is(err, ErrUnknownJob):
		return nil
	case limited.Err() != nil && ctx.Err() == nil:
		return fmt.Errorf("the cluster has not answered for %.0f s, so the job may still be running; "+
			"when the cluster is back, run gostream job -kill %s", killPatience.Seconds(), h.id)
	}
	return err
}

// Close stops following the job, which runs on.
func (h *Handle) Close() error {
	h.stop(errClosed)
	<-h.done
	return h.closeErr()
}
