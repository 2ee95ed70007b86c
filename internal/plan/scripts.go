package plan

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// interpreterOf gives the usual interpreter of a script's suffix.
func interpreterOf(script string) string {
	return map[string]string{
		".py": "python3", ".pl": "perl", ".rb": "ruby", ".r": "Rscript", ".js": "node", ".php": "php", ".awk": "awk", ".lua": "lua",
	}[strings.ToLower(path.Ext(script))]
}

// interpreterFor checks the start of a program's file. It returns the words to put before the program,
// if the kernel would not start it as it is. Its errors continue a sentence that starts with the program's name.
func (b *builder) interpreterFor(ctx context.Context, p program) ([]string, error) {
	head := b.head(ctx, p.file)
	line, _, _ := strings.Cut(head, "\n")
	switch {
	case strings.HasPrefix(head, "\ufeff"):
		return nil, errors.New("starts with a byte order mark, which hides its first line: save it as UTF-8 without one")
	case strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff"):
		return nil, errors.New("is saved as UTF-16: save it as UTF-8")
	case strings.HasPrefix(line, "#!") && strings.Contains(line, "\r") && !strings.Contains(line, "perl -"): // Perl takes a CR after its options.
		return nil, errors.New("has Windows (CRLF) line ends, which spoil its #! line: save it with LF, or run dos2unix on it")
	case strings.HasPrefix(line, "#!") && strings.TrimSpace(line) != "#!":
		interpreter, err := b.checkFirstLine(ctx, strings.TrimSpace(line[len("#!"):]))
		if p.executable {
			interpreter = nil
		}
		return interpreter, err
	case head == "" || strings.Contains(head, "\x00"): // Unreadable, or compiled.
		if !p.executable {
			return nil, errors.New("is not executable: run chmod +x on it")
		}
		return nil, nil
	}
	interpreter := interpreterOf(p.file.Path)
	if strings.Contains("\n"+head, "\nimport ") {
		interpreter = "python3"
	}
	if interpreter != "" {
		return nil, fmt.Errorf("has no #! line, so sh would read it: make its very first line #!/usr/bin/env %s, or put %[1]s before it in the command", interpreter)
	}
	// Java falls back on the shell, where Go and the kernel give up.
	b.warn("%s has no #! line, so it runs with /bin/sh", p.word)
	return []string{"/bin/sh"}, nil
}

// checkFirstLine makes sure that the interpreter after a #! exists, and returns it with its arguments.
func (b *builder) checkFirstLine(ctx context.Context, line string) ([]string, error) {
	words := strings.Fields(line)
	needed := words[:1]
	if path.Base(words[0]) == "env" && len(words) > 1 && !strings.HasPrefix(words[1], "-") {
		if needed = words[:2]; len(words) > 2 && (runtime.GOOS == "linux" || b.job.Engine != Local) {
			return nil, fmt.Errorf("starts with #!%s, but on Linux env would look for one program called %q: write env -S", line, strings.Join(words[1:], " "))
		}
	}
	for _, name := range needed {
		if _, found := b.findProgram(ctx, name); !found && !b.mayExistLater(name) {
			return nil, fmt.Errorf("starts with #!%s, but %s is not installed%s", line, name, b.python3Advice(name))
		}
	}
	if len(words) > 2 && runtime.GOOS == "linux" { // Linux passes the rest of the line as one argument.
		words = []string{words[0], strings.TrimSpace(line[len(words[0]):])}
	}
	return words, nil
}

// python3Advice adds to the message about a missing program, if that is an older name of a Python that is here.
func (b *builder) python3Advice(missing string) string {
	_, installed := b.searchPath("python3")
	return either(installed && slices.Contains([]string{"python", "python2", "python2.7"}, path.Base(missing)), " (python3 is on PATH)", "")
}

// checkScriptArgument catches a command such as "python3 map.py" whose script is missing.
func (b *builder) checkScriptArgument(argv []string) error {
	interpreters := []string{"python", "pypy", "perl", "ruby", "Rscript", "node", "php", "lua", "sh", "bash"}
	if len(argv) < 2 || !slices.Contains(interpreters, strings.TrimRight(path.Base(argv[0]), "0123456789.")) {
		return nil
	}
	script := argv[1]
	if strings.HasPrefix(script, "-") || interpreterOf(script) == "" && path.Ext(script) != ".sh" {
		return nil
	}
	_, _, shipped := b.job.shippedAt(script)
	_, exists := plainFile(b.inLaunchDir(script).Path)
	_, onPath := b.searchPath(script) // Shells look there too.
	switch absolute := filepath.IsAbs(script); {
	case shipped, b.job.mayBeUnpacked(script), onPath, absolute && b.job.Engine != Local, exists && (absolute || !b.job.Isolate):
		return nil
	case exists:
		return fmt.Errorf("%s will not be in the task's folder: ship it with -files %[1]s and call it %s", script, path.Base(script))
	}
	if _, _, shipped := b.job.shippedAt(path.Base(script)); shipped {
		return fmt.Errorf("the script %s does not exist; a shipped file goes by its base name, %s", script, path.Base(script))
	}
	return fmt.Errorf("the script %s does not exist", script)
}

// looksLikeClass reports whether word has the shape of com.example.Mapper.
func looksLikeClass(word string) bool {
	parts := strings.Split(word, ".")
	last := parts[len(parts)-1]
	return len(parts) > 1 && parts[0] != "" && len(last) > 2 && 'A' <= last[0] && last[0] <= 'Z' && !strings.ContainsAny(word, "/ ")
}
