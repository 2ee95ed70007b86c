package local_test

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

func TestSuite(t *testing.T) { enginetest.Run(t, enginetest.Target{}) }

func TestEveryFormatIsRead(t *testing.T) {
	enginetest.NewSite(t, enginetest.Target{}).ReadEveryFormat(fsystest.Local(t))
}

func TestSlotsBoundTheTasksAtOnce(t *testing.T) {
	s := enginetest.NewSite(t, enginetest.Target{})
	s.WriteRows(8)
	j := s.Start(enginetest.Properties{enginetest.Mapper: s.Gated("cat"), "mapreduce.local.map.tasks.maximum": "5"}, "")
	j.AwaitVisits(5)
	if running := j.Now().Map.Running; running != 5 {
		t.Errorf("%d maps run", running)
	}
	s.OpenGate()
	j.Wait(job.Succeeded)
}

// piped starts a map-only job between two pipes, and returns their far ends.
func piped(s *enginetest.Site, mapper string) (j engine.Handle, stdin, stdout *os.File) {
	in, stdin, err := os.Pipe()
	s.Must(err)
	stdout, out, err := os.Pipe()
	s.Must(err)
	for _, f := range []*os.File{in, stdin, stdout, out} {
		s.Cleanup(func() { f.Close() })
	}
	j, err = engine.Submit(s.Context(), s.Plan(enginetest.Properties{
		jobflags.InputProperty: "", jobflags.OutputProperty: "", enginetest.Reduces: "0", enginetest.Mapper: mapper,
		"fs.local.block.size": "1000",
	}), engine.Streams{Stdin: in, Stdout: out})
	s.Must(err)
	_, err = stdin.WriteString(strings.Repeat("a\tb\n", 1000))
	s.Must(err)
	_, err = io.ReadFull(stdout, make([]byte, 4))
	s.Must(err)
	return j, stdin, stdout
}

func TestKillDoesNotWaitForStalledStreams(t *testing.T) {
	s := enginetest.NewSite(t, enginetest.Target{})
	j, _, _ := piped(s, "yes")
	stuck := time.AfterFunc(time.Minute, func() { panic("the kill hangs") })
	defer stuck.Stop()
	s.Must(j.Kill(t.Context()))
	if end, _ := j.Status(t.Context()); end.State != job.Killed || len(s.Files("scratch")) > 0 {
		t.Errorf("ended as %v (%s), with %d files left", end.State, end.Error, len(s.Files("scratch")))
	}
}

func TestReaderThatGoesAwayIsNoTaskFailure(t *testing.T) {
	s := enginetest.NewSite(t, enginetest.Target{})
	j, _, stdout := piped(s, "yes")
	stdout.Close()
	s.Must(j.Watch(t.Context(), func(e job.Event) { t.Errorf("event %+v", e) }))
	if end, _ := j.Status(t.Context()); !end.StdoutClosed || end.Failure != nil {
		t.Errorf("ended as %v: %s", end.State, end.Error)
	}
}
