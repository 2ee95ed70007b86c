package commit_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/local"
	"github.com/gostream/gostream/internal/testkit/faulty"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

// noDiskWait leaves out the real syncs, which a sweep would repeat thousands of times.
type noDiskWait struct{ local.FS }

func (noDiskWait) Sync(context.Context, fsys.Path) error { return nil }

func TestAnyFailedOperationGivesRightOutputOrNone(t *testing.T) {
	for _, cluster := range []bool{false, true} {
		for n := 1; !t.Failed(); n++ {
			s := fsystest.Local(t)
			files, reached := faulty.FailNth(noDiskWait{}, n)
			err := runJob(t.Context(), files, config(s.Root, cluster))
			if err == nil {
				s.Expect(finished)
			} else if s.Expect(nil); !errors.Is(err, syscall.EIO) || !strings.Contains(err.Error(), s.Root.Path) {
				t.Errorf("failing operation %d gave %v", n, err)
			}
			if !reached() {
				s.Must(err)
				t.Logf("cluster=%v: %d operations", cluster, n-1)
				break
			}
		}
	}
}

const (
	killAtVariable    = "COMMIT_TEST_KILL_AT"
	rootVariable      = "COMMIT_TEST_ROOT"
	abortVariable     = "COMMIT_TEST_ABORT"
	overwriteVariable = "COMMIT_TEST_OVERWRITE"
)

// TestMain doubles as a job that sends itself SIGKILL before one of its file operations.
func TestMain(m *testing.M) {
	killAt, err := strconv.ParseInt(os.Getenv(killAtVariable), 10, 64)
	if err != nil {
		os.Exit(m.Run())
	}
	var count atomic.Int64
	files := faulty.FS{Inner: noDiskWait{}, Before: func(op string, p fsys.Path) error {
		if count.Add(1) == killAt {
			syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
		if os.Getenv(abortVariable) != "" && op == "sync" && p.Base() == "part-0" {
			return syscall.ENOSPC
		}
		return nil
	}}
	c := config(fsys.Local(os.Getenv(rootVariable)), false)
	c.Overwrite = os.Getenv(overwriteVariable) != ""
	runJob(context.Background(), files, c)
}

// runAndKill reports whether the job got as far as its nth operation. With abort, it fails late in its commit.
func runAndKill(t *testing.T, root fsys.Path, n int, abort bool) bool {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), fmt.Sprint(killAtVariable, "=", n), rootVariable+"="+root.Path, "GORACE=atexit_sleep_ms=0")
	if abort {
		cmd.Env = append(cmd.Env, abortVariable+"=1")
	}
	err := cmd.Run()
	if err != nil && !strings.Contains(err.Error(), "killed") {
		t.Fatal(err)
	}
	return err != nil
}

func TestAJobKilledAtAnyMomentCanRunAgain(t *testing.T) {
	stride := 1
	if testing.Short() {
		stride = 9
	}
	for _, abort := range []bool{false, true} {
		for n := 1; !t.Failed(); n += stride {
			s := fsystest.Local(t)
			if !runAndKill(t, s.Root, n, abort) {
				t.Logf("abort=%v: %d kills", abort, (n-1)/stride)
				break
			}
			if _, done := s.Tree()["out/_SUCCESS"]; !done {
				runAndKill(t, s.Root, 1+n%20, false) // killed again, perhaps while it reclaims
				s.Must(runJob(t.Context(), noDiskWait{}, config(s.Root, false)))
			}
			removeStaleMarkers(s)
			s.Expect(finished)
		}
	}
}

// removeStaleMarkers removes what a job leaves that is killed just after its output has become whole.
func removeStaleMarkers(s fsystest.Site) {
	for _, name := range []string{"out/_running", "out/_running.moving"} {
		s.Must(os.RemoveAll(s.Root.Join(name).Path))
	}
}

func TestOneOfManyJobsReclaimsADeadOnesFolder(t *testing.T) {
	s := fsystest.Local(t)
	for range 100 {
		s.Write("out/_running", deadSignature)
		s.Write("out/part-00007", "stale")
		s.Must(race(t, s, config(s.Root, false)).Abort(t.Context()))
		s.Expect(nil)
	}
}

func TestEverythingIsSyncedBeforeSuccess(t *testing.T) {
	for _, c := range []commit.Config{{Sync: true}, {Sync: true, Cluster: true}, {}} {
		s := fsystest.Local(t)
		c.Output, c.MarkSuccess, c.JobID = s.Root.Join("out"), true, jobID
		var mu sync.Mutex
		var log []string
		s.Must(runJob(t.Context(), faulty.FS{Inner: s, Before: func(op string, p fsys.Path) error {
			mu.Lock()
			defer mu.Unlock()
			if op == "sync" || p.Base() == "_SUCCESS" && op != "close" {
				log = append(log, p.Base())
			}
			return nil
		}}, c))
		success := slices.Index(log, "_SUCCESS")
		for _, name := range []string{"part-0", "part-1", "note", "sub", "key", "out", s.Root.Base()} {
			if slices.Contains(log[:success], name) != c.Sync {
				t.Errorf("with %+v, %s is misplaced in %q", c, name, log)
			}
		}
		if slices.Contains(log[success:], "out") != c.Sync {
			t.Errorf("with %+v, the end of %q is wrong", c, log)
		}
	}
}
