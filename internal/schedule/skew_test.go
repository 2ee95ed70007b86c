package schedule

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/task"
)

func TestALargeReducerStartsFirstUnlessThePartsGoToStandardOutput(t *testing.T) {
	for stdout, want := range map[bool]time.Duration{false: 5 * time.Second, true: 7 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := newSimulation(t, 2, 5, nodes(1, 2)...)
			s.config.Elastic, s.config.Job.Commit.Stdout = false, stdout
			s.fate = func(_ Worker, spec task.Spec) fate {
				if spec.ID.Kind == job.Reduce && spec.ID.Task == 4 {
					return fate{takes: 4 * time.Second}
				}
				return fate{takes: time.Second, large: []shuffle.PartBytes{{Part: 4, Bytes: 1000}}}
			}
			if got := took(s.mustRun()); got != want {
				t.Errorf("with stdout %v the job took %v, want %v", stdout, got, want)
			}
		})
	}
}

func TestTheHistoryKeepsTheHeaviestKeysAndFewOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const reducers = 500
		s := newSimulation(t, 0, reducers, nodes(1, 1)...)
		s.fate = func(_ Worker, spec task.Spec) fate {
			size := int64(spec.ID.Task * 307 % reducers) // each size once, in a mixed order
			return fate{takes: time.Second, heavy: []job.HeavyKey{{Bytes: 1000 + size}, {Bytes: size}}}
		}
		kept, heaviest := 0, 0
		for _, a := range s.mustRun().Attempts {
			for _, key := range a.Stats.HeavyKeys {
				if kept++; key.Bytes >= 1000+reducers-heavyKeysKept {
					heaviest++
				}
			}
		}
		if heaviest != heavyKeysKept || kept > reducers/5 {
			t.Errorf("%d keys are kept, among them %d of the heaviest", kept, heaviest)
		}
	})
}
