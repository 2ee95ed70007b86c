// Package worker runs the attempts that a scheduler hands out, in its own process or on a cluster's node.
package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/task"
)

// progressInterval is how often a running attempt is reported on.
const progressInterval = 200 * time.Millisecond

// Listener hears of attempts, from several goroutines. Ended is its last news of an attempt.
type Listener interface {
	// Stderr gets a line that is valid only during the call.
	Stderr(id job.AttemptID, line []byte)
	Progressed(schedule.Progressed)
	Ended(schedule.Ended)
}

// Slots runs attempts side by side. The scheduler keeps to their number.
type Slots struct {
	ctx      context.Context
	runner   *task.Runner
	listener Listener
	attempts sync.WaitGroup

	mu    sync.Mutex
	kills map[job.AttemptID]context.CancelFunc
}

// NewSlots returns slots whose attempts are killed when ctx ends.
func NewSlots(ctx context.Context, runner *task.Runner, listener Listener) *Slots {
	return &Slots{ctx: ctx, runner: runner, listener: listener, kills: map[job.AttemptID]context.CancelFunc{}}
}

// Start begins an attempt and returns.
func (s *Slots) Start(spec task.Spec) {
	ctx, kill := context.WithCancel(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kills[spec.ID] = kill
	s.attempts.Go(func() {
		end := s.run(ctx, spec)
		s.Kill(spec.ID)
		s.listener.Ended(end)
	})
}

func (s *Slots) run(ctx context.Context, spec task.Spec) schedule.Ended {
	monitor := &task.Monitor{Stderr: func(line []byte) { s.listener.Stderr(spec.ID, line) }}
	defer s.reportOn(spec.ID, monitor)()
	result, err := s.runner.Run(ctx, spec, monitor)
	failure, typed := errors.AsType[*job.Failure](err)
	if err != nil && !typed {
		failure = &job.Failure{Message: err.Error()}
	}
	return schedule.Ended{ID: spec.ID, Result: result, Failure: failure}
}

// reportOn reports an attempt's progress until stop is called. A brief attempt costs no goroutine.
func (s *Slots) reportOn(id job.AttemptID, monitor *task.Monitor) (stop func()) {
	finished, stopped := make(chan struct{}), make(chan struct{})
	first := time.AfterFunc(progressInterval, func() {
		defer close(stopped)
		for tick := time.Tick(progressInterval); ; {
			s.listener.Progressed(schedule.Progressed{ID: id, Progress: monitor.Snapshot()})
			select {
			case <-finished:
				return
			case <-tick:
			}
		}
	})
	return func() {
		close(finished)
		if !first.Stop() {
			<-stopped
		}
	}
}

// Kill ends an attempt, if it still runs.
func (s *Slots) Kill(id job.AttemptID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kill := s.kills[id]; kill != nil {
		kill()
		delete(s.kills, id)
	}
}

// Wait returns when every attempt has ended.
func (s *Slots) Wait() { s.attempts.Wait() }
