package schedule

// When maps write to standard output, one that finishes before an earlier one keeps its output in a temporary
// file. Behind one slow map, the others could so fill the disk, and with endless input they would.
// A map therefore waits to start while both of these limits are passed.
const (
	maxBytesAhead     = 512 << 20 // of input, whose output waits for an earlier map
	tasksAheadPerSlot = 2         // so that every slot has work however large the splits are
)

// inOrder is the leading tasks of a phase that have all ended.
type inOrder struct {
	tasks  int
	weight int64
}

// unlessFarAhead returns t, the next task to start, or nil if it must wait for an earlier one to end.
func (s *Scheduler) unlessFarAhead(t *taskState) *taskState {
	if t == nil || !s.Job.Commit.Stdout || s.Job.Reduces > 0 {
		return t
	}
	p, ended := t.phase, &t.phase.endedInOrder
	for p.tasks[ended.tasks].stage >= succeeded { // it stops at t, if not before
		ended.weight += p.tasks[ended.tasks].weight
		ended.tasks++
	}
	if t.index-ended.tasks > tasksAheadPerSlot*p.limits.RunningLimit && p.weightDone-ended.weight > maxBytesAhead {
		return nil
	}
	return t
}
