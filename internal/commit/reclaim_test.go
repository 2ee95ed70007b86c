package commit_test

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/testkit/faulty"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

// deadSignature is the content of a _running that no process has locked.
const deadSignature = `{"version":1,"job":"job_9_0009"}`

const attemptsPart = "out/_temporary/attempt_9_0009_r_000000_0/part-00000"

func TestOnlyADeadJobsOwnFilesAreReclaimed(t *testing.T) {
	for name, test := range map[string]struct {
		files     map[string]string
		input     string
		reclaimed bool
	}{
		"signed":                  {files: map[string]string{"out/_running": deadSignature, attemptsPart: "x"}, reclaimed: true},
		"unsigned":                {files: map[string]string{"out/_running": "", attemptsPart: "x"}, reclaimed: true},
		"matched by chance":       {files: map[string]string{"out/_running": deadSignature, attemptsPart: "x"}, input: "*", reclaimed: true},
		"a user's flag":           {files: map[string]string{"out/_running": "pid 123", "out/sub/data": "x"}},
		"a user's empty flag":     {files: map[string]string{"out/_running": ""}},
		"a flag beside parts":     {files: map[string]string{"out/_running": "", "out/part-00000": "x"}},
		"a flag that is a folder": {files: map[string]string{"out/_running/data": "x"}},
		"a user's JSON":           {files: map[string]string{"out/_running": `{"version":1,"job":"nightly"}`}},
		"a user's _temporary":     {files: map[string]string{"out/_running": "", "out/_temporary/data": "x"}},
		"Hadoop's _temporary":     {files: map[string]string{"out/_running": "", "out/_temporary/0/attempt_1/part-00000": "x"}},
		"a file added later":      {files: map[string]string{"out/_running": deadSignature, attemptsPart: "x", "out/notes": "x"}},
		"the input":               {files: map[string]string{"out/_running": deadSignature, "out/part-00000": "x"}, input: "out"},
		"the input, by a glob":    {files: map[string]string{"out/_running": deadSignature, "out/part-00000": "x"}, input: "o*"},
		"the input, deep inside":  {files: map[string]string{"out/_running": deadSignature, attemptsPart: "x"}, input: "out/_temporary/*/part-*"},
	} {
		for _, overwrite := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				s := fsystest.Local(t)
				writeAll(s, test.files)
				c := config(s.Root, false)
				c.Overwrite = overwrite
				var inputs []fsys.Path
				if test.input != "" {
					inputs = append(inputs, s.Root.Join(test.input))
				}
				checked := commit.Check(t.Context(), s, c, inputs)
				s.Expect(test.files)
				var log job.Log
				err := commit.Reclaim(t.Context(), s, c, inputs, &log)
				if !test.reclaimed {
					expectError(t, checked, commit.ErrExists)
					expectError(t, err, commit.ErrExists)
					s.Expect(test.files)
					return
				}
				s.Must(errors.Join(checked, err))
				s.Expect(nil)
				if told, _ := log.Kept(); len(told) != 1 || !strings.Contains(told[0].Text, c.Output.Path) {
					t.Errorf("the user is told %v", told)
				}
			})
		}
	}
}

func TestInputIsRecognisedThroughALink(t *testing.T) {
	s := fsystest.Local(t)
	writeAll(s, map[string]string{"out/_running": deadSignature, "out/part-00000": "x"})
	link := s.Root.Join("in")
	s.Must(os.Symlink("out/part-00000", link.Path))
	err := commit.Reclaim(t.Context(), s, config(s.Root, false), []fsys.Path{link}, new(job.Log))
	expectError(t, err, commit.ErrExists)
}

func TestADiskWithNoLocksGetsASignedClaim(t *testing.T) {
	s := fsystest.Local(t)
	files := faulty.FS{Inner: s, Before: func(op string, _ fsys.Path) error {
		if op == "lock" {
			return syscall.ENOSYS
		}
		return nil
	}}
	c := config(s.Root, false)
	j, err := start(t.Context(), files, c)
	s.Must(err)
	expectError(t, runJob(t.Context(), files, c), commit.ErrExists)
	s.Must(j.Abort(t.Context()))
	s.Must(runJob(t.Context(), files, c))
	s.Expect(finished)
}
