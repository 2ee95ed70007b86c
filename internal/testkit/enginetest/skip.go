package enginetest

import (
	"fmt"
	"strings"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan/jobflags"
)

// badRecordsAreLeftOut has a bad record in each of two maps, so only the coordinator can know the job's total.
func badRecordsAreLeftOut(s *Site) {
	var numbers strings.Builder
	for n := range 400 {
		fmt.Fprintf(&numbers, "%03d\n", n)
	}
	s.Write("a", strings.Replace(numbers.String(), "122\n", "bad\n", 1))
	s.Write("b.gz", gzipped(strings.Replace(numbers.String(), "399\n", "bad\n", 1)))
	flags := jobflags.RunFlags{
		Input: []string{s.uri("a"), s.uri("b.gz")}, PerFile: true, Reduce: "wc -l | tr -d ' '", SkipBad: "2",
		Map: []string{`awk '/bad/ { exit 3 } { print; print "reporter:counter:test,mapped,1" > "/dev/stderr" }'`},
	}
	j := s.StartRun(flags, "")
	counters := j.Wait(job.Succeeded).Counters
	if j.Stdout.String() != "798\n" || counters["test"]["mapped"] != 798 || counters[job.FrameworkGroup][job.MapSkippedRecords] != 2 {
		s.Errorf("the job printed %q and counted %v", j.Stdout.String(), counters)
	}
	for _, place := range []string{`a:123 "bad"`, `b.gz:400 "bad"`} {
		if !j.Told(job.Warning, place) {
			s.Errorf("no warning names %s", place)
		}
	}

	flags.SkipBad = "1"
	if end := s.StartRun(flags, "").Wait(job.Failed); !strings.Contains(end.Error, "bad record") || end.Counters[job.JobGroup]["Failed map tasks"] > 1 {
		s.Errorf("with one bad record too many, the job ended with %q and counted %v", end.Error, end.Counters)
	}
}
