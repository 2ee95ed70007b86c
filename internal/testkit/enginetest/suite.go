package enginetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/report"
)

// Run runs the suite.
func Run(t *testing.T, target Target) {
	tests := map[string]func(*Site){
		"word count with a shipped file and a combiner": wordCount,
		"values keep input order":                       valuesKeepInputOrder,
		"total order by sampling":                       totalOrder,
		"run joins as the pipeline does":                runJoinsAsThePipelineDoes,
		"run keeps the input's order":                   runKeepsInputOrder,
		"bad records are named and left out":            badRecordsAreLeftOut,
		"later jobs reuse maps":                         laterJobsReuseMaps,
		"standard streams":                              standardStreams,
		"the report names each map's input":             reportNamesInput,
		"a retry counts once":                           retryCountsOnce,
		"a tolerated failure is left out":               toleratedFailure,
		"a failure explains itself":                     failureExplainsItself,
		"a running job shows and can be killed":         showAndKill,
		"bad paths are refused at once":                 badPaths,
	}
	if target.Staging != "" {
		tests["the client leaves and comes back"] = leaveAndComeBack
		tests["lost and damaged map output is made again"] = lostMapOutput
		tests["a damaged merged file is made again"] = damagedMergedFile
	}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		t.Run(name, func(t *testing.T) { tests[name](NewSite(t, target)) })
	}
}

// WriteRows fills "in" with so many files of keys and rising numbers, each file longer than the one before.
// It returns the rows in input order.
func (s *Site) WriteRows(files int) []string {
	var rows []string
	for file := range files {
		first := len(rows)
		for range 300 + 50*file {
			rows = append(rows, fmt.Sprintf("k%03d\t%d\n", len(rows)*7919%101, len(rows)))
		}
		s.Write(fmt.Sprintf("in/%02d", file), strings.Join(rows[first:], ""))
	}
	return rows
}

// Sorted returns rows as one reducer that is cat prints them.
func Sorted(rows []string) string {
	byKey := func(a, b string) int { return strings.Compare(a[:4], b[:4]) }
	return strings.Join(slices.SortedStableFunc(slices.Values(rows), byKey), "")
}

func wordCount(s *Site) {
	rows := s.WriteRows(5)
	s.Write("sum.awk", `{ n[$1] += $2 } END { for (k in n) print k "\t" n[k] | "LC_ALL=C sort" }`)
	j := Properties{
		Mapper: `awk '{ print $1 "\t1" }'`, Reducer: "awk -f sum.awk", "stream.combine.streamprocessor": "awk -f sum.awk",
		Reduces: "3", "tmpfiles": "file://$DIR/sum.awk",
	}
	end := s.Start(j, "").Wait(job.Succeeded)

	counts := map[string]int{}
	for _, row := range rows {
		counts[row[:4]]++
	}
	want := map[string]string{"_SUCCESS": ""}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		hash := 1 // Hadoop's hash of a Text
		for _, c := range key {
			hash = 31*hash + int(c)
		}
		want[fmt.Sprintf("part-%05d", hash%3)] += fmt.Sprintf("%s\t%d\n", key, counts[key])
	}
	if got := s.Files("out"); !maps.Equal(got, want) {
		s.Errorf("got %q\nwant %q", got, want)
	}
	if n := end.Counters[job.FrameworkGroup][job.MapInputRecords]; n != int64(len(rows)) {
		s.Errorf("%d input records", n)
	}
	if end.Map.Succeeded != 5 || end.Reduce.Fraction != 1 || len(end.Attempts) < 8 || end.Finished.Before(end.Started) {
		s.Errorf("ended as %+v", end)
	}
	if left := s.Files("scratch"); len(left) > 0 {
		s.Errorf("temporary files are left: %v", slices.Collect(maps.Keys(left)))
	}
}

func valuesKeepInputOrder(s *Site) {
	want := Sorted(s.WriteRows(6))
	s.Start(Properties{Reducer: "cat"}, "").Wait(job.Succeeded)
	if s.Read("out/part-00000") != want {
		s.Error("the part is not the stable sort of the input")
	}
}

func reportNamesInput(s *Site) {
	s.Write("in/only", "a\t1\nb\t2\n")
	end := s.Start(Properties{Reducer: "cat", "mapreduce.job.maps": "1"}, "").Wait(job.Succeeded)
	name := filepath.Join(s.TempDir(), "job.json")
	s.Must(report.Write(name, nil, end, nil))
	data, err := os.ReadFile(name)
	s.Must(err)
	var r report.Report
	s.Must(json.Unmarshal(data, &r))
	if !strings.HasSuffix(r.Attempts[0].Input, "/in/only:0+8") || r.Map.InputBytes != 8 || len(r.HeavyKeys) != 2 || r.Memory.PeakBytes == 0 {
		s.Errorf("the report is %s", data)
	}
}

func totalOrder(s *Site) {
	want := Sorted(s.WriteRows(4))
	j := Properties{Reduces: "3", "mapred.partitioner.class": "org.apache.hadoop.mapred.lib.TotalOrderPartitioner"}
	s.Start(j, "").Wait(job.Succeeded)
	parts := []string{s.Read("out/part-00000"), s.Read("out/part-00001"), s.Read("out/part-00002")}
	if strings.Join(parts, "") != want || slices.Contains(parts, "") {
		s.Errorf("parts of %d, %d and %d bytes are not the sorted input", len(parts[0]), len(parts[1]), len(parts[2]))
	}
}

func standardStreams(s *Site) {
	rows := s.WriteRows(4)
	mapOnly := s.Start(Properties{jobflags.OutputProperty: "", Reduces: "0"}, "")
	if mapOnly.Wait(job.Succeeded); mapOnly.Stdout.String() != strings.Join(rows, "") {
		s.Error("a map-only job's output is not in input order")
	}
	piped := s.Start(Properties{jobflags.InputProperty: "", jobflags.OutputProperty: "", "fs.local.block.size": "5000"}, strings.Join(rows, ""))
	if piped.Wait(job.Succeeded); piped.Stdout.String() != Sorted(rows) {
		s.Error("standard input did not come out sorted")
	}
}

func retryCountsOnce(s *Site) {
	want := Sorted(s.WriteRows(2))
	s.Write("flaky.sh", `cat; echo reporter:counter:Flaky,runs,1 >&2; case $mapreduce_task_attempt_id in *_000000_0) exit 9; esac`)
	end := s.Start(Properties{
		Mapper: "sh $DIR/flaky.sh", Reducer: "sh $DIR/flaky.sh", "mapreduce.map.maxattempts": "2", "mapreduce.reduce.maxattempts": "2",
	}, "").Wait(job.Succeeded)
	if s.Read("out/part-00000") != want || end.Counters["Flaky"]["runs"] != 3 || end.Counters[job.JobGroup]["Failed map tasks"] != 1 {
		s.Errorf("%d bytes of %d, with %v", len(s.Read("out/part-00000")), len(want), end.Counters)
	}
}

func toleratedFailure(s *Site) {
	rows := s.WriteRows(2)
	s.Write("picky.sh", `cat; case $mapreduce_map_input_file in */00) exit 1; esac`)
	j := s.Start(Properties{
		Mapper: "sh $DIR/picky.sh", "mapreduce.map.maxattempts": "1", "mapreduce.map.failures.maxpercent": "50",
	}, "")
	if end := j.Wait(job.Succeeded); s.Read("out/part-00000") != Sorted(rows[300:]) || end.Map.Failed != 1 {
		s.Errorf("%d bytes, with %+v", len(s.Read("out/part-00000")), end.Map)
	}
	if !j.Told(job.Warning, "mapreduce.map.failures.maxpercent") {
		s.Error("no warning")
	}
}

func failureExplainsItself(s *Site) {
	s.WriteRows(1)
	s.Write("broken.sh", `printf 'no luck \377 with %s\n' "$my_password" >&2; exit 7`)
	j := s.Start(Properties{Mapper: "sh $DIR/broken.sh", "mapreduce.map.maxattempts": "1", "my.password": "swordfish"}, "")
	end := j.Wait(job.Failed)
	const line = "no luck \xff with <redacted>"
	f := end.Failure
	if f == nil || f.Exit != "exit status 7" || !slices.Contains(f.Stderr, line) || f.Host == "" || f.Input[0].Path.Base() != "00" {
		s.Errorf("the failure is %+v", f)
	}
	if end.FailedAttempt != (job.AttemptID{Job: end.ID}) || !j.Told(job.Stderr, line) || !j.Told(job.AttemptFailed, "") {
		s.Errorf("%v failed, with the events %+v", end.FailedAttempt, j.events)
	}
	s.Start(nil, "").Wait(job.Succeeded)
}

func showAndKill(s *Site) {
	s.WriteRows(2)
	s.Write("count.sh", `echo reporter:counter:Live,seen,5 >&2; exec "$@"`)
	j := s.Start(Properties{Reducer: "sh $DIR/count.sh " + s.Gated("cat")}, "")
	j.AwaitVisits(1)
	s.Await("progress and counters", func() bool {
		now := j.Now()
		return now.State == job.Running && now.Map.Fraction == 1 && now.Reduce.Running == 1 && now.Counters["Live"]["seen"] == 5
	})
	s.Must(j.Kill(s.Context()))
	j.Wait(job.Killed)
	pid, _ := strconv.Atoi(strings.Fields(s.Read("visits"))[1])
	if syscall.Kill(pid, 0) == nil || len(s.Files("scratch")) > 0 {
		s.Errorf("the reducer lives on, or files are left: %d", len(s.Files("scratch")))
	}
}

func badPaths(s *Site) {
	s.WriteRows(1)
	s.Write("taken/part-00000", "earlier")
	for message, properties := range map[string]Properties{
		"absent":         {jobflags.InputProperty: "file://$DIR/absent"},
		"already exists": {jobflags.OutputProperty: "file://$DIR/taken"},
	} {
		planned := s.Plan(properties)
		_, err := s.Submit(s.Context(), planned, engine.Streams{})
		if plan.ExitStatus(err) != 5 || !strings.Contains(err.Error(), message) {
			s.Errorf("got %v, want an error with %q and status 5", err, message)
		}
		s.CheckNotStaged(planned)
	}
	if s.Files("out") != nil || s.Read("taken/part-00000") != "earlier" {
		s.Error("a refused job touched an output")
	}
}

func leaveAndComeBack(s *Site) {
	rows := s.WriteRows(1)
	s.Write("chatty.sh", `echo hello >&2; exec "$@"`)
	j := s.Start(Properties{Mapper: "sh $DIR/chatty.sh " + s.Gated("cat"), "mapreduce.job.name": "it's $(mine)"}, "")
	j.Reattach()
	j.AwaitVisits(1)
	j.Reattach()
	if now := j.Now(); now.State != job.Running || now.Name != "it's $(mine)" {
		s.Errorf("came back to %+v", now)
	}
	s.OpenGate()
	j.Wait(job.Succeeded)

	j.Reattach()
	s.Must(j.Kill(s.Context()))
	end := j.Wait(job.Succeeded)
	if end.Counters[job.FrameworkGroup][job.MapInputRecords] != int64(len(rows)) || !j.Told(job.Stderr, "hello") {
		s.Errorf("the history has %v and %+v", end.Counters, j.events)
	}
	site := j.Plan.Site()
	if _, err := s.Attach(s.Context(), site, "job_1_0001"); !errors.Is(err, cluster.ErrUnknownJob) {
		s.Errorf("an unknown job gave %v", err)
	}
}
