package schedule

import (
	"fmt"

	"github.com/gostream/gostream/internal/job"
)

// skippedRecord names a bad record by its map and its index there, since a file may be read twice.
type skippedRecord struct {
	task  int
	index int64
}

// skipsLeft returns how many bad records a map that starts now may leave out. Maps that run
// at once are each allowed all that is left, so noteSkipped has the last word.
func (s *Scheduler) skipsLeft(t *taskState) int {
	if t.losses > 0 { // Its records are among those counted.
		return s.Job.Skip.Limit
	}
	return s.Job.Skip.Limit - len(s.skipped)
}

// noteSkipped names and counts the records that a map's winner has left out.
// It fails at the first that is too many for the job, and must be called before the map's output is accepted.
func (s *Scheduler) noteSkipped(t *taskState, records []job.BadRecord) error {
	for _, record := range records {
		key := skippedRecord{t.index, record.Index}
		if s.skipped[key] {
			continue
		}
		if len(s.skipped) >= s.Job.Skip.Limit {
			return fmt.Errorf("bad record %s; %s", record, s.Job.Skip.Advice())
		}
		s.skipped[key] = true
		s.counters.Add(job.FrameworkGroup, job.MapSkippedRecords, 1)
		s.Log.Add(job.Event{Kind: job.Warning, Text: "skipped the bad record " + record.String()})
	}
	return nil
}
