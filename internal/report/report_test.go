package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

const markup = `</style></title>"'><img src=x onerror=alert(1)><script>document.title="owned"</script>{{.ID}}`

func second(n float64) time.Time {
	return time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC).Add(time.Duration(n * float64(time.Second)))
}

// evenJob has tasks of one second and 10 MB each, two at a time on each host.
func evenJob(maps, reducers, hosts int) job.Status {
	s := job.Status{ID: "job_1_0001", Name: "even", User: "user", Engine: "local", State: job.Succeeded, Submitted: second(0), Started: second(0),
		Map: job.PhaseProgress{Tasks: maps}, Reduce: job.PhaseProgress{Tasks: reducers}}
	start := 0
	for kind, tasks := range []int{maps, reducers} {
		for i := range tasks {
			at := float64(start + i/(2*hosts))
			s.Finished = second(at + 1)
			s.Attempts = append(s.Attempts, job.Attempt{ID: job.AttemptID{Job: s.ID, Kind: job.TaskKind(kind), Task: i},
				Host: fmt.Sprint("node", i%hosts), Outcome: job.Succeeded, Started: second(at), Finished: s.Finished,
				Stats: job.Stats{CommandCPU: 600 * time.Millisecond, OwnCPU: 100 * time.Millisecond, InputBytes: 10e6, PeakMemory: int64(i)}})
		}
		start += (tasks + 2*hosts - 1) / (2 * hosts)
	}
	return s
}

// hostileJob has markup wherever a user or the data can put text.
func hostileJob() (*plan.Job, job.Status) {
	planned := &plan.Job{Mapper: plan.Step{Text: markup}, Combiner: &plan.Step{Text: markup}, Reducer: plan.Step{Text: markup}, Reduces: 2,
		Input: input.Config{Paths: []fsys.Path{fsys.Local("/" + markup)}}, Settings: []plan.Setting{{Name: markup, Value: markup, Origin: markup}}}
	s := evenJob(3, 2, 1)
	pieces := []job.FileRange{{Path: fsys.Local("/" + markup), Length: 5}}
	s.Name, s.User, s.Error, s.State = markup, markup, markup, job.Failed
	s.Failure = &job.Failure{Message: markup, Command: markup, Exit: "exit status 1", Host: markup, Stderr: []string{markup}, Hint: markup, Input: pieces}
	s.Counters.Add(markup, markup, 1)
	s.Attempts[0].Outcome, s.Attempts[0].Failure = job.Failed, s.Failure
	s.Attempts[1].Outcome, s.Attempts[1].Note, s.Attempts[1].Host = job.Killed, markup, markup
	s.Attempts[4].Stats.HeavyKeys = []job.HeavyKey{{Key: markup, Records: 3, Bytes: 9e6}, {Key: strings.Repeat("k", 300), Records: 1, Bytes: 5}}
	return planned, s
}

func written(t *testing.T, name string, planned *plan.Job, s job.Status, warnings ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := Write(path, planned, s, warnings); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestJSONSumsUpTheAttempts(t *testing.T) {
	s := evenJob(4, 2, 1)
	s.Attempts[0].Outcome = job.Killed
	s.Attempts[4].Stats.HeavyKeys = []job.HeavyKey{{Key: "a\tb\xff\u202e", Records: 2, Bytes: 20}}
	s.Attempts[5].Stats.HeavyKeys = []job.HeavyKey{{Key: "é", Records: 1, Bytes: 30}}
	s.Counters.Add(job.ShuffleGroup, job.Spills, 2)
	var r Report
	if err := json.Unmarshal([]byte(written(t, "job.json", nil, s)), &r); err != nil {
		t.Fatal(err)
	}
	for _, pair := range [][2]any{
		{r.Version, 1}, {r.Seconds, 3.0}, {r.Memory.PeakBytes, int64(3)}, {r.Spills.Count, int64(2)}, {len(r.Attempts), 6},
		{r.Map, Phase{Tasks: 4, End: 2, InputBytes: 30e6, CommandCPUSeconds: 2.4, OwnCPUSeconds: 0.4}},
		{r.Reduce, Phase{Tasks: 2, Start: 2, End: 3, InputBytes: 20e6, CommandCPUSeconds: 1.2, OwnCPUSeconds: 0.2}},
		{r.ReducerBytes, []int64{10e6, 10e6}},
		{r.HeavyKeys, []Key{{"é", 1, 1, 30}, {`a\tb\xff\u202e`, 0, 2, 20}}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %+v, want %+v", pair[0], pair[1])
		}
	}
}

func TestFindingsNameTheCause(t *testing.T) {
	for kind, change := range map[string]func(*job.Status){
		"":              func(*job.Status) {},
		"queued":        func(s *job.Status) { s.Engine, s.Submitted = "yarn", second(-5) },
		"lost-attempts": func(s *job.Status) { s.Attempts[0].Outcome = job.Failed },
		"skew":          func(s *job.Status) { s.Attempts[5].Stats.InputBytes = 90e6 },
		"straggler":     func(s *job.Status) { s.Attempts[0].Finished = second(4) },
		"small-tasks":   func(s *job.Status) { s.Map.Tasks = 500 },
		"spills":        func(s *job.Status) { s.Counters.Add(job.ShuffleGroup, job.SpillRawBytes, 1e9) },
		"no-combiner":   func(s *job.Status) { s.Counters.Add(job.FrameworkGroup, job.ReduceInputRecords, 1000) },
		"one-reducer": func(s *job.Status) {
			*s = evenJob(4, 1, 1)
			s.Attempts[4].Stats.CommandCPU = time.Second
		},
		"waiting": func(s *job.Status) {
			for i := range s.Attempts {
				s.Attempts[i].Stats.CommandCPU /= 4
				s.Attempts[i].Stats.OwnCPU /= 4
			}
		},
	} {
		s := evenJob(4, 2, 1)
		change(&s)
		var got []string
		for _, finding := range build(nil, s, nil).Findings {
			got = append(got, finding.Kind)
		}
		if want := strings.Fields(kind + " mapper-cpu"); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTextStaysTextAndSecretsStayOut(t *testing.T) {
	planned, s := hostileJob()
	if page := written(t, "job.html", planned, s, markup); strings.Contains(page, "<img") || !strings.Contains(page, "&lt;img") {
		t.Error("markup is not escaped")
	}
	planned.Secrets.Add("onerror=alert")
	for _, name := range []string{"job.html", "job.json"} {
		if text := written(t, name, planned, s, markup); strings.Contains(text, "onerror") {
			t.Errorf("%s shows a secret", name)
		}
	}
}

func TestAJobThatNeverStartedHasAReport(t *testing.T) {
	s := job.Status{ID: "job_1_0001", State: job.Killed, Error: "killed in the queue", Submitted: second(0), Finished: second(0), Reduce: job.PhaseProgress{Tasks: 3}}
	for _, name := range []string{"job.html", "job.json"} {
		if text := written(t, name, nil, s); !strings.Contains(text, s.Error) || strings.Contains(text, "NaN") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestAttemptsShareLanesAndAxesAreRound(t *testing.T) {
	line := build(nil, evenJob(40, 4, 2), nil).timeline()
	if len(line.Hosts) != 2 || len(line.Hosts[1].Lanes) != 2 || len(line.Hosts[1].Lanes[1]) != 11 {
		t.Errorf("lanes: %+v", line.Hosts)
	}
	for seconds, want := range map[float64]string{0.03: "5 ms", 1.5: "0.2 s", 11: "2 s", 3000: "10 min"} {
		if got := axis(seconds, 1)[1].Label; got != want {
			t.Errorf("%v s: the first tick is %s, want %s", seconds, got, want)
		}
	}
}

func TestCheckRefusesWhatCannotBeWritten(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(dir+"/folder.json", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"job.txt": ".html or .json", "absent/job.html": "no such file", "folder.json": "is a folder"} {
		if err := Check(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	if err := Check(dir + "/Job.HTML"); err != nil {
		t.Error(err)
	}
}
