package schedule

import (
	"math"
	"slices"
	"time"
)

// hintedTasks bounds the tasks whose preferred hosts go into one Demand.
const hintedTasks = 100

// dispatch fills the free slots. Merges go first, as they free space and the reducers wait for them.
func (s *Scheduler) dispatch() {
	for _, p := range []*phase{s.merges, s.current()} {
		s.fill(p, func(w *workerState) *taskState { return s.pickRequeued(p, w) })
		s.fill(p, func(w *workerState) *taskState { return s.unlessFarAhead(p.unstartedOn[w.Host].head()) })
		s.fill(p, func(*workerState) *taskState { return s.unlessFarAhead(p.unstarted.head()) })
	}
}

// fill asks pick for a task for each free slot. pick returns nil to leave a worker alone.
func (s *Scheduler) fill(p *phase, pick func(*workerState) *taskState) {
	for i := 0; i < len(s.workers.free) && p.waiting() > 0 && s.roomUnderLimit() > 0; {
		w := s.workers.free[i]
		var t *taskState
		if s.workers.usable(w, p.kind) {
			t = pick(w)
		}
		if t == nil {
			i++
			continue
		}
		s.start(t, w) // takes w from place i
	}
}

// roomUnderLimit returns how many more attempts the job's limit on running tasks allows. Merges count as maps.
func (s *Scheduler) roomUnderLimit() int {
	p := s.current()
	if p.limits.RunningLimit == 0 {
		return math.MaxInt
	}
	return max(p.limits.RunningLimit-p.attemptsRunning-s.merges.attemptsRunning, 0)
}

// pickRequeued returns the first task that waits for another attempt and will take this worker.
func (s *Scheduler) pickRequeued(p *phase, w *workerState) *taskState {
	for _, t := range p.requeued {
		onThisWorker := slices.ContainsFunc(t.running, func(a *attempt) bool { return a.worker == w })
		if !onThisWorker && (!t.avoids(w.Node) || s.hasNoChoice(t)) {
			return t
		}
	}
	return nil
}

// avoids reports whether the task has failed on a node, or is straggling there.
func (t *taskState) avoids(node string) bool {
	return slices.Contains(t.nextTry().failedOn, node) ||
		slices.ContainsFunc(t.running, func(a *attempt) bool { return a.worker.Node == node })
}

// hasNoChoice reports whether a task must make do with a node that it avoids.
func (s *Scheduler) hasNoChoice(t *taskState) bool {
	if s.awaitsAnotherNode(t) {
		return false
	}
	return !s.workers.any(func(w *workerState) bool { return s.workers.usable(w, t.phase.kind) && !t.avoids(w.Node) })
}

// awaitsAnotherNode reports whether a task still hopes for a new worker on a node that it does not avoid.
func (s *Scheduler) awaitsAnotherNode(t *taskState) bool {
	ruledOut := len(s.workers.badNodes) + len(t.running)
	for _, node := range t.nextTry().failedOn {
		if !slices.Contains(s.workers.badNodes, node) {
			ruledOut++
		}
	}
	return s.Elastic && time.Since(t.nextTry().waitingSince) < s.workers.waitForOtherNode(ruledOut)
}

// askForWorkers tells the pool what the tasks that could not be placed need, if that has changed or refresh is set.
func (s *Scheduler) askForWorkers(refresh bool) {
	p := s.current()
	d := Demand{Kind: p.kind, Slots: min(p.waiting()+s.merges.waiting(), s.roomUnderLimit()), Progress: s.demand.Progress}
	if !refresh && d.Kind == s.demand.Kind && d.Slots == s.demand.Slots {
		return
	}
	if refresh {
		d.Progress = s.progress()
	}
	d.Avoid = slices.Clone(s.workers.badNodes)
	if p.unstartedCount == 0 && len(p.requeued) > 0 && s.awaitsAnotherNode(p.requeued[0]) {
		for node := range s.workers.failures {
			if p.requeued[0].avoids(node) && !slices.Contains(d.Avoid, node) {
				d.Avoid = append(d.Avoid, node)
			}
		}
	}
	if p.unstarted.head() != nil && len(p.unstartedOn) > 0 {
		for _, t := range p.unstarted[:min(len(p.unstarted), hintedTasks)] {
			if t.stage == unstarted && len(t.split.Hosts) > 0 && len(d.Hosts) < d.Slots {
				d.Hosts = append(d.Hosts, t.split.Hosts)
			}
		}
	}
	s.demand = d
	s.pool.Want(d)
}

// releaseIdleWorkers gives back the workers that have long had nothing to do, or can get no task.
func (s *Scheduler) releaseIdleWorkers() {
	for _, w := range slices.Clone(s.workers.free) {
		if len(w.running) == 0 && (time.Since(w.idleSince) >= idleLimit || !s.workers.usable(w, s.current().kind)) {
			s.release(w)
		}
	}
}

func (s *Scheduler) release(w *workerState) {
	s.workers.remove(w)
	s.pool.Release(w.ID)
}
