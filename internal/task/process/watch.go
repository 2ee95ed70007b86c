package process

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// watch tells a command that hangs from one that is slow or that waits for gostream.
// A command hangs when both its feeder and its collector wait for it and no byte moves.
type watch struct {
	waiting atomic.Int32 // of feeder and collector; one that has finished waits
	moves   atomic.Int64
}

func (w *watch) note()      { w.moves.Add(1) }
func (w *watch) beginWait() { w.waiting.Add(1) }
func (w *watch) endWait() {
	w.note()
	w.waiting.Add(-1)
}

// until returns nil when ctx ends, or an error when the command has hung for the timeout.
func (w *watch) until(ctx context.Context, timeout time.Duration, stdin *Stdin) error {
	if timeout <= 0 {
		<-ctx.Done()
		return nil
	}
	// Counting ticks, not time, leaves out a stretch in which this process was stopped.
	const ticksPerTimeout = 20
	ticker := time.NewTicker(max(timeout/ticksPerTimeout, time.Millisecond))
	defer ticker.Stop()
	type state struct {
		moves  int64
		unread int
	}
	var last state
	for still := 0; still < ticksPerTimeout; still++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if now := (state{w.moves.Load(), stdin.unread()}); now != last || w.waiting.Load() < 2 {
			last, still = now, -1
		}
	}
	return fmt.Errorf("the command read and printed nothing for %v; if it needs longer, raise mapreduce.task.timeout (milliseconds, 0 for no limit) or print reporter:status: lines to stderr", timeout)
}
