package cluster_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/job"
)

func TestBinaryOfAnotherBuildIsRefusedBeforeAnythingIsStaged(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the nodes' binary runs only on Linux")
	}
	s, _ := newSite(t)
	s.WriteRows(1)
	other, err := exec.LookPath("false") // answers the query as the first release does
	s.Must(err)
	_, err = s.Submit(t.Context(), s.Plan(properties{"gostream.cluster.binary": other}), engine.Streams{})
	if err == nil || !strings.Contains(err.Error(), "another build") || s.Files("out") != nil || len(s.Files("home")) > 0 {
		t.Errorf("got %v, and staged %d files", err, len(s.Files("home")))
	}
}

func TestJobOfAnotherBuildIsFollowedThroughTheClusterAndRefusedByNodes(t *testing.T) {
	s, c := newSite(t)
	c.held = true
	s.WriteRows(1)
	j := s.Start(nil, "")
	jobFile := filepath.Join("home/.staging", j.ID(), "job")
	_, content, _ := strings.Cut(s.Read(jobFile), "\n")
	s.Write(jobFile, "gostream cluster 1\n"+content)

	err := cluster.Coordinate(t.Context(), []string{filepath.Join(s.Dir, jobFile)}, c.engines())
	if err == nil || !strings.Contains(err.Error(), "another build") || !strings.Contains(err.Error(), "gostream.cluster.binary") {
		t.Errorf("the coordinator said %v", err)
	}
	j.Reattach()
	if now := j.Now(); now.State != job.Prep || now.Waiting != "the queue is full" {
		t.Errorf("the job is %+v", now)
	}
	s.Must(j.Kill(t.Context()))
	if _, err := os.Stat(filepath.Join(s.Dir, jobFile)); j.Now().State != job.Killed || err != nil {
		t.Errorf("the job is %v, and its staging folder, which only its own build can tidy: %v", j.Now().State, err)
	}
}
