// Package conformance runs the cases of testdata/conformance from tests.
// That folder's README describes a case.
package conformance

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
)

const (
	caseTimeout = 5 * time.Minute
	logTail     = 2000 // bytes of the last job's log that a failure shows
)

// Suite is a folder of cases and the program to hold to them.
type Suite struct {
	Root    string   // the folder that holds lib.sh and data/
	Program string   // absolute
	Env     []string // added to each script's environment
	Prelude string   // shell code that runs after lib.sh and may redefine its commands
}

// Cases returns the names of all cases, such as hadoop/keys/numeric-sort.
func (s Suite) Cases(t *testing.T) []string {
	t.Helper()
	var names []string
	err := fs.WalkDir(os.DirFS(s.Root), ".", func(path string, _ fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(path, ".txtar"); ok {
			names = append(names, name)
		}
		return err
	})
	must(t, err)
	if len(names) == 0 {
		t.Fatalf("no cases in %s", s.Root)
	}
	return names
}

// Run runs one case in a fresh folder, and fails t unless it prints what the case wants.
func (s Suite) Run(t *testing.T, name string) {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join(s.Root, name+".txtar"))
	must(t, err)
	dir := t.TempDir()
	work := filepath.Join(dir, "work")
	must(t, os.Mkdir(work, 0o755))
	want := []byte("(the case has no want section)\n")
	for _, file := range archive.Files {
		if file.Name == "want" {
			want = file.Data
			continue
		}
		path := filepath.Join(work, file.Name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, file.Data, 0o644))
	}
	got, log := s.execute(t, dir, work, archive.Comment)
	if delta := diff.Diff("want", want, "got", got); delta != nil {
		t.Errorf("%s\nend of the last job's log:\n%s", delta, log[max(0, len(log)-logTail):])
	}
}

// execute runs a script in work, keeping its own files in dir.
func (s Suite) execute(t *testing.T, dir, work string, script []byte) (printed, log []byte) {
	t.Helper()
	root, err := filepath.Abs(s.Root)
	must(t, err)
	lib, err := os.ReadFile(filepath.Join(root, "lib.sh"))
	must(t, err)
	scriptPath, logPath := filepath.Join(dir, "script"), filepath.Join(dir, "log")
	must(t, os.WriteFile(scriptPath, slices.Concat(lib, []byte(s.Prelude+"\n"), script), 0o644))
	must(t, os.WriteFile(logPath, nil, 0o644))
	// A file and not a pipe, so that a process left in the background cannot hold up the test.
	out, err := os.Create(filepath.Join(dir, "printed"))
	must(t, err)
	defer out.Close()

	ctx, cancel := context.WithTimeout(t.Context(), caseTimeout)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", scriptPath)
	shell.Dir, shell.Stdout, shell.Stderr = work, out, out
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	shell.Env = slices.Concat(shell.Environ(), []string{
		"STREAM=" + s.Program,
		"DATA=" + filepath.Join(root, "data"),
		"LOG=" + logPath,
		"STDOUT=" + filepath.Join(dir, "stdout"),
		"XDG_STATE_HOME=" + filepath.Join(dir, "state"),
		"HADOOP_CONF_DIR=",
		"AWS_EC2_METADATA_DISABLED=true",
		"LC_ALL=C.UTF-8",
	}, s.Env)
	// Only what the script prints counts, not its exit status.
	if err := shell.Run(); ctx.Err() != nil {
		t.Errorf("still running after %v", caseTimeout)
	} else if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	printed, err = os.ReadFile(out.Name())
	must(t, err)
	log, err = os.ReadFile(logPath)
	must(t, err)
	return printed, log
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
