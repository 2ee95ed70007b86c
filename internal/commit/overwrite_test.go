package commit_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/testkit/faulty"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

var oldOutput = map[string]string{
	"out/_SUCCESS": "", "out/part-00000": "old", "out/day/part-r-00001.gz": "older",
	"out/part-00002-0b7c1f2e-3d4a-4e5f-8a9b-0c1d2e3f4a5b-c000.csv": "Spark's",
}

func writeAll(s fsystest.Site, files map[string]string) {
	for name, content := range files {
		s.Write(name, content)
	}
}

// below returns the files of s whose names start with prefix, markers aside.
func below(s fsystest.Site, prefix string) map[string]string {
	files := s.Tree()
	maps.DeleteFunc(files, func(name, _ string) bool {
		return !strings.HasPrefix(name, prefix) || strings.Contains(name, "_running")
	})
	return files
}

func oldOutputIsReplacedLast(t *testing.T, s fsystest.Site, c commit.Config) {
	ctx := t.Context()
	c.Overwrite = true
	writeAll(s, oldOutput)
	for _, succeeds := range []bool{false, true} {
		j, err := start(ctx, s, c)
		s.Must(err)
		if c.Cluster {
			j, err = commit.Resume(ctx, s, c)
			s.Must(err)
		}
		m, err := write(ctx, s, c, 0, 0, "part-00000", "", "new")
		s.Must(errors.Join(err, j.Accept(ctx, 0, m)))
		if got := below(s, "out/"); !maps.Equal(got, oldOutput) {
			t.Errorf("while the job runs, the output is %q", got)
		}
		if succeeds {
			s.Must(j.Commit(ctx))
			s.Expect(map[string]string{"out/_SUCCESS": "", "out/part-00000": "new"})
		} else {
			s.Must(j.Abort(ctx))
			s.Expect(oldOutput)
		}
	}
	s.Must(s.RemoveAll(ctx, c.Output))
	s.Must(runJob(ctx, s, c))
	s.Expect(finished)
}

func onlyOutputIsOverwritten(t *testing.T, s fsystest.Site, c commit.Config) {
	c.Overwrite = true
	want := map[string]string{
		"file": "1", "papers/draft": "2", "pieces/part-00000": "3", "flagged/_running": "", "flagged/part-00000": "4",
		"added/_SUCCESS": "", "added/part-00000": "5", "added/sub/notes": "6",
		"copied/_SUCCESS": "", "copied/part-00000": "7", "copied/part-00000.bak": "8",
	}
	writeAll(s, want)
	for _, name := range []string{"file", "papers", "pieces", "flagged", "added", "copied"} {
		c.Output = s.Root.Join(name)
		expectError(t, commit.Check(t.Context(), s, c, nil), commit.ErrExists)
		expectError(t, runJob(t.Context(), s, c), fs.ErrExist)
	}
	s.Expect(want)

	c.Output = s.Root.Join("out")
	writeAll(s, oldOutput)
	respelt := s.Root
	if respelt.Scheme == fsys.SchemeS3A {
		respelt.Scheme = fsys.SchemeS3
	}
	expectError(t, commit.Check(t.Context(), s, c, []fsys.Path{respelt}), commit.ErrExists)
	expectError(t, commit.Check(t.Context(), s, c, []fsys.Path{respelt.Join("o*")}), commit.ErrExists)
	s.Must(commit.Check(t.Context(), s, c, []fsys.Path{respelt.Join("out", "part-*"), respelt.Join("p*")}))
	j, err := start(t.Context(), s, c)
	s.Must(err)
	s.Write("out/notes", "added while the job ran")
	expectError(t, j.Commit(t.Context()), commit.ErrExists)
	maps.Copy(want, oldOutput)
	want["out/notes"] = "added while the job ran"
	s.Expect(want)
}

func oneOfManyJobsOverwrites(t *testing.T, s fsystest.Site, c commit.Config) {
	c.Overwrite = true
	writeAll(s, oldOutput)
	s.Must(race(t, s, c).Abort(t.Context()))
	s.Expect(oldOutput)
}

// failingMoves fails the nth rename or copy.
type failingMoves struct {
	fsys.FS
	fsys.Uploader
	left *atomic.Int64
}

func (f failingMoves) Rename(ctx context.Context, from, to fsys.Path) error {
	if f.left.Add(-1) == 0 {
		return syscall.EIO
	}
	return f.FS.Rename(ctx, from, to)
}

func (f failingMoves) Copy(ctx context.Context, object fsys.Info, to fsys.Path) error {
	if f.left.Add(-1) == 0 {
		return syscall.EIO
	}
	return f.Uploader.Copy(ctx, object, to)
}

func aFailedSwapLeavesTheOldOutput(t *testing.T, newSite func(*testing.T) fsystest.Site) {
	s := newSite(t)
	c := config(s.Root, true)
	c.Overwrite = true
	writeAll(s, oldOutput)
	for n := int64(1); !t.Failed(); n++ {
		files := failingMoves{s, s, new(atomic.Int64)}
		files.left.Store(n)
		if err := runJob(t.Context(), files, c); err == nil {
			if s.Expect(finished); n < 3 {
				t.Errorf("only %d moves were failed", n-1)
			}
			return
		}
		s.Expect(oldOutput)
	}
}

func TestAnyFailedOperationLeavesTheOldOutputOrTheNew(t *testing.T) {
	for n := 1; !t.Failed(); n++ {
		s := fsystest.Local(t)
		c := config(s.Root, false)
		c.Overwrite = true
		writeAll(s, oldOutput)
		files, reached := faulty.FailNth(noDiskWait{}, n)
		if err := runJob(t.Context(), files, c); err != nil {
			s.Expect(oldOutput)
		} else if got := below(s, "out/"); !maps.Equal(got, finished) {
			t.Errorf("failing operation %d gave success and %q", n, got)
		}
		if !reached() {
			s.Expect(finished)
			return
		}
	}
}

func TestAJobKilledAtAnyMomentLeavesTheOldOutputOrTheNew(t *testing.T) {
	t.Setenv(overwriteVariable, "1")
	stride := 1
	if testing.Short() {
		stride = 9
	}
	for n := 1; !t.Failed(); n += stride {
		s := fsystest.Local(t)
		c := config(s.Root, false)
		c.Overwrite = true
		writeAll(s, oldOutput)
		if !runAndKill(t, s.Root, n, false) {
			return
		}
		if maps.Equal(below(s, "out/"), finished) {
			continue
		}
		s.Must(commit.Reclaim(t.Context(), s, c, nil, new(job.Log)))
		if got := below(s, "out/"); !maps.Equal(got, oldOutput) {
			t.Errorf("a kill at operation %d left %q", n, got)
		}
		s.Must(runJob(t.Context(), noDiskWait{}, c))
		s.Expect(finished)
	}
}

func TestOverwritingKeepsALinkAndThePermissions(t *testing.T) {
	s := fsystest.Local(t)
	writeAll(s, oldOutput)
	c := config(s.Root, false)
	out := c.Output
	c.Output, c.Overwrite = s.Root.Join("link"), true
	s.Must(errors.Join(os.Symlink("out", c.Output.Path), os.Chmod(out.Path, 0o710)))
	s.Must(runJob(t.Context(), s, c))
	info, err := s.Stat(t.Context(), out)
	s.Must(err)
	if target, _ := os.Readlink(c.Output.Path); target != "out" || info.Mode.Perm() != 0o710 || !maps.Equal(below(s, "out/"), finished) {
		t.Errorf("the link leads to %q, the mode is %v and the files are %q", target, info.Mode, s.Tree())
	}
}
