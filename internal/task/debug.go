package task

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task/process"
)

// runDebugScript runs -mapdebug or -reducedebug, if set, and returns the last lines that it printed.
func (a *attempt) runDebugScript(ctx context.Context, f *job.Failure) []string {
	script := a.phase(a.spec.ID.Kind).DebugScript
	if script == nil {
		return nil
	}
	var printed Monitor
	show := func(line []byte) { printed.show([]byte(a.job.Redact(string(line)))) }
	if err := a.debug(ctx, script, f, show); err != nil {
		show([]byte("the debug script failed: " + err.Error()))
	}
	return printed.lastLines()
}

// debug gives the script the four files that Hadoop documents: the task's stdout (empty, since that
// is its records), its stderr, its log and its configuration.
func (a *attempt) debug(ctx context.Context, script []string, f *job.Failure, show func(line []byte)) error {
	dir, err := os.MkdirTemp(a.scratchDir(), "debug-")
	if err != nil {
		return err
	}
	defer scratch.RemoveAll(dir)
	var settings []string
	for _, s := range a.job.Settings {
		settings = append(settings, s.Name+"="+s.Value)
	}
	words := slices.Clone(script)
	for _, file := range []struct {
		name  string
		lines []string
	}{{"stdout", nil}, {"stderr", f.Stderr}, {"syslog", []string{f.Message}}, {"jobconf", settings}} {
		name := filepath.Join(dir, file.name)
		if err := os.WriteFile(name, []byte(strings.Join(slices.Concat(file.lines, []string{""}), "\n")), 0o600); err != nil {
			return err
		}
		words = append(words, name)
	}
	command := a.command([][]string{words})
	command.Stderr = show
	_, err = command.Run(ctx, func(context.Context, *process.Stdin) error { return nil }, func(stdout io.Reader) error {
		process.EachLine(stdout, show)
		return nil
	})
	return err
}
