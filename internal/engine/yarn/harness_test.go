//go:build cluster

package yarn_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// program is the gostream binary under test.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "gostream-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	if program, err = enginetest.BuildProgram(dir); err != nil {
		panic(err)
	}
	m.Run()
}

// A site is one test's view of a cluster, with a local folder and one on HDFS.
// The nodes are on this machine, so tasks reach the local folder too, as $SITE.
type site struct {
	*testing.T
	env         clustertest.Env
	properties  map[string]string
	local, hdfs string
}

func newSite(t *testing.T, kind string) *site {
	env := clustertest.Load(t, kind)
	s := &site{T: t, env: env, properties: env.Properties(t), local: t.TempDir()}
	s.hdfs = "/tmp/site-" + rand.Text()
	s.run("fs", "-mkdir", "-p", s.hdfs)
	t.Cleanup(func() { s.run("fs", "-rm", "-r", s.hdfs) })
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, content string) {
	s.Helper()
	path := filepath.Join(s.local, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, []byte(content), 0o755))
}

func (s *site) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.local, name))
	return string(content)
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.local, append(s.env.Environ(), "XDG_STATE_HOME="+filepath.Join(s.local, "state"))
	return cmd
}

// run runs a gostream command that must succeed, and returns its standard output.
func (s *site) run(args ...string) string {
	s.Helper()
	var log strings.Builder
	cmd := s.command(args...)
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		s.Fatalf("gostream %q: %v\n%s", args, err, &log)
	}
	return string(output)
}

func (s *site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("still waiting for %s\n%s", what, s.read("log"))
		}
	}
}

// A job is a running gostream command that reads the site's "in" and writes its "out", both on HDFS.
type job struct {
	*site
	cmd   *exec.Cmd
	ended chan struct{}
}

func (s *site) start(args ...string) *job {
	s.Helper()
	log, err := os.Create(filepath.Join(s.local, "log"))
	s.must(err)
	defer log.Close()
	j := &job{s, s.command(append(args, "-input", s.hdfs+"/in", "-output", s.hdfs+"/out", "-cmdenv", "SITE="+s.local)...), make(chan struct{})}
	j.cmd.Stdout, j.cmd.Stderr = log, log
	s.must(j.cmd.Start())
	go func() { j.cmd.Wait(); close(j.ended) }()
	s.Cleanup(func() { j.cmd.Process.Signal(os.Interrupt); <-j.ended })
	return j
}

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

// wait checks the command's outcome, and that its log holds each of the phrases.
func (j *job) wait(success bool, phrases ...string) {
	j.Helper()
	j.await("the job's end", j.hasEnded)
	log := j.read("log")
	if j.cmd.ProcessState.Success() != success {
		j.Fatalf("%v\n%s", j.cmd.ProcessState, log)
	}
	for _, phrase := range phrases {
		if !strings.Contains(log, phrase) {
			j.Errorf("the log lacks %q:\n%s", phrase, log)
		}
	}
}

func (j *job) id() string {
	j.Helper()
	id := regexp.MustCompile(`job_\d+_\d+`).FindString(j.read("log"))
	if id == "" {
		j.Fatalf("no job id in the log:\n%s", j.read("log"))
	}
	return id
}

func (j *job) applicationID() string { return "application" + strings.TrimPrefix(j.id(), "job") }

func (j *job) application() clustertest.Application {
	j.Helper()
	return j.env.Application(j, j.applicationID())
}

// awaitEnd checks how YARN says that the job ended, and that it has left nothing behind.
func (j *job) awaitEnd(finalStatus string) {
	j.Helper()
	j.await("YARN's final status", func() bool { return j.application().FinalStatus != "UNDEFINED" })
	if got := j.application().FinalStatus; got != finalStatus {
		j.Errorf("YARN says %s, want %s", got, finalStatus)
	}
	if staged := j.run("fs", "-ls", "/tmp/hadoop-yarn/staging/*/.gostream/.staging"); strings.Contains(staged, j.id()) {
		j.Errorf("the staging folder is left:\n%s", staged)
	}
	if finalStatus != "SUCCEEDED" && j.command("fs", "-test", "-e", j.hdfs+"/out").Run() == nil {
		j.Error("the output folder is left")
	}
}

// gateScript notes where a task runs, holds it if the site has a file hold-m (maps)
// or hold-r (reducers) until that is removed, and then runs its arguments.
const gateScript = `#!/bin/sh
kind=$1; shift
echo "$kind $CONTAINER_ID $NM_HOST" >>"$SITE/visits"
while [ -e "$SITE/hold-$kind" ]; do sleep 0.2; done
exec "$@"
`

type visit struct{ container, host string }

func (s *site) hold(kind string)    { s.write("hold-"+kind, "") }
func (s *site) release(kind string) { s.must(os.Remove(filepath.Join(s.local, "hold-"+kind))) }

// visits returns where the attempts of a kind have run, in order.
func (s *site) visits(kind string) (visits []visit) {
	for line := range strings.Lines(s.read("visits")) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == kind {
			visits = append(visits, visit{words[1], words[2]})
		}
	}
	return visits
}

func (j *job) awaitVisits(kind string, n int) []visit {
	j.Helper()
	j.await(fmt.Sprintf("%d attempts of kind %s", n, kind), func() bool { return len(j.visits(kind)) >= n || j.hasEnded() })
	if len(j.visits(kind)) < n {
		j.Fatalf("the job ended early:\n%s", j.read("log"))
	}
	return j.visits(kind)
}

func distinct(visits []visit, of func(visit) string) []string {
	var values []string
	for _, v := range visits {
		values = append(values, of(v))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func hostOf(v visit) string      { return v.host }
func containerOf(v visit) string { return v.container }
