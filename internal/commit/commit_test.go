package commit_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

const jobID = "job_1_0001"

func config(root fsys.Path, cluster bool) commit.Config {
	return commit.Config{Output: root.Join("out"), Sync: true, MarkSuccess: true, Cluster: cluster, JobID: jobID}
}

// write runs an attempt that writes content to the file name and, if side is set, to that side file.
func write(ctx context.Context, files fsys.FS, c commit.Config, task, try int, name, side, content string) (commit.Manifest, error) {
	attempt, err := commit.NewAttempts(files, c).Open(ctx, job.AttemptID{Job: c.JobID, Task: task, Try: try}, task)
	if err != nil {
		return commit.Manifest{}, err
	}
	defer attempt.Abort()
	w, err := attempt.Create(name)
	if err != nil {
		return commit.Manifest{}, err
	}
	io.WriteString(w, content) // Finish must notice a failure
	if side != "" {
		dir, _ := mount.Config{}.Qualify(attempt.SideDir())
		if err := fsys.WriteFile(ctx, files, dir.Join(side), []byte(content)); err != nil {
			return commit.Manifest{}, err
		}
	}
	return attempt.Finish()
}

// start claims the output as an engine does.
func start(ctx context.Context, files fsys.FS, c commit.Config) (commit.Job, error) {
	if err := commit.Reclaim(ctx, files, c, nil, new(job.Log)); err != nil {
		return nil, err
	}
	return commit.Begin(ctx, files, c)
}

// finished is what runJob leaves.
var finished = map[string]string{"out/_SUCCESS": "", "out/part-0": "zero", "out/key/sub/part-1": "one", "out/note": "one"}

// runJob has two winners, an attempt that loses and one that is never heard of again.
func runJob(ctx context.Context, files fsys.FS, c commit.Config) error {
	j, err := start(ctx, files, c)
	if err != nil {
		return err
	}
	defer j.Abort(ctx)
	one, err1 := write(ctx, files, c, 1, 0, "key/sub/part-1", "note", "one")
	loser, err2 := write(ctx, files, c, 0, 0, "part-0", "loser", "loser")
	zero, err3 := write(ctx, files, c, 0, 1, "part-0", "note", "zero")
	_, err4 := write(ctx, files, c, 0, 2, "part-0", "lost", "lost")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	if err := errors.Join(j.Accept(ctx, 1, one), j.Discard(ctx, loser), j.Accept(ctx, 0, zero), j.Accept(ctx, 2, commit.Manifest{})); err != nil {
		return err
	}
	return j.Commit(ctx)
}

func expectError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

// suite checks what holds on every file system.
func suite(t *testing.T, newSite func(*testing.T) fsystest.Site) {
	for name, cluster := range map[string]bool{"OneProcess": false, "Cluster": true} {
		for point, check := range map[string]func(*testing.T, fsystest.Site, commit.Config){
			"OnlyWinnersAppear":       onlyWinnersAppear,
			"AbortLeavesNothing":      abortLeavesNothing,
			"OtherOutputIsRefused":    otherOutputIsRefused,
			"OneOfManyJobsRuns":       oneOfManyJobsRuns,
			"ARemovedFolderIsNotOurs": aRemovedFolderIsNotOurs,
			"OldOutputIsReplacedLast": oldOutputIsReplacedLast,
			"OnlyOutputIsOverwritten": onlyOutputIsOverwritten,
			"OneOfManyJobsOverwrites": oneOfManyJobsOverwrites,
		} {
			t.Run(name+"/"+point, func(t *testing.T) {
				s := newSite(t)
				check(t, s, config(s.Root, cluster))
			})
		}
	}
	t.Run("AFailedSwapLeavesTheOldOutput", func(t *testing.T) { aFailedSwapLeavesTheOldOutput(t, newSite) })
	t.Run("ANewCoordinatorTakesOver", func(t *testing.T) { aNewCoordinatorTakesOver(t, newSite(t)) })
}

func TestLocalDisk(t *testing.T) {
	suite(t, func(t *testing.T) fsystest.Site { return fsystest.Local(t) })
}

func onlyWinnersAppear(t *testing.T, s fsystest.Site, c commit.Config) {
	s.Must(runJob(t.Context(), s, c))
	expectError(t, runJob(t.Context(), s, c), commit.ErrExists)
	s.Expect(finished)
}

func abortLeavesNothing(t *testing.T, s fsystest.Site, c commit.Config) {
	ctx, cancel := context.WithCancel(t.Context())
	j, err := commit.Begin(ctx, s, c)
	s.Must(err)
	m, err := write(ctx, s, c, 0, 0, "part-0", "note", "zero")
	s.Must(errors.Join(err, j.Accept(ctx, 0, m)))
	if _, visible := s.Tree()["out/part-0"]; visible {
		t.Error("a part appeared before the commit")
	}
	cancel()
	expectError(t, j.Commit(ctx), context.Canceled)
	s.Must(j.Abort(ctx))
	if !s.Root.IsObjectStore() {
		_, err = write(t.Context(), s, c, 1, 0, "late/part-1", "", "late")
		expectError(t, err, os.ErrNotExist)
	}
	s.Expect(nil)
}

func otherOutputIsRefused(t *testing.T, s fsystest.Site, c commit.Config) {
	want := map[string]string{"empty/": "", "file": "1", "full/data": "2", "hadoops/_temporary/0/part": "3", "odd/_running.0": "4", "done/_running": "", "done/_SUCCESS": ""}
	for name, content := range want {
		if strings.HasSuffix(name, "/") {
			s.Must(s.Mkdir(t.Context(), s.Root.Join(name)))
		} else {
			s.Write(name, content)
		}
	}
	for name := range want {
		top, _, _ := strings.Cut(name, "/")
		c.Output = s.Root.Join(top)
		expectError(t, runJob(t.Context(), s, c), commit.ErrExists)
	}
	s.Expect(want)
}

func oneOfManyJobsRuns(t *testing.T, s fsystest.Site, c commit.Config) {
	rounds := 5
	if s.Root.IsObjectStore() { // where a contested write takes seconds
		rounds = 1
	}
	for range rounds {
		s.Must(race(t, s, c).Abort(t.Context()))
		s.Expect(nil)
	}
}

// race starts several jobs on one output at once and returns the only one that may run.
func race(t *testing.T, s fsystest.Site, c commit.Config) commit.Job {
	t.Helper()
	running := make(chan commit.Job, 6)
	var group sync.WaitGroup
	for range cap(running) {
		group.Go(func() {
			if j, err := start(t.Context(), s, c); err == nil {
				running <- j
			} else {
				expectError(t, err, commit.ErrExists)
			}
		})
	}
	if group.Wait(); len(running) != 1 {
		t.Fatalf("%d jobs run", len(running))
	}
	return <-running
}

func aRemovedFolderIsNotOurs(t *testing.T, s fsystest.Site, c commit.Config) {
	first, err := commit.Begin(t.Context(), s, c)
	s.Must(errors.Join(err, s.RemoveAll(t.Context(), c.Output)))
	c.JobID = "job_1_0002"
	second, err := commit.Begin(t.Context(), s, c)
	s.Must(err)
	expectError(t, first.Commit(t.Context()), commit.ErrNotOurs)
	s.Must(second.Commit(t.Context()))
	s.Expect(map[string]string{"out/_SUCCESS": ""})
}

func aNewCoordinatorTakesOver(t *testing.T, s fsystest.Site) {
	ctx, c, other := t.Context(), config(s.Root, true), config(s.Root, true)
	other.JobID = "job_1_0002"
	_, err := commit.Resume(ctx, s, c)
	expectError(t, err, commit.ErrNotOurs)
	_, err = commit.Begin(ctx, s, c)
	s.Must(err)
	first, err := commit.Resume(ctx, s, c)
	s.Must(err)
	old, err := write(ctx, s, c, 0, 0, "part-0", "old", "old")
	s.Must(errors.Join(err, first.Accept(ctx, 0, old)))
	s.Write("out/part-9", "from a commit that was cut short")

	expectError(t, runJob(ctx, s, config(s.Root, false)), commit.ErrExists)
	_, err = commit.Resume(ctx, s, other)
	expectError(t, err, commit.ErrNotOurs)
	second, err := commit.Resume(ctx, s, c)
	s.Must(err)
	fresh, err := write(ctx, s, c, 0, 0, "part-0", "", "new")
	s.Must(errors.Join(err, second.Accept(ctx, 0, fresh)))
	expectError(t, first.Commit(ctx), commit.ErrNotOurs)
	s.Must(second.Commit(ctx))
	_, err = commit.Resume(ctx, s, c)
	expectError(t, err, commit.ErrNotOurs)
	s.Expect(map[string]string{"out/_SUCCESS": "", "out/part-0": "new"})
}

func TestTasksCannotLeaveTheOutputOrForgeItsMarkers(t *testing.T) {
	s := fsystest.Local(t)
	c := config(s.Root, false)
	c.MarkSuccess = false
	j, err := commit.Begin(t.Context(), s, c)
	s.Must(err)
	for i, name := range []string{"../x", "a/../../x", "/x", "", ".", "_SUCCESS", "_temporary/x", "_running", "a/../_running.1/x"} {
		if _, err := write(t.Context(), s, c, i, 0, name, "", "x"); err == nil {
			t.Errorf("%q was written", name)
		}
	}
	if _, err := write(t.Context(), s, c, 0, 0, "part", "_SUCCESS", ""); err == nil {
		t.Error("_SUCCESS was written as a side file")
	}
	s.Must(j.Commit(t.Context()))
	s.Expect(map[string]string{"out/": ""})
}

func TestALinkAmongSideFilesIsMovedAsALink(t *testing.T) {
	s := fsystest.Local(t)
	c, mine := config(s.Root, false), s.Write("mine/file", "kept").Dir()
	j, err := commit.Begin(t.Context(), s, c)
	s.Must(err)
	attempt, err := commit.NewAttempts(s, c).Open(t.Context(), job.AttemptID{Job: jobID}, -1)
	s.Must(err)
	side := strings.TrimPrefix(attempt.SideDir(), "file:")
	s.Must(os.Mkdir(side, 0o777)) // A task with no part file is given none.
	s.Must(os.Symlink(mine.Path, side+"/link"))
	m, err := attempt.Finish()
	s.Must(errors.Join(err, j.Accept(t.Context(), -1, m), j.Commit(t.Context())))
	s.Expect(map[string]string{"mine/file": "kept", "out/link/file": "kept", "out/_SUCCESS": ""})
}
