package schedule

import (
	"context"

	"github.com/gostream/gostream/internal/job"
)

// restore records the maps that need not run, as an earlier coordinator saw them finish.
func (s *Scheduler) restore(ctx context.Context) (err error) {
	if s.Staging != nil {
		journal := &journal{Staging: *s.Staging, log: s.Log, firstTry: s.FirstTry}
		if s.FirstTry > 0 {
			err = journal.read(ctx, func(entries []journalEntry) (err error) {
				s.locked(func() { err = s.replayJournal(entries) })
				return err
			})
			s.Log.Noticef("The job's coordinator was lost; %d of %d maps had finished and are kept", s.maps.succeeded, len(s.maps.tasks))
		}
		s.journal = journal // only now, so that what was replayed is not written again
	}
	return err
}

// replayJournal repeats what an earlier coordinator did. An entry that does not fit what is known so far is left out.
// That happens after a damaged file, and if a coordinator went on writing when its successor had started.
func (s *Scheduler) replayJournal(entries []journalEntry) error {
	for _, e := range entries {
		switch {
		case e.Merged != nil:
			s.catalog.Replace(e.Inputs, *e.Merged)
		case e.Lost != nil:
			s.runMapsAgain(s.catalog.Lose(*e.Lost))
		case s.maps.tasks[e.Map].stage != succeeded:
			winner := len(s.history)
			s.history = append(s.history, *e.Attempt)
			if !e.Result.Reused {
				s.count("Launched", job.Map)
			}
			if err := s.succeed(s.maps.tasks[e.Map], winner, *e.Result); err != nil {
				return err
			}
		}
	}
	return nil
}
