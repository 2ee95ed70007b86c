package schedule

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/task"
)

// failsToRead returns the fate of attempts that cannot read the outputs that match.
func failsToRead(gone bool, matches func(Worker, shuffle.Ref) bool) func(Worker, task.Spec) fate {
	return func(w Worker, spec task.Spec) fate {
		f := fate{takes: time.Second}
		for _, ref := range spec.MapOutputs {
			if matches(w, ref) {
				f.fails, f.unreadable = true, append(f.unreadable, shuffle.Unreadable{Ref: ref, Message: "no luck", Gone: gone})
			}
		}
		return f
	}
}

func TestOnlyTheMapOfALostOutputRunsAgain(t *testing.T) {
	firstOfMap2 := func(_ Worker, ref shuffle.Ref) bool { return ref.Task == 2 && ref.Try == 0 }
	for name, c := range map[string]struct {
		fate             func(Worker, task.Spec) fate
		reducers         int
		launched, failed int64
	}{
		"it is gone":         {failsToRead(true, firstOfMap2), 3, 5, 0},
		"nobody can read it": {failsToRead(false, firstOfMap2), 1, 5, 1},
		"one node cannot read it for three reducers": {failsToRead(false, func(w Worker, ref shuffle.Ref) bool { return w.Node == "h0" && ref.Task == 2 }), 8, 4, 3},
		"one node cannot read it":                    {failsToRead(false, func(w Worker, ref shuffle.Ref) bool { return w.Node == "h0" && ref.Task == 2 }), 1, 4, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSimulation(t, 4, c.reducers, nodes(2, 1)...)
				s.fate = func(w Worker, spec task.Spec) fate {
					f := c.fate(w, spec)
					if w.Node == "h1" { // so that h0 is free first, and gets the reducer
						f.takes += time.Millisecond
					}
					return f
				}
				status := s.mustRun()
				s.checkCountedOnce(status)
				if jobCounter(status, "Launched map tasks") != c.launched || jobCounter(status, "Failed reduce tasks") != c.failed {
					t.Errorf("the counters are %v", status.Counters)
				}
			})
		})
	}
}

func TestOutputThatIsAlwaysLostFailsTheJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 2, 1, nodes(1, 1)...)
		s.fate = failsToRead(true, func(_ Worker, ref shuffle.Ref) bool { return ref.Task == 1 })
		if _, err := s.run(t.Context()); err == nil || !strings.Contains(err.Error(), "map 1 was lost 4 times") {
			t.Errorf("got %v", err)
		}
	})
}
