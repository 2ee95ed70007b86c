package process

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// ErrHung is the failure of a command that has reached its Timeout.
var ErrHung = errors.New("the command read and printed nothing")

// watch tells a command that hangs from one that is slow or that waits for gostream.
// A command hangs when the goroutines that feed its input and collect its output both wait for it, and no byte moves.
type watch struct {
	waiting atomic.Int32 // how many of those two wait; one that has finished counts as waiting
	moves   atomic.Int64 // rises with each read or write on any of the pipes
}

func (w *watch) note()      { w.moves.Add(1) }
func (w *watch) beginWait() { w.waiting.Add(1) }
func (w *watch) endWait() {
	w.note()
	w.waiting.Add(-1)
}

// until returns nil when ctx ends or exited is closed, or an error when the command has hung for the timeout.
func (w *watch) until(ctx context.Context, exited <-chan struct{}, timeout time.Duration, stdin *Stdin) error {
	// Counting ticks, not time, leaves out a stretch in which this process was stopped.
	const ticksPerTimeout = 20
	var ticks <-chan time.Time
	if timeout > 0 {
		ticks = time.Tick(max(timeout/ticksPerTimeout, time.Millisecond))
	}
	type state struct {
		moves  int64
		unread int
	}
	var last state
	for still := 0; still < ticksPerTimeout; still++ {
		select {
		case <-ctx.Done():
			return nil
		case <-exited:
			return nil
		case <-ticks:
		}
		if now := (state{w.moves.Load(), stdin.unread()}); now != last || w.waiting.Load() < 2 {
			last, still = now, -1
		}
	}
	return fmt.Errorf("%w for %v; if it needs longer, raise mapreduce.task.timeout (milliseconds, 0 for no limit) or print reporter:status: lines to stderr", ErrHung, timeout)
}
