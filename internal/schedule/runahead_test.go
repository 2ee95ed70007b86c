package schedule

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/task"
)

func TestMapsDoNotRunFarAheadOfASlowOneOnStandardOutput(t *testing.T) {
	for splitMB, want := range map[int64]int{1: 100, 32: 18, 1024: 5} {
		synctest.Test(t, func(t *testing.T) {
			s := newSimulation(t, 100, 0, nodes(1, 2)...)
			s.config.Elastic, s.config.Job.Commit.Stdout, s.config.Job.Map.RunningLimit = false, true, 2
			for _, split := range s.config.Splits {
				split.Pieces[0].Length = splitMB << 20
			}
			started, slowEnds := 0, time.Now().Add(5*time.Minute)
			s.fate = func(_ Worker, spec task.Spec) fate {
				if time.Now().Before(slowEnds) {
					started++
				}
				if spec.ID.Task == 0 {
					return fate{takes: time.Until(slowEnds)}
				}
				return fate{takes: time.Second}
			}
			if s.mustRun(); started != want {
				t.Errorf("with splits of %d MB, %d maps started while the first ran, want %d", splitMB, started, want)
			}
		})
	}
}
