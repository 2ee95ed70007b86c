package schedule

import (
	"fmt"
	"slices"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
)

// maxLosses is how often one map's output may be lost before the job fails.
const maxLosses = 3

// couldNotRead ends an attempt that failed on files of map output, and has the maps of those that are lost run again.
//
// A file is lost if it is missing or damaged. Any other error may be the fault of the reader's node, so at first it is
// an ordinary failure of the attempt. The file is lost only when it has failed on two nodes, or twice for one task,
// or if the task would otherwise be out of attempts.
func (s *Scheduler) couldNotRead(a *attempt, files []shuffle.Unreadable, failure *job.Failure) error {
	lastAttempt := a.task.failures+1 >= a.task.phase.limits.MaxAttempts
	anyLost := false
	for _, file := range files {
		if !file.Gone && !lastAttempt && !s.failedAgain(file.Ref.File, a) {
			continue
		}
		delete(s.failedReads, file.Ref.File)
		anyLost = true
		ranks := s.catalog.Lose(file.Ref)
		if len(ranks) == 0 { // another attempt has reported it
			continue
		}
		for _, rank := range ranks {
			if t := s.mapsByRank[rank]; t.losses >= maxLosses {
				s.endAttempt(a, job.Failed).Failure = failure
				return fmt.Errorf("the output of map %d was lost %d times: %w", t.index, t.losses+1, failure)
			}
		}
		if len(ranks) == 1 {
			s.Log.Noticef("Map %d runs again, as its output is lost: %s", s.mapsByRank[ranks[0]].index, file.Message)
		} else {
			s.Log.Noticef("%d maps run again, as their merged output is lost: %s", len(ranks), file.Message)
		}
		s.journal.add(journalEntry{Lost: &file.Ref})
		s.journal.removeLater(file.Ref)
		s.runMapsAgain(ranks)
	}
	if !anyLost {
		return s.failed(a, failure)
	}
	s.interrupted(a, failure.Message)
	if a.task.merge != nil { // It is planned anew when the lost maps have run.
		s.endMerge(a.task, givenUp, true)
	}
	return nil
}

// failedRead is an attempt's failure to read a file that may be sound.
type failedRead struct {
	task *taskState
	node string
}

// failedAgain notes that an attempt could not read a file, and reports whether that confirms an earlier failure.
func (s *Scheduler) failedAgain(file fsys.Path, a *attempt) bool {
	earlier := s.failedReads[file]
	s.failedReads[file] = append(earlier, failedRead{a.task, a.worker.Node})
	return slices.ContainsFunc(earlier, func(r failedRead) bool { return r.task == a.task || r.node != a.worker.Node })
}

// runMapsAgain takes back the success of some maps. No reducer starts until they have succeeded again.
func (s *Scheduler) runMapsAgain(ranks []int) {
	for _, rank := range ranks {
		t := s.mapsByRank[rank]
		t.stage, t.failures = started, 0
		t.losses++
		s.history[t.winner].Outcome, s.history[t.winner].Note = job.Killed, "its output was lost"
		s.maps.succeeded--
		s.maps.weightDone -= t.weight
		s.maps.requeue(t)
	}
}
