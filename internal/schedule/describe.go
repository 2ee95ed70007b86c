package schedule

import (
	"slices"

	"github.com/gostream/gostream/internal/job"
)

// Describe fills in a job's progress and counters. It may be called at any time, from any goroutine.
func (s *Scheduler) Describe(status *job.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status.Counters = nil
	status.Counters.Merge(s.counters)
	for _, a := range s.running {
		if a.leads() && a.task.losses == 0 {
			status.Counters.Merge(a.counters)
		}
	}
	status.Map = s.describe(s.maps, s.maps.bytes)
	status.Reduce = s.describe(s.reduces, s.counters[job.FrameworkGroup][job.MapOutputBytes])
}

// Attempts returns the record of every attempt of a map or reducer so far, in order of their start.
func (s *Scheduler) Attempts() []job.Attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.running) == 0 && len(s.merges.tasks) == 0 { // No record will change, and a copy of many is large.
		return slices.Clip(s.history)
	}
	return slices.DeleteFunc(slices.Clone(s.history), func(a job.Attempt) bool { return a.ID.Kind == job.Merge })
}

func (s *Scheduler) describe(p *phase, bytes int64) job.PhaseProgress {
	d := job.PhaseProgress{Tasks: len(p.tasks), Succeeded: p.succeeded, Failed: p.givenUp, Growing: p.growing, Status: p.status}
	if d.Tasks == 0 {
		if p == s.maps && !p.growing {
			d.Fraction = 1
		}
		return d
	}
	done := float64(p.weightDone)
	for _, a := range s.running {
		if a.task.phase == p && a.leads() {
			d.Running++
			done += a.fraction * float64(a.task.weight)
		}
	}
	d.Fraction = done / float64(p.weight)
	d.Bytes, d.TotalBytes = int64(d.Fraction*float64(bytes)), bytes
	return d
}

// leads reports whether this is the one attempt that stands for a task that is still running.
func (a *attempt) leads() bool {
	leader := a.task.running[0]
	for _, other := range a.task.running[1:] {
		if other.fraction > leader.fraction {
			leader = other
		}
	}
	return a == leader && a.task.stage == started
}

// progress returns the share of the whole job that is done.
func (s *Scheduler) progress() float64 {
	mapped := s.describe(s.maps, 0).Fraction
	if s.Job.Reduces == 0 {
		return mapped
	}
	return (mapped + s.describe(s.reduces, 0).Fraction) / 2
}
