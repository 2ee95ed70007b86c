package schedule

import (
	"context"
	"fmt"

	"github.com/gostream/gostream/internal/job"
)

// skipUnlessWanted marks a new task as done if Config.Only names another, which does not need it.
func (s *Scheduler) skipUnlessWanted(t *taskState) {
	p := t.phase
	if s.Only == nil || p.kind < s.Only.Kind || p.kind == s.Only.Kind && t.index == s.Only.Task {
		return
	}
	p.finish(t, succeeded)
	if s.Stream != nil && p == s.maps {
		s.blockingCalls = append(s.blockingCalls, func(context.Context) error { s.Stream.Done(*t.split); return nil })
	}
}

// onlyTaskDone reports whether the task that Config.Only names has succeeded, or that there is no such task.
func (s *Scheduler) onlyTaskDone() (bool, error) {
	p := s.maps
	if s.Only.Kind == job.Reduce {
		p = s.reduces
	}
	if s.Only.Task >= len(p.tasks) && !p.growing {
		return true, fmt.Errorf("-replay: there is no %s task %d, as the job has %d and they count from 0", p.kind, s.Only.Task, len(p.tasks))
	}
	return s.Only.Task < len(p.tasks) && p.tasks[s.Only.Task].stage == succeeded, nil
}
