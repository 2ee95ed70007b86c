package schedule

import (
	"cmp"
	"fmt"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle"
)

// A merge is a task that joins the small files of some maps into one; package shuffle says when and why.
// It runs on the maps' workers and within their running limit, ahead of any map that waits. Like any task it is
// retried and backed up. But the job can do without it: if it fails for good, the reducers read its inputs.

// mergeLimits returns the limits of the merges of a job whose maps have these.
func mergeLimits(maps plan.Phase) plan.Phase {
	maps.MaxAttempts = 2
	return maps
}

// startMapsInInputOrder lets neighbours finish together, so that their files can be merged while later maps run.
// Only a map that is much longer than the rest keeps its place in front, as the job would otherwise end up waiting for it.
func (s *Scheduler) startMapsInInputOrder() {
	long := 2 * s.maps.weight / int64(len(s.maps.tasks))
	s.maps.sortUnstarted(func(a, b *taskState) int {
		return cmp.Or(cmp.Compare(max(b.weight, long), max(a.weight, long)), cmp.Compare(a.rank, b.rank))
	})
}

// queueMerges makes a task of each merge that has become possible.
func (s *Scheduler) queueMerges() {
	for _, merge := range s.catalog.PlanMerges(s.maps.unstartedCount == 0) {
		var bytes int64
		for _, ref := range merge.Inputs {
			bytes += ref.Size
		}
		t := s.merges.add(nil, bytes)
		t.merge = &merge
	}
}

func (s *Scheduler) mergeSucceeded(t *taskState, merged shuffle.Ref) {
	if inputs := t.merge.Inputs; s.catalog.Replace(inputs, merged) {
		s.journal.add(journalEntry{Inputs: inputs, Merged: &merged})
		s.journal.removeLater(inputs...)
		s.counters.Add(job.ShuffleGroup, job.MergedFiles, int64(len(inputs)))
		s.counters.Add(job.ShuffleGroup, job.MergedBytes, merged.Size)
	}
	s.endMerge(t, succeeded, false)
}

func (s *Scheduler) mergeFailed(a *attempt, failure *job.Failure) {
	t := a.task
	switch {
	case len(t.running) > 0: // the other attempt may yet succeed
	case t.failures < t.phase.limits.MaxAttempts:
		next := t.nextTry()
		next.failedOn = append(next.failedOn, a.worker.Node)
		t.phase.requeue(t)
	default:
		s.Log.Add(job.Event{Kind: job.Warning, Text: fmt.Sprintf("the output of %d maps stays in separate files, which slows the reducers: %s",
			len(t.merge.Inputs), failure.Message)})
		s.endMerge(t, givenUp, false)
	}
}

// endMerge ends the task and its attempts. retry is as in shuffle.Catalog.EndMerge.
func (s *Scheduler) endMerge(t *taskState, end stage, retry bool) {
	t.phase.finish(t, end)
	s.killAttempts(t)
	s.catalog.EndMerge(*t.merge, retry)
	t.merge = nil
}
