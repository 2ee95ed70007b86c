package fsshell_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/gostream/gostream/internal/cli/fsshell"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

// localFiles are what a transcript finds in LOCAL.
var localFiles = map[string]string{
	"one": "one\n", "tree/two": "two two\n", "tree/empty": "", "tree/sub/three": "three three\n",
	"long":      "first\n" + strings.Repeat(".", 2036) + "\nlast\n",
	"packed.gz": "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x2b\x48\x4c\xce\x4e\x4d\xe1\x02\x00\x43\xe0\x41\x2f\x07\x00\x00\x00",
}

// A listing's replicas, owner, group and time depend on the place, and so do permissions that nobody has set.
var (
	listed = regexp.MustCompile(`(?m)^([-d])[-rwxtT]{9} +[-\d]+ \S+ +\S+ +(\d+|[\d.]+ K) \d{4}-\d\d-\d\d \d\d:\d\d `)
	logged = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d [\d:,]+ INFO `)
	used   = regexp.MustCompile(`(?m)^(\d+) +\d+ +(ROOT)`)
	dots   = regexp.MustCompile(`\.{100,}`)
)

// replay runs the commands of a transcript in testdata, and compares what they print with it.
//
// A line "$ WORDS" is a command, whose standard input is "piped". What it prints on either stream follows, and then
// its status in brackets unless that is 0. ROOT is the site's folder, and LOCAL a folder on the local disk.
func replay(t *testing.T, s fsystest.Site, name string) {
	want, err := os.ReadFile(filepath.Join("testdata", name))
	s.Must(err)
	local := fsystest.Local(t)
	for name, content := range localFiles {
		local.Write(name, content)
	}
	root := s.Root.Scheme + "://" + s.Root.Host + s.Root.Path
	expand := strings.NewReplacer("ROOT", root, "LOCAL", local.Root.Path)
	abbreviate := strings.NewReplacer(root, "ROOT", s.Root.String(), "ROOT", local.Root.Path, "LOCAL",
		s.Root.Path, "/PATH", "hdfs://"+s.Root.Host+"/user/"+s.User, "HOME")

	var got bytes.Buffer
	for line := range strings.Lines(string(want)) {
		command, isCommand := strings.CutPrefix(line, "$ ")
		if isCommand || strings.HasPrefix(line, "#") {
			got.WriteString(line)
		}
		if !isCommand {
			continue
		}
		words := strings.Fields(command)
		for i, word := range words {
			words[i] = expand.Replace(word)
		}
		var printed strings.Builder
		status := fsshell.Run(t.Context(), fsshell.Setting{Files: s.Table, Stdin: strings.NewReader("piped\n"), Stdout: &printed, Stderr: &printed}, words)
		if text := plain(abbreviate.Replace(printed.String())); text != "" {
			fmt.Fprintln(&got, strings.TrimSuffix(text, "\n"))
		}
		if status != 0 {
			fmt.Fprintf(&got, "[%d]\n", status)
		}
	}
	if delta := diff.Diff(name, want, "got", got.Bytes()); delta != nil {
		t.Errorf("%s", delta)
	}
}

// plain takes out of text what differs from run to run, and counts long runs of dots.
func plain(text string) string {
	text = listed.ReplaceAllString(text, "$1 $2 ")
	text = used.ReplaceAllString(text, "$1 $2")
	text = logged.ReplaceAllString(text, "INFO ")
	return dots.ReplaceAllStringFunc(text, func(run string) string { return fmt.Sprintf("<%d dots>", len(run)) })
}

// replayAll replays each transcript on a new site.
func replayAll(t *testing.T, newSite func(*testing.T) fsystest.Site, names ...string) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			replay(t, newSite(t), name+".txt")
		})
	}
}

func TestLocalDisk(t *testing.T) {
	replayAll(t, func(t *testing.T) fsystest.Site { return fsystest.Local(t) }, "read", "change", "folders", "find", "times", "usage")
}

func TestStandInHDFS(t *testing.T) {
	replayAll(t, func(t *testing.T) fsystest.Site { return fsystest.StandIn(t) }, "read", "change", "folders", "find", "times")
}

func TestMain(m *testing.M) {
	time.Local = time.UTC // -touch reads local times, and -stat prints UTC
	m.Run()
}
