package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
)

// A program is what a command's first word names.
type program struct {
	word       string    // how a task must name it
	file       fsys.Path // where the planner can read it; zero if it is in an archive, or on PATH and so needs no check
	executable bool      // as the task will find it; all that is shipped is executable
}

// findProgram looks where a task will: among the shipped files, in the launch folder, and on PATH.
func (b *builder) findProgram(ctx context.Context, word string) (program, bool) {
	hasSlash := strings.Contains(word, "/")
	relative := word
	if !hasSlash {
		relative = "./" + word
	}
	if entry, below, ok := b.job.shippedAt(word); ok {
		file := pathOf(entry.Source).Join(below)
		if entry.Archive && below != "" {
			return program{word: word, executable: true}, true
		}
		if info, err := b.files.Stat(ctx, file); err == nil && !info.IsDir && !entry.Archive {
			return program{relative, file, true}, true
		}
		if hasSlash {
			return program{}, false
		}
	}
	onPath, isOnPath := b.searchPath(word)
	file := b.inLaunchDir(word)
	info, isFile := plainFile(file.Path)
	if !isFile {
		return onPath, isOnPath
	}
	if entry, ok := b.job.shippedAs(info); ok {
		return program{"./" + entry.Name, file, true}, true
	}
	executable := info.Mode()&0o111 != 0
	if isOnPath && !executable && !strings.HasPrefix(b.head(ctx, file), "#!") { // Data that happens to be called sort, say.
		return onPath, true
	}
	if b.job.Isolate && !filepath.IsAbs(word) {
		return program{relative, file, true}, filepath.IsLocal(word)
	}
	return program{relative, file, executable}, true
}

func (b *builder) inLaunchDir(name string) fsys.Path {
	if filepath.IsAbs(name) {
		return fsys.Local(name)
	}
	return fsys.Local(b.job.LaunchDir).Join(name)
}

// searchPath looks for a bare name on the PATH that the commands will have.
func (b *builder) searchPath(name string) (program, bool) {
	if strings.Contains(name, "/") {
		return program{}, false
	}
	for _, dir := range b.commandPath() {
		if info, ok := plainFile(b.inLaunchDir(filepath.Join(dir, name)).Path); ok && info.Mode()&0o111 != 0 {
			return program{word: name, executable: true}, true
		}
	}
	return program{}, false
}

func (b *builder) commandPath() []string {
	var dirs []string
	for _, phase := range []Phase{b.job.Map, b.job.Reduce} {
		search, set := os.LookupEnv("PATH")
		if !set {
			search = "/usr/bin:/bin" // where a task looks then
		}
		for _, variable := range slices.Concat(phase.Env, b.job.CmdEnv) {
			if value, ok := strings.CutPrefix(variable, "PATH="); ok {
				search = value
			}
		}
		dirs = append(dirs, filepath.SplitList(search)...)
	}
	return dirs
}

// mayExistLater reports whether a program that is not found now could be there for a task:
// on a cluster's nodes, or in a shipped folder that is on PATH.
func (b *builder) mayExistLater(word string) bool {
	if strings.Contains(word, "/") {
		return filepath.IsAbs(word) && b.job.Engine != Local
	}
	return b.job.Engine != Local || slices.ContainsFunc(b.commandPath(), func(dir string) bool {
		_, _, shipped := b.job.shippedAt(dir)
		return shipped
	})
}

// head returns the start of a file, or "" if it cannot be read.
func (b *builder) head(ctx context.Context, file fsys.Path) string {
	in, err := b.files.Open(ctx, file, 0)
	if err != nil {
		return ""
	}
	defer in.Close()
	data, _ := io.ReadAll(io.LimitReader(in, 1024))
	return string(data)
}

// startable returns argv as a task must start it, with an interpreter in front if need be.
// Its error says why the program could not start.
func (b *builder) startable(ctx context.Context, argv []string) ([]string, error) {
	word := argv[0]
	p, found := b.findProgram(ctx, word)
	switch {
	case found:
	case b.job.mayBeUnpacked(word) && !strings.EqualFold(word, "none") && !looksLikeClass(word):
		p = program{word: either(strings.Contains(word, "/"), word, "./"+word)}
	case b.mayExistLater(word) && !strings.EqualFold(word, "none") && !looksLikeClass(word):
		p = program{word: word}
	default:
		return nil, b.notFound(argv)
	}
	argv = slices.Concat([]string{p.word}, argv[1:])
	b.shipNamedFiles(argv)
	if p.file.IsZero() || filepath.IsAbs(p.word) && b.job.Engine != Local {
		return argv, b.checkScriptArgument(argv)
	}
	interpreter, err := b.interpreterFor(ctx, p)
	if err != nil {
		return nil, fmt.Errorf("%s %w", word, err)
	}
	return slices.Concat(interpreter, argv), b.checkScriptArgument(argv)
}

func (b *builder) notFound(argv []string) error {
	word, whole := argv[0], strings.Join(argv, " ")
	info, err := os.Stat(b.inLaunchDir(word).Path)
	_, wholeIsFile := plainFile(b.inLaunchDir(whole).Path)
	switch {
	case strings.EqualFold(word, "none"):
		return fmt.Errorf("there is no program %s; for a job with no reducers write -reducer NONE, in capitals", word)
	case looksLikeClass(word):
		return errUnknownClass
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder, not a program", word)
	case err == nil:
		return fmt.Errorf("%s will not be in the task's folder: ship it with -files %[1]s", word)
	case strings.ContainsAny(word, "\t\r\n"):
		return fmt.Errorf("there is no program %q: only spaces separate the words of a command", word)
	case strings.Contains(word, "="):
		name, _, _ := strings.Cut(word, "=")
		return fmt.Errorf("no shell runs the command, so it cannot start by setting %s: use -cmdenv", name)
	case wholeIsFile:
		return fmt.Errorf(`spaces separate the words of a command, so the name needs quotes of its own: "'%s'"`, whole)
	case slices.Contains([]string{"cd", "source", "export", "exec", "set", "ulimit", "for", "while", "if"}, word):
		return fmt.Errorf("no shell runs the command, and %s needs one: wrap the command in bash -c", word)
	case strings.IndexAny(word, "~$") == 0:
		return fmt.Errorf("no shell runs the command, so %s is not expanded: write it out, or wrap the command in sh -c", word)
	case strings.ContainsAny(word, "“”‘’"):
		return fmt.Errorf("there is no program %s: type plain quotes for the typographic ones", word)
	case strings.Contains(word, "/"):
		return fmt.Errorf("the program %s does not exist%s", word, b.python3Advice(word))
	}
	return fmt.Errorf("the program %s is not on PATH, not in %s and not shipped%s", word, b.job.LaunchDir, b.python3Advice(word))
}

var errUnknownClass = errors.New("no such program, and Java classes cannot be loaded")
