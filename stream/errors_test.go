package stream_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/gostream/gostream/stream"
)

func writeFiles(t *testing.T, names ...string) {
	t.Chdir(t.TempDir())
	for _, name := range names {
		if err := os.WriteFile(name, []byte(name+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSubmitTellsWhatExistsAndWhatDoesNot(t *testing.T) {
	writeFiles(t, "in", "_hidden", "taken")
	for _, c := range []struct {
		job  stream.Job
		want error
	}{
		{stream.Job{Input: []string{"in"}, Output: "taken"}, fs.ErrExist},
		{stream.Job{Input: []string{"in"}, Output: t.TempDir()}, fs.ErrExist},
		{stream.Job{Input: []string{"in", "absent"}, Output: "out"}, fs.ErrNotExist},
		{stream.Job{Input: []string{"absent*"}, Output: "out"}, fs.ErrNotExist},
		{stream.Job{Input: []string{"_hidden"}, Output: "out"}, fs.ErrNotExist},
		{stream.Job{Input: []string{"in"}, Output: "out", Files: []string{"absent"}}, fs.ErrNotExist},
		{stream.Job{Input: []string{"in"}, Output: "out", Archives: []string{"file:///absent.zip"}}, fs.ErrNotExist},
	} {
		c.job.Mapper = "cat"
		_, err := stream.Submit(t.Context(), c.job)
		if !errors.Is(err, c.want) || errors.Is(err, fs.ErrExist) == errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%+v: got %v, want only %v", c.job, err, c.want)
		}
	}
}

func TestInputThatNamesAFileIsNotSplitAtItsCommas(t *testing.T) {
	writeFiles(t, "a", "b", "c", "a,b", "x,[1]")
	for entry, want := range map[string]string{"a,b": "a,b", "x,[1]": "x,[1]", "a,c": "a c", "{b,c}": "b c"} {
		var out strings.Builder
		_, err := submit(t, stream.Job{Input: []string{entry}, Mapper: "cat", Stdout: &out}).Wait(t.Context())
		if got := strings.Join(strings.Fields(out.String()), " "); got != want || err != nil {
			t.Errorf("%s: read %q, %v", entry, got, err)
		}
	}
}
