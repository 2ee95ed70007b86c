// Package enginetest holds the one test suite that every engine must pass, and the means to write more.
// The nodes must share this machine's temporary folder.
package enginetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/plan/jobflags"
)

// patience bounds every wait. It is long because clusters share the test machine's cores.
const patience = 3 * time.Minute

// Properties are a job's settings. "$DIR" in a value stands for the Site's folder.
type Properties map[string]string

// Short names of common properties.
const (
	Mapper  = "stream.map.streamprocessor"
	Reducer = "stream.reduce.streamprocessor"
	Reduces = "mapreduce.job.reduces"
)

// Target is an engine under test. The zero value is the local one.
type Target struct {
	Properties Properties
	Staging    string // the folder that holds a folder for each running job; "$DIR" is allowed

	// If nil, these are package engine's.
	Submit func(context.Context, *plan.Job, engine.Streams) (engine.Handle, error)
	Attach func(context.Context, plan.Site, string) (engine.Handle, error)
}

// Site is one test's folder. Jobs read "in" and write "out" there, and tasks know it as $DIR.
type Site struct {
	*testing.T
	Target
	Dir string
}

// NewSite returns an empty site.
func NewSite(t *testing.T, target Target) *Site {
	if target.Submit == nil {
		target.Submit, target.Attach = engine.Submit, engine.Attach
	}
	return &Site{T: t, Target: target, Dir: t.TempDir()}
}

// Must ends the test if err is not nil.
func (s *Site) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Write makes a file of the site.
func (s *Site) Write(name, content string) {
	s.Helper()
	path := filepath.Join(s.Dir, name)
	s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.Must(os.WriteFile(path, []byte(content), 0o755))
}

// Read returns a file of the site, or "" if there is none.
func (s *Site) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.Dir, name))
	return string(content)
}

// Files returns the content of each file below a folder of the site, and nil if the folder does not exist.
func (s *Site) Files(dir string) map[string]string {
	s.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(filepath.Join(s.Dir, dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = s.Read(filepath.Join(dir, name))
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s.Must(err)
	return files
}

// Await polls until done is true.
func (s *Site) Await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("still waiting for %s", what)
		}
	}
}

// Plan builds a job from the target's properties and these. An empty value takes a property away.
func (s *Site) Plan(properties Properties) *plan.Job {
	s.Helper()
	all := Properties{
		jobflags.InputProperty: "file://$DIR/in", jobflags.OutputProperty: "file://$DIR/out",
		jobflags.CmdEnvPrefix + "DIR": "$DIR", "mapreduce.cluster.local.dir": "$DIR/scratch",
		Mapper: "cat", "mapreduce.job.maps": "1",
	}
	maps.Copy(all, s.Properties)
	maps.Copy(all, properties)
	conf := genericopts.New()
	for name, value := range all {
		if value != "" {
			conf.Set(name, strings.ReplaceAll(value, "$DIR", s.Dir))
		}
	}
	planned, err := plan.Build(s.Context(), conf)
	s.Must(err)
	return planned
}

// Job is a job under test.
type Job struct {
	*Site
	engine.Handle
	Plan   *plan.Job
	Stdout bytes.Buffer // valid after Wait

	watched chan error
	mu      sync.Mutex
	events  []job.Event
}

// Start submits a job, which is killed at the end of the test.
func (s *Site) Start(properties Properties, stdin string) *Job {
	s.Helper()
	return s.start(s.Plan(properties), stdin)
}

func (s *Site) start(planned *plan.Job, stdin string) *Job {
	s.Helper()
	j := &Job{Site: s, Plan: planned}
	var err error
	j.Handle, err = s.Submit(s.Context(), j.Plan, engine.Streams{Stdin: strings.NewReader(stdin), Stdout: &j.Stdout})
	s.Must(err)
	j.watch()
	return j
}

// Reattach closes the job's handle and gets another from only what a job record keeps.
func (j *Job) Reattach() {
	j.Helper()
	j.Must(j.Close())
	conf := genericopts.New()
	for name, value := range j.Plan.Locator() {
		conf.Set(name, value)
	}
	site, err := plan.SiteOf(conf)
	j.Must(err)
	handle, err := j.Attach(j.Context(), site, j.Plan.ID)
	j.Must(err)
	<-j.watched
	j.Handle, j.events = handle, nil
	j.watch()
}

func (j *Job) watch() {
	handle, watched := j.Handle, make(chan error, 1)
	j.watched = watched
	go func() {
		defer close(watched)
		watched <- handle.Watch(context.Background(), func(e job.Event) {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.events = append(j.events, e)
		})
	}()
	j.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		handle.Kill(ctx)
		handle.Close()
	})
}

// Now returns the job's status.
func (j *Job) Now() job.Status {
	j.Helper()
	status, err := j.Status(j.Context())
	j.Must(err)
	return status
}

// Told reports whether an event of a kind has held text.
func (j *Job) Told(kind job.EventKind, text string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.ContainsFunc(j.events, func(e job.Event) bool { return e.Kind == kind && strings.Contains(e.Text, text) })
}

// Wait checks that the job ends in a state, and leaves nothing behind but a success's output.
func (j *Job) Wait(want job.State) job.Status {
	j.Helper()
	select {
	case err := <-j.watched:
		j.Must(err)
	case <-time.After(patience):
		j.Fatalf("the job has not ended: %+v", j.Now())
	}
	status := j.Now()
	if status.State != want {
		j.Fatalf("the job is %v, want %v: %s\n%+v\n%+v", status.State, want, status.Error, status.Failure, j.events)
	}
	if want != job.Succeeded && j.Files("out") != nil {
		j.Errorf("the output is left: %v", j.Files("out"))
	}
	j.CheckNotStaged(j.Plan)
	return status
}

// CheckNotStaged verifies that a job has no staging folder.
func (s *Site) CheckNotStaged(planned *plan.Job) {
	s.Helper()
	if s.Staging == "" {
		return
	}
	files := mount.New(planned.Files)
	defer files.Close()
	dir, err := files.Qualify(strings.ReplaceAll(s.Staging, "$DIR", s.Dir))
	s.Must(err)
	if left, err := fsys.Exists(s.Context(), files, dir.Join(planned.ID)); left || err != nil {
		s.Errorf("%s is left in %s (%v)", planned.ID, dir, err)
	}
}

// Gated returns a command that notes its attempt and process in the site's file "visits",
// waits while the site has a file "gate", and then runs command. It closes the gate.
func (s *Site) Gated(command string) string {
	s.Write("gate", "")
	s.Write("gated.sh", `echo "$mapreduce_task_attempt_id $$ $SLURMD_NODENAME" >>"$DIR/visits"
while [ -e "$DIR/gate" ]; do sleep 0.05; done
exec "$@"`)
	return "sh $DIR/gated.sh " + command
}

// OpenGate lets the gated commands go on.
func (s *Site) OpenGate() { s.Must(os.Remove(filepath.Join(s.Dir, "gate"))) }

// AwaitVisits waits until n gated commands have started.
func (j *Job) AwaitVisits(n int) {
	j.Helper()
	j.Await("tasks to start", func() bool {
		if status := j.Now(); status.State.Ended() {
			j.Fatalf("the job ended early as %v: %s", status.State, status.Error)
		}
		return strings.Count(j.Read("visits"), "\n") >= n
	})
}

// BuildProgram returns the path of a gostream command for a cluster's nodes. That is $GOSTREAM_TEST_BINARY,
// by which many packages share one build, or else one that it builds in dir.
func BuildProgram(dir string) (string, error) {
	if program := os.Getenv("GOSTREAM_TEST_BINARY"); program != "" {
		return program, nil
	}
	program := filepath.Join(dir, "gostream")
	build := exec.Command("go", "build", "-o", program, "github.com/gostream/gostream/cmd/gostream")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return program, nil
}
