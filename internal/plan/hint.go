package plan

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/conf/cmdline"
)

// Hint reads a failed command's last lines of stderr. If they complain of a file that lies in the launch
// folder and was not shipped, it says how to ship that; otherwise it returns "".
// It looks at the disk, so it belongs on the machine that submitted the job.
func (j *Job) Hint(stderr []string) string {
	if !j.Isolate {
		return ""
	}
	for _, line := range slices.Backward(stderr) {
		for _, name := range missedNames(line) {
			if _, _, shipped := j.shippedAt(name); shipped || !filepath.IsLocal(name) || name == "." {
				continue
			}
			if _, err := os.Stat(filepath.Join(j.LaunchDir, name)); err == nil {
				top, _, _ := strings.Cut(name, "/")
				return fmt.Sprintf("%s is in the launch folder but was not shipped to the task: add -files %s", name, cmdline.Quote(top))
			}
		}
	}
	return ""
}

// missedNames returns the files that a line may be complaining of, the likeliest first.
func missedNames(line string) []string {
	lower := strings.ToLower(line)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	missesModule := says("no module named", "cannot load such file", "cannot find module")
	if !missesModule && !says("no such file", "not found", "notfound", "cannot open", "can't open", "could not open", "can't locate", "not exist") {
		return nil
	}
	isQuote := func(r rune) bool { return strings.ContainsRune("'\"`‘’", r) }
	quoted := strings.FieldsFunc(line, func(r rune) bool { return isQuote(r) || r == ':' }) // These may hold spaces.
	words := strings.FieldsFunc(line, func(r rune) bool { return isQuote(r) || strings.ContainsRune(" \t:;,()[]<>", r) })
	var names []string
	for _, word := range slices.Concat(quoted, words) {
		name := path.Clean(strings.TrimSpace(word))
		if path.IsAbs(name) { // A script may have put its own folder in front.
			name = path.Base(name)
		}
		names = append(names, name)
		if missesModule {
			names = append(names, name+".py", name+".rb", name+".js")
		}
	}
	return names
}
