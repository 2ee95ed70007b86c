package console

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gostream/gostream/stream"
)

func TestLogOfAFailedJob(t *testing.T) {
	var out strings.Builder
	log := NewLog(&out, Job{Output: "out", Replay: func(e *stream.TaskError) []Replay { return []Replay{{"Again:", "run " + e.Task}} }})
	failure := &stream.TaskError{
		Attempt: "attempt_1_0001_m_000003_0", Task: "map:3", Message: "mapper: exit status 1", Command: "python3 m.py",
		Exit: "exit status 1", Host: "n1", Input: []string{"a", "b", "c", "d", "e"}, Stderr: []string{"Traceback", "  boom"},
	}
	job := stream.Status{ID: "job_1_0001", Engine: "yarn", ClusterID: "application_1_0001"}
	log.Started(job)
	log.Event(stream.Event{Kind: stream.AttemptFailed, Attempt: failure.Attempt, Err: failure, Final: true})
	job.State, job.Err, job.Map.Fraction = stream.Failed, failure, 0.999
	job.Counters = map[string]map[string]int64{"g": {"b": 2, "a": 1}}
	log.Ended(job)

	got := regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} `).ReplaceAllString(out.String(), "T ")
	const want = `T INFO impl.YarnClientImpl: Submitted application application_1_0001
T INFO mapreduce.Job: Running job: job_1_0001
T INFO mapreduce.Job:  map 0% reduce 0%
T INFO mapreduce.Job: Job job_1_0001 failed with state FAILED due to: attempt_1_0001_m_000003_0: mapper: exit status 1
T INFO mapreduce.Job: Counters: 2
	g
		a=1
		b=2
T INFO mapreduce.Job: Task Id : attempt_1_0001_m_000003_0, Status : FAILED
task map:3 failed: mapper: exit status 1
  command  python3 m.py
  result   exit status 1
  host     n1
  input    a
           b
           c
           and 2 more files
  stderr   Traceback
             boom
Again:
  run map:3
T ERROR streaming.StreamJob: Job not successful!
Streaming Command Failed!
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestPaceFollowsTheRecentRate(t *testing.T) {
	var p pace
	start := time.Now()
	for _, step := range []struct {
		second, megabytes int64
		growing           bool
		want              string
	}{
		{0, 0, false, "waiting"},
		{5, 500, false, " 50%  500 MB of 1.0 GB  100 MB/s  5s left"},
		{15, 625, false, " 62%  625 MB of 1.0 GB  12 MB/s  30s left"},
		{25, 625, false, " 62%  625 MB of 1.0 GB  0 B/s"},
		{35, 1000, true, "1.0 GB so far  38 MB/s"},
		{36, 1000, false, "100%  1.0 GB in 2 tasks"},
	} {
		now := stream.Progress{Tasks: 2, Bytes: step.megabytes * 1e6, TotalBytes: 1e9, Fraction: float64(step.megabytes) / 1000, Growing: step.growing}
		if got := p.describe(now, start.Add(time.Duration(step.second)*time.Second)); got != step.want {
			t.Errorf("at %d s: got %q, want %q", step.second, got, step.want)
		}
	}
}

func FuzzPrintable(f *testing.F) {
	f.Add("caf\xe9 \x1b[2J\r\u009b\ufffd é\t\n")
	f.Fuzz(func(t *testing.T, text string) {
		got := Printable(text)
		if !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\u009b") || Printable(got) != got {
			t.Errorf("%q became %q", text, got)
		}
	})
}
