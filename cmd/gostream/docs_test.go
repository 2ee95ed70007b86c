package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// transcript is a Markdown block of the kind "console": commands that start with "$ ", and what they print.
type transcript struct{ script, want string }

func readTranscripts(t *testing.T, page string) []transcript {
	t.Helper()
	text, err := os.ReadFile("../../" + page)
	if err != nil {
		t.Fatal(err)
	}
	var transcripts []transcript
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		var s transcript
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok || strings.HasSuffix(s.script, "\\\n") {
				s.script += command
			} else {
				s.want += line
			}
		}
		transcripts = append(transcripts, s)
	}
	if len(transcripts) == 0 {
		t.Fatalf("%s has no console blocks", page)
	}
	return transcripts
}

// check runs the transcript in dir. Any run of blanks matches another, and an ellipsis matches within a line.
func (s transcript) check(t *testing.T, dir string, env ...string) {
	t.Helper()
	shell := exec.Command("bash", "-c", s.script)
	shell.Dir = dir
	shell.Env = append(shell.Environ(), append(env, "HADOOP_CONF_DIR=", "XDG_STATE_HOME="+t.TempDir())...)
	var stdout, stderr strings.Builder
	shell.Stdout, shell.Stderr = &stdout, &stderr
	shell.Run() // Some transcripts show a failure.
	var want []*regexp.Regexp
	for line := range strings.Lines(s.want) {
		pattern := regexp.MustCompile(`[ \t]+`).ReplaceAllString(regexp.QuoteMeta(line), `[ \t]+`)
		want = append(want, regexp.MustCompile(`^`+strings.NewReplacer("…", ".*", "\n", `[ \t]*\n`).Replace(pattern)))
	}
	if !interleaves(want, stdout.String(), stderr.String()) {
		t.Errorf("%s\nprinted:\n%s\nand on stderr:\n%s\nbut the page says:\n%s", s.script, &stdout, &stderr, s.want)
	}
}

// interleaves reports whether the patterns, one for each line, match both streams to their ends. Each stream must keep
// its order, but either may come next: a job writes its log and its records side by side.
func interleaves(lines []*regexp.Regexp, stdout, stderr string) bool {
	if len(lines) == 0 {
		return stdout == "" && stderr == ""
	}
	if line := lines[0].FindString(stdout); line != "" && interleaves(lines[1:], stdout[len(line):], stderr) {
		return true
	}
	line := lines[0].FindString(stderr)
	return line != "" && interleaves(lines[1:], stdout, stderr[len(line):])
}

func TestDocumentedCommands(t *testing.T) {
	env := newSuite(t).Env
	for _, page := range []string{"README.md", "docs/run.md", "docs/cache.md", "docs/debugging.md", "docs/commands.md", "docs/formats.md", "docs/fs.md"} {
		t.Run(page, func(t *testing.T) {
			dir := t.TempDir() // A page's transcripts build on each other.
			for _, s := range readTranscripts(t, page) {
				s.check(t, dir, env...)
			}
		})
	}
}

func TestExamples(t *testing.T) {
	env := append(newSuite(t).Env, "LC_ALL=C")
	for _, example := range []string{"wordcount", "join", "sessions", "twostep"} {
		t.Run(example, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS("../../examples/"+example)); err != nil {
				t.Fatal(err)
			}
			if err := os.RemoveAll(filepath.Join(dir, "counts")); err != nil { // of a run by hand
				t.Fatal(err)
			}
			for _, s := range readTranscripts(t, "examples/"+example+"/README.md") {
				s.check(t, dir, env...)
			}
		})
	}
}

func TestDocumentedLinksLeadToFiles(t *testing.T) {
	root := os.DirFS("../..")
	pages := []string{"README.md"}
	for _, pattern := range []string{"docs/*.md", "examples/*.md", "examples/*/*.md"} {
		found, _ := fs.Glob(root, pattern)
		pages = append(pages, found...)
	}
	relativeLink := regexp.MustCompile(`\]\(([^:#)\s]+)[#)]`)
	for _, page := range pages {
		text, err := fs.ReadFile(root, page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range relativeLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := fs.Stat(root, path.Join(path.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
