package stream_test

import (
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/job/jobstore"
	"github.com/gostream/gostream/stream"
)

func TestListMarksAJobWhoseClusterCannotBeAsked(t *testing.T) {
	installReleased(t)
	t.Setenv("PATH", t.TempDir()) // with none of Slurm's commands
	store, err := jobstore.Open()
	noError(t, err)
	locator := map[string]string{"mapreduce.framework.name": "slurm", "gostream.slurm.dir": t.TempDir()}
	noError(t, store.Save(job.Status{ID: "job_1_0001", Name: "old"}, locator))

	jobs, err := stream.List(t.Context(), nil)
	if err != nil || len(jobs) != 5 {
		t.Fatalf("got %d jobs, and %v", len(jobs), err)
	}
	if old := jobs[0]; old.Name != "old" || old.State != stream.Unknown || !strings.Contains(old.Err.Error(), "squeue") {
		t.Errorf("got %+v", old)
	}
}
