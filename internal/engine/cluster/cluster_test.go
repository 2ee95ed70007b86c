package cluster_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/testkit/enginetest"
)

type properties = enginetest.Properties

func newSite(t *testing.T) (*enginetest.Site, *fakeCluster) {
	t.Parallel()
	c := newFakeCluster()
	return enginetest.NewSite(t, c.target(t)), c
}

func TestSuite(t *testing.T) {
	t.Parallel()
	enginetest.Run(t, newFakeCluster().target(t))
}

func checkOutput(s *enginetest.Site, end job.Status, rows []string) {
	s.Helper()
	out, records := s.Files("out"), end.Counters[job.FrameworkGroup][job.MapInputRecords]
	if len(out) != 2 || out["part-00000"] != enginetest.Sorted(rows) || records != int64(len(rows)) {
		s.Errorf("%d files, a part of %d bytes, %d input records", len(out), len(out["part-00000"]), records)
	}
}

func TestPreemptedWorkerCostsNoAttempt(t *testing.T) {
	s, c := newSite(t)
	rows := s.WriteRows(2)
	j := s.Start(properties{enginetest.Mapper: s.Gated("cat"), "mapreduce.map.maxattempts": "1"}, "")
	j.AwaitVisits(2)
	c.with(j.ID(), func(fake *fakeJob) { fake.allocation.Stop("a1") })
	j.AwaitVisits(3)
	s.OpenGate()
	checkOutput(s, j.Wait(job.Succeeded), rows)
}

func TestSecondCoordinatorKeepsFinishedMaps(t *testing.T) {
	for _, reducers := range []int{0, 1} {
		t.Run(fmt.Sprint(reducers, " reducers"), func(t *testing.T) {
			s, c := newSite(t)
			s.CheckRestartKeepsMaps(reducers, func(j *enginetest.Job) { c.with(j.ID(), func(fake *fakeJob) { fake.terminate() }) })
		})
	}
}

func TestCoordinatorThatDiesAfterTheCommitHasSucceeded(t *testing.T) {
	s, c := newSite(t)
	rows := s.WriteRows(1)
	j := s.Start(properties{enginetest.Mapper: s.Gated("cat")}, "")
	j.AwaitVisits(1)
	s.Must(j.Close())
	c.with(j.ID(), func(fake *fakeJob) {
		fake.finish = func() error {
			return errors.Join(errors.New("died"), os.Remove(filepath.Join(s.Dir, "home/history", j.ID())))
		}
	})
	s.OpenGate()
	s.Await("the second coordinator", func() bool {
		report, _ := c.Report(t.Context(), j.ID())
		return report.State.Ended()
	})
	j.Reattach()
	checkOutput(s, j.Wait(job.Succeeded), rows)
	if visits := strings.Count(s.Read("visits"), "\n"); visits != 1 {
		t.Errorf("the map ran %d times", visits)
	}
}

func TestClientCleansUpAfterTheLastCoordinator(t *testing.T) {
	s, c := newSite(t)
	s.WriteRows(1)
	j := s.Start(properties{enginetest.Mapper: s.Gated("cat")}, "")
	for visits := 1; visits <= 2; visits++ {
		j.AwaitVisits(visits)
		c.with(j.ID(), func(fake *fakeJob) { fake.terminate() })
	}
	if end := j.Wait(job.Failed); !strings.Contains(end.Error, "coordinator") {
		t.Errorf("failed with %q", end.Error)
	}
}

func TestWaitingJobShowsWhyAndCanBeKilled(t *testing.T) {
	s, c := newSite(t)
	c.held = true
	s.WriteRows(1)
	j := s.Start(properties{"gostream.staging.dir": "$DIR/data", "tmpfiles": "$DIR/in"}, "")
	if now := j.Now(); now.State != job.Prep || now.Waiting != "the queue is full" || len(s.Files("data/"+j.ID()+"/shipped")) != 1 {
		t.Errorf("waits as %+v, with %d files of data", now, len(s.Files("data")))
	}
	for _, dir := range []string{"home/.staging/" + j.ID(), "home/history", "data/" + j.ID()} {
		if info, err := os.Stat(filepath.Join(s.Dir, dir)); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is not private: %v", dir, err)
		}
	}
	s.Must(j.Kill(t.Context()))
	j.Wait(job.Killed)
	j.Reattach()
	if j.Wait(job.Killed); len(s.Files("data")) != 0 {
		t.Error("staged data is left")
	}
}

func TestSubmissionCleansUpAfterAJobThatNobodyWatched(t *testing.T) {
	s, c := newSite(t)
	c.held = true
	s.WriteRows(1)
	waiting := s.Start(properties{"mapreduce.output.fileoutputformat.outputdir": "$DIR/other"}, "")
	killed := s.Start(nil, "")
	s.Must(killed.Close())
	s.Must(c.Kill(t.Context(), killed.ID()))

	c.held = false
	s.Start(nil, "").Wait(job.Succeeded)
	s.CheckNotStaged(killed.Plan)
	if s.Files("home/.staging/"+waiting.ID()) == nil || s.Files("other") == nil {
		t.Error("a job that still waits lost its files")
	}
}

func TestJobFailsIfNoWorkerCanStart(t *testing.T) {
	s, _ := newSite(t)
	s.WriteRows(1)
	s.Write("tools.zip", "not a zip file")
	if end := s.Start(properties{"tmparchives": "$DIR/tools.zip"}, "").Wait(job.Failed); !strings.Contains(end.Error, "tools.zip") {
		t.Errorf("failed with %q", end.Error)
	}
}

// muted drops what is written once it is set, as a broken network does.
type muted struct {
	io.Writer
	mute *atomic.Bool
}

func (m muted) Write(p []byte) (int, error) {
	if m.mute.Load() {
		return len(p), nil
	}
	return m.Writer.Write(p)
}

func TestSilentWorkerIsReplaced(t *testing.T) {
	s, c := newSite(t)
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	defer relay.Close()
	var mute atomic.Bool
	c.route = func(id, address string) string {
		if id != "a1" {
			return address
		}
		go func() {
			near, _ := relay.Accept()
			far, _ := net.DialTimeout("tcp", address, time.Minute)
			go io.Copy(muted{near, &mute}, far)
			io.Copy(muted{far, &mute}, near)
			<-t.Context().Done()
			near.Close()
			far.Close()
		}()
		return relay.Addr().String()
	}
	rows := s.WriteRows(1)
	j := s.Start(properties{enginetest.Mapper: s.Gated("cat"), "gostream.cluster.heartbeat.timeout.ms": "3000"}, "")
	j.AwaitVisits(1)
	mute.Store(true)
	j.AwaitVisits(2)
	s.OpenGate()
	checkOutput(s, j.Wait(job.Succeeded), rows)
	if !j.Told(job.Notice, "Lost a worker on a") {
		t.Error("the loss was not told")
	}
}

func TestFloodOfStandardErrorIsCutShort(t *testing.T) {
	s, _ := newSite(t)
	s.WriteRows(1)
	j := s.Start(properties{enginetest.Mapper: "sh -c 'seq 20000 >&2'"}, "")
	j.Wait(job.Succeeded)
	if !j.Told(job.Stderr, "10000") || j.Told(job.Stderr, "10001") || !j.Told(job.Warning, "not passed on") {
		t.Error("the lines did not stop at 10000 with a warning")
	}
}

func TestBadSettingsNameTheirProperty(t *testing.T) {
	s, _ := newSite(t)
	s.WriteRows(1)
	s.Write("for-macos", "\xcf\xfa\xed\xfe")
	for _, setting := range [][2]string{
		{"gostream.cluster.binary", "$DIR/for-macos"},
		{"gostream.cluster.binary", "$DIR/absent"},
		{"gostream.staging.dir", "$DIR/for-macos/dir"},
	} {
		_, err := s.Submit(t.Context(), s.Plan(properties{setting[0]: setting[1]}), engine.Streams{})
		if err == nil || !strings.Contains(err.Error(), setting[0]) || s.Files("out") != nil {
			t.Errorf("%v gave %v", setting, err)
		}
		if left, _ := os.ReadDir(s.Dir + "/home/.staging"); len(left) > 0 {
			t.Errorf("%v left %v", setting, left)
		}
	}
}

func TestJobsShareABinaryUntilNoneHasUsedItForAWeek(t *testing.T) {
	s, c := newSite(t)
	c.held = true
	s.WriteRows(1)
	submitted := 0
	submit := func(build string) *enginetest.Job {
		submitted++
		s.Write("build", "\x7fELF"+build)
		return s.Start(properties{
			"gostream.cluster.binary": "$DIR/build", "mapreduce.output.fileoutputformat.outputdir": fmt.Sprint("$DIR/out", submitted),
		}, "")
	}
	wantBuilds := func(want ...string) {
		t.Helper()
		var got []string
		for _, content := range s.Files("home/binaries") {
			got = append(got, strings.TrimPrefix(content, "\x7fELF"))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("the builds are %q, want %q", got, want)
		}
	}
	submit("in use")
	for range 2 {
		s.Must(submit("old").Kill(t.Context()))
	}
	wantBuilds("in use", "old")

	longAgo := time.Now().AddDate(0, 0, -8)
	for name := range s.Files("home/binaries") {
		s.Must(os.Chtimes(filepath.Join(s.Dir, "home/binaries", filepath.Dir(name)), longAgo, longAgo))
	}
	submit("new")
	wantBuilds("in use", "new")
}

func TestSubmissionTidiesOnlyOurOwnOldFiles(t *testing.T) {
	s, _ := newSite(t)
	s.WriteRows(1)
	kept := map[string]bool{
		"history/job_1_0001": false, ".staging/job_1_0002/stdin": false,
		"history/diary": true, "binaries/tools/saw": true, ".staging/draft/text": true,
	}
	longAgo := time.Now().AddDate(-1, 0, 0)
	for name := range kept {
		s.Write("home/"+name, "old")
		path := filepath.Join(s.Dir, "home", name)
		s.Must(errors.Join(os.Chtimes(path, longAgo, longAgo), os.Chtimes(filepath.Dir(path), longAgo, longAgo)))
	}
	s.Start(nil, "").Wait(job.Succeeded)
	for name, want := range kept {
		if got := s.Read("home/"+name) != ""; got != want {
			t.Errorf("%s: kept is %v", name, got)
		}
	}
}
