package stream_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/stream"
)

func TestMain(m *testing.M) {
	state, err := os.MkdirTemp("", "state")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(state)
	os.Setenv("XDG_STATE_HOME", state)
	os.Unsetenv("HADOOP_CONF_DIR")
	m.Run()
}

func submit(t *testing.T, job stream.Job) *stream.Handle {
	t.Helper()
	if job.Stdin == nil {
		job.Stdin = strings.NewReader("row\n")
	}
	handle, err := stream.Submit(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		handle.Kill(context.Background())
		handle.Close()
	})
	return handle
}

func TestJobsRunAtOnceFromOneConfiguration(t *testing.T) {
	conf := genericopts.New()
	var jobs sync.WaitGroup
	for n := range 6 {
		var out strings.Builder
		handle := submit(t, stream.Job{Conf: conf, Mapper: "printenv N", Env: []string{fmt.Sprint("N=", n)}, Stdout: &out})
		jobs.Go(func() {
			if _, err := handle.Wait(t.Context()); err != nil || out.String() != fmt.Sprint(n, "\t\n") {
				t.Errorf("job %d printed %q, %v", n, out.String(), err)
			}
		})
	}
	jobs.Wait()
	if names := conf.Names(); len(names) != len(genericopts.New().Names()) {
		t.Errorf("Submit changed the Configuration: %v", names)
	}
}

func TestAnAttachedHandleKillsOnlyItsJob(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	victim := submit(t, stream.Job{Name: "victim", Mapper: "sleep 600", Output: out})
	bystander := submit(t, stream.Job{Mapper: "sleep 600", Stdout: io.Discard})

	attached, err := stream.Attach(t.Context(), nil, victim.ID())
	if err != nil {
		t.Fatal(err)
	}
	defer attached.Close()
	if err := attached.Kill(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("Kill returned before the output was removed")
	}
	for _, handle := range []*stream.Handle{victim, attached} {
		if s, err := handle.Wait(t.Context()); !errors.Is(err, stream.ErrKilled) || s.State != stream.Killed || s.Name != "victim" {
			t.Errorf("got %+v, %v; want the job killed", s, err)
		}
	}
	listed, err := stream.List(t.Context(), nil)
	if err != nil || !slices.ContainsFunc(listed, func(s stream.Status) bool { return s.ID == bystander.ID() && s.State == stream.Running }) {
		t.Errorf("List gave %+v, %v; want %s running", listed, err, bystander.ID())
	}
}

func TestAJobOutlivesAnAbandonedWait(t *testing.T) {
	handle := submit(t, stream.Job{Mapper: "sleep 600", Stdout: io.Discard})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := handle.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Wait gave %v", err)
	}
	if s, err := handle.Status(t.Context()); err != nil || s.State != stream.Running {
		t.Errorf("got %v, %v; want the job running", s.State, err)
	}
}

func TestAFailedTaskIsDescribedToSubmitterAndAttacher(t *testing.T) {
	handle := submit(t, stream.Job{Reducer: `sh -c 'echo no luck >&2; exit 7'`, Stdout: io.Discard})
	attached, err := stream.Attach(t.Context(), nil, handle.ID())
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range []*stream.Handle{handle, attached} {
		var kinds []stream.EventKind
		_, err := h.Watch(t.Context(), func(e stream.Event) { kinds = append(kinds, e.Kind) })
		failure, ok := errors.AsType[*stream.TaskError](err)
		if !ok || failure.Task != "reduce:0" || failure.Exit != "exit status 7" || !slices.Equal(failure.Stderr, []string{"no luck"}) {
			t.Errorf("got %#v", err)
		}
		if want := []stream.EventKind{stream.Stderr, stream.AttemptFailed}; !slices.Equal(kinds, want) {
			t.Errorf("events: got %v, want %v", kinds, want)
		}
	}
}

func TestAJobNeedsInputAndOutput(t *testing.T) {
	for want, job := range map[string]stream.Job{"no input": {Stdout: io.Discard}, "no output": {Stdin: strings.NewReader("")}} {
		if _, err := stream.Submit(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAttachRefusesUnknownIDs(t *testing.T) {
	for _, id := range []string{"job_1_0001", "application_1_0001", "../job_1_0001", ""} {
		if _, err := stream.Attach(t.Context(), nil, id); !errors.Is(err, stream.ErrUnknownJob) {
			t.Errorf("%q: got %v", id, err)
		}
	}
}

func TestCachedMapsRunAgainOnlyWhenADependencyChanges(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run := func() string {
		var out strings.Builder
		handle := submit(t, stream.Job{Input: []string{"in"}, Mapper: "sh map.sh", Cache: "kept", Depends: []string{"model"}, Stdout: &out})
		if _, err := handle.Wait(t.Context()); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	write("in", "row\n")
	write("model", "first")
	write("map.sh", "echo $$\n") // a new process prints another id
	first := run()
	if second := run(); second != first {
		t.Errorf("the map ran again: %q, then %q", first, second)
	}
	write("model", "second")
	if third := run(); third == first {
		t.Errorf("the map was reused after a change: %q", third)
	}
}
