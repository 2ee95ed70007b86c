package commit_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

// released returns a site whose output folder is a copy of one that the first release left.
func released(t *testing.T, name string) (fsystest.Site, commit.Config) {
	s := fsystest.Local(t)
	c := config(s.Root, false)
	s.Must(os.CopyFS(c.Output.Path, os.DirFS("../../testdata/released/"+name)))
	return s, c
}

func TestTheFirstReleasesOutputIsKeptOrOverwritten(t *testing.T) {
	s, c := released(t, "output")
	before := s.Tree()
	expectError(t, runJob(t.Context(), s, c), commit.ErrExists)
	s.Expect(before)
	c.Overwrite = true
	s.Must(runJob(t.Context(), s, c))
	s.Expect(finished)
}

func TestTheFirstReleasesKilledJobIsReclaimed(t *testing.T) {
	s, c := released(t, "claims/local")
	s.Must(runJob(t.Context(), s, c))
	s.Expect(finished)
}

func TestTheFirstReleasesClusterJobKeepsItsClaim(t *testing.T) {
	const holder = "job_1798526522807_0001"
	s, c := released(t, "claims/cluster")
	if err := runJob(t.Context(), s, c); err == nil || !strings.Contains(err.Error(), holder) {
		t.Errorf("another job got %v, want a refusal that names %s", err, holder)
	}
	c.Cluster, c.JobID = true, holder
	j, err := commit.Resume(t.Context(), s, c)
	s.Must(err)
	s.Must(j.Commit(t.Context()))
	s.Expect(map[string]string{"out/_SUCCESS": ""})
}
