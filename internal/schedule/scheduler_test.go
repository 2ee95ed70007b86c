package schedule

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task"
)

func TestReducersGetTheWinnersInInputOrderWithNoDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 4, 2, nodes(1, 2)...)
		s.config.Elastic = false
		slices.Reverse(s.config.Splits)
		s.fate = func(_ Worker, spec task.Spec) fate {
			return fate{takes: time.Millisecond, fails: spec.ID.Kind == job.Map && spec.ID.Task == 1 && spec.ID.Try == 0}
		}
		status := s.mustRun()
		s.checkCountedOnce(status)
		if took(status) != 4*time.Millisecond {
			t.Errorf("three rounds of maps and one of reducers took %v", took(status))
		}
		var got [][2]int
		for _, ref := range s.specs[len(s.specs)-1].MapOutputs {
			got = append(got, [2]int{ref.Task, ref.Try})
		}
		if want := [][2]int{{3, 0}, {2, 0}, {1, 1}, {0, 0}}; !slices.Equal(got, want) {
			t.Errorf("a reducer got tasks and tries %v, want %v", got, want)
		}
	})
}

func TestEmptyInputStillRunsTheReducers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 0, 3, nodes(1, 1)...)
		status := s.mustRun()
		s.checkCountedOnce(status)
		if status.Map.Fraction != 1 || status.Reduce.Succeeded != 3 {
			t.Errorf("ended with %+v and %+v", status.Map, status.Reduce)
		}
	})
}

// slowSource yields a split every ten seconds, and then its error.
type slowSource struct {
	splits, next int
	end          error
	done         []int
}

func (s *slowSource) Next(ctx context.Context) (input.Split, error) {
	select {
	case <-ctx.Done():
		return input.Split{}, ctx.Err()
	case <-time.After(10 * time.Second):
	}
	if s.next == s.splits {
		return input.Split{}, s.end
	}
	s.next++
	return split(s.next - 1), nil
}

func (s *slowSource) Done(split input.Split) { s.done = append(s.done, split.Order) }

func TestSplitsRunAsTheyArrive(t *testing.T) {
	for _, end := range []error{io.EOF, errors.New("read error")} {
		synctest.Test(t, func(t *testing.T) {
			s := newSimulation(t, 0, 1, nodes(1, 2)...)
			source := &slowSource{splits: 3, end: end}
			s.config.Stream, s.config.Elastic = source, false
			status, err := s.run(t.Context())
			if waited := status.Attempts[0].Started.Sub(status.Started); waited != 10*time.Second {
				t.Errorf("the first map started after %v", waited)
			}
			if !slices.Equal(source.done, []int{0, 1, 2}) {
				t.Errorf("the source was told of %v", source.done)
			}
			if end == io.EOF {
				s.checkCountedOnce(status)
			} else if err != end || status.Reduce.Succeeded != 0 {
				t.Errorf("got %v and %+v after a read error", err, status.Reduce)
			}
		})
	}
}

func TestJobFailsWithTheLastFailureOfATask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 2, 1, nodes(2, 2)...)
		s.config.FirstTry = 1000
		s.fate = func(_ Worker, spec task.Spec) fate {
			if spec.ID.Task == 0 {
				return fate{takes: time.Hour}
			}
			return fate{takes: time.Second, fails: true}
		}
		status, err := s.run(t.Context())
		if _, ok := errors.AsType[*job.Failure](err); !ok {
			t.Fatalf("got %v", err)
		}
		events, _ := s.config.Log.Kept()
		var finals []bool
		for _, e := range events {
			finals = append(finals, e.Final)
		}
		if !slices.Equal(finals, []bool{false, false, false, true}) || events[3].Attempt.Try != 1003 {
			t.Errorf("events: %+v", events)
		}
		if status.Attempts[0].Outcome != job.Killed || status.Counters["runs"] != nil {
			t.Errorf("the other task ended as %v, with counters %v", status.Attempts[0].Outcome, status.Counters)
		}
	})
}

func TestToleratedShareOfFailures(t *testing.T) {
	for failing, tolerated := range map[int]bool{2: true, 3: false} {
		synctest.Test(t, func(t *testing.T) {
			s := newSimulation(t, 10, 0, nodes(1, 3)...)
			s.config.Job.Map.FailuresPercent = 20
			s.fate = func(_ Worker, spec task.Spec) fate { return fate{takes: time.Second, fails: spec.ID.Task < failing} }
			status, err := s.run(t.Context())
			if tolerated && (err != nil || len(s.accepted) != 10 || status.Counters["runs"]["map"] != 8 || status.Map.Failed != 2) {
				t.Errorf("got %v, %d outputs, %v, %+v", err, len(s.accepted), status.Counters, status.Map)
			}
			if !tolerated && (err == nil || !strings.Contains(err.Error(), "mapreduce.map.failures.maxpercent")) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestShareOfFailuresIsJudgedOnceAllSplitsAreKnown(t *testing.T) {
	for splits, tolerated := range map[int]bool{5: true, 4: false} {
		synctest.Test(t, func(t *testing.T) {
			s := newSimulation(t, 0, 0, nodes(1, 1)...)
			s.config.Stream, s.config.Elastic = &slowSource{splits: splits, end: io.EOF}, false
			s.config.Job.Map.FailuresPercent = 20
			s.fate = func(_ Worker, spec task.Spec) fate { return fate{takes: time.Second, fails: spec.ID.Task == 0} }
			if _, err := s.run(t.Context()); (err == nil) != tolerated {
				t.Errorf("one failure in %d gave %v", splits, err)
			}
		})
	}
}

func TestRunningLimitCapsAttemptsAndWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 20, 0)
		s.reserve = nodes(10, 1)
		s.config.Job.Map.RunningLimit = 3
		s.checkCountedOnce(s.mustRun())
		if s.peak != 3 || len(s.workers) != 3 {
			t.Errorf("%d ran at once, on %d workers", s.peak, len(s.workers))
		}
	})
}

func TestCounterLimitHoldsAcrossTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 4, 0, nodes(1, 1)...)
		s.config.Job.MaxCounters = 3
		s.fate = func(_ Worker, spec task.Spec) fate { return fate{counter: spec.ID.String()} }
		status, err := s.run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "mapreduce.job.counters.max") || status.Map.Succeeded != 4 {
			t.Errorf("got %v after %d maps", err, status.Map.Succeeded)
		}
	})
}

func TestProgressCountsRunningAttemptsAndCancelEndsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 2, 1, nodes(1, 1)...)
		s.fate = func(Worker, task.Spec) fate { return fate{takes: time.Minute} }
		ctx, cancel := context.WithCancelCause(t.Context())
		killed := errors.New("killed")
		var midway job.Status
		time.AfterFunc(90*time.Second, func() {
			id := job.AttemptID{Job: s.config.Job.ID, Task: 1}
			s.send(Progressed{id, task.Progress{Done: 1, Total: 2, Counters: job.Counters{"runs": {"map": 1}}}})
			synctest.Wait()
			s.scheduler.Describe(&midway)
			cancel(killed)
		})
		status, err := s.run(ctx)
		want := job.PhaseProgress{Tasks: 2, Running: 1, Succeeded: 1, Bytes: 150, TotalBytes: 200, Fraction: 0.75}
		if midway.Map != want || midway.Counters["runs"]["map"] != 2 {
			t.Errorf("midway: %+v, %v", midway.Map, midway.Counters)
		}
		if err != killed || status.Counters["runs"]["map"] != 1 || status.Attempts[1].Outcome != job.Killed {
			t.Errorf("at the end: %v, %v, %+v", err, status.Counters, status.Attempts)
		}
	})
}
