// Package backoff paces the repeats of something that may succeed later.
package backoff

import (
	"context"
	"iter"
	"time"
)

// Tries yields 0 at once, and then 1, 2 and so on after pauses that double from first to longest.
// It stops when ctx ends, so a loop that runs out should return context.Cause(ctx).
func Tries(ctx context.Context, first, longest time.Duration) iter.Seq[int] {
	return func(yield func(int) bool) {
		for try, pause := 0, first; yield(try); try, pause = try+1, min(2*pause, longest) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	}
}
