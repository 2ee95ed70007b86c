package plan

import (
	"fmt"

	"github.com/gostream/gostream/internal/plan/jobflags"
)

// leastImpliedSkips is how many bad records a job may have that only turns on Hadoop's skipping.
const leastImpliedSkips = 100

// Skip says what becomes of the records on which a mapper fails.
type Skip struct {
	Search bool // a map that fails looks for them
	Limit  int  // so many are left out in the whole job, and one more fails it
}

// skipping reads our own limit, or else Hadoop's property. That one is no limit for the job: it turns skipping on,
// and says how many good records may be lost with each bad one, which here is none. On Hadoop the number of attempts
// stops a mapper that fails on every record, so a limit must stand in for that.
func (b *builder) skipping() {
	if b.has(jobflags.SkipProperty) {
		b.job.Skip = Skip{Search: true, Limit: b.number(jobflags.SkipProperty, 0, 0)}
	} else if width := b.size(jobflags.HadoopSkipProperty); width > 0 {
		b.job.Skip = Skip{Search: true, Limit: int(min(max(width, leastImpliedSkips), jobflags.MaxSkips))}
	}
}

// Advice says what to do about a bad record that is one more than the limit.
func (s Skip) Advice() string {
	if s.Limit == 0 {
		return "to leave out up to N such records, set " + jobflags.SkipProperty + " to N"
	}
	return fmt.Sprintf("the job has more bad records than the %d that it may leave out; raise %s", s.Limit, jobflags.SkipProperty)
}

func (j *Job) describeSkipping(row func(label, format string, args ...any)) {
	if j.Skip.Search {
		row("Bad records", "are looked for and named; up to %d are left out", j.Skip.Limit)
	}
}
