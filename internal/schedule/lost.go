package schedule

import (
	"fmt"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
)

// maxLosses is how often one map's output may be lost before the job fails.
const maxLosses = 3

// couldNotRead ends an attempt that failed on map outputs, and has the maps of those that are lost run again.
//
// An output is lost if its file is missing or damaged. Any other error may be the fault of the reader's node, so at
// first it is an ordinary failure of the attempt. The output is lost only when a second attempt fails on it,
// or one that would be its task's last.
func (s *Scheduler) couldNotRead(a *attempt, outputs []shuffle.Unreadable, failure *job.Failure) error {
	lastAttempt := a.task.failures+1 >= a.task.phase.limits.MaxAttempts
	blameless := true
	for _, output := range outputs {
		t := s.maps.tasks[output.Ref.Task]
		switch {
		case t.stage != succeeded || t.mapOutput.Try != output.Ref.Try: // another attempt has reported it
		case !output.Gone && !t.suspect && !lastAttempt:
			t.suspect, blameless = true, false
		case t.losses == maxLosses:
			s.retire(a, job.Failed).Failure = failure
			return fmt.Errorf("the output of map %d was lost %d times: %w", t.index, maxLosses+1, failure)
		default:
			s.Log.Noticef("Map %d runs again, as its output is lost: %s", t.index, s.Job.Redact(output.Message))
			s.runAgain(t)
		}
	}
	if !blameless {
		return s.failed(a, failure)
	}
	s.interrupted(a, failure.Message)
	return nil
}

// runAgain takes back a map's success. No reducer starts until it has succeeded again.
func (s *Scheduler) runAgain(t *taskState) {
	t.stage, t.suspect, t.failures = started, false, 0
	t.losses++
	s.maps.succeeded--
	s.maps.weightDone -= t.weight
	s.maps.enqueueAgain(t)
	s.current = s.maps
}
