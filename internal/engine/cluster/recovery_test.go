package cluster_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/testkit/enginetest"
)

func TestOneBadNodeDoesNotFailASmallJob(t *testing.T) {
	s, c := newSite(t)
	c.route = func(id, address string) string {
		if strings.HasPrefix(id, "a") { // the node that the cluster offers first
			return "an address that cannot be dialled"
		}
		return address
	}
	rows := s.WriteRows(1)
	j := s.Start(nil, "")
	checkOutput(s, j.Wait(job.Succeeded), rows)
	if !j.Told(job.Notice, "A worker on a did not start") {
		t.Error("the bad node was not tried")
	}
}

func TestJobThatTheClusterHasForgottenIsCleanedUpOnlyFromThatCluster(t *testing.T) {
	s, c := newSite(t)
	c.held = true
	s.WriteRows(1)
	first := s.Start(nil, "")
	s.Must(first.Close())

	other := newFakeCluster()
	other.name = "west"
	if _, err := cluster.Submit(t.Context(), other, s.Plan(nil), nil, nil); !errors.Is(err, fs.ErrExist) {
		t.Errorf("on another cluster, the same output gave %v", err)
	}
	_, err := cluster.Attach(t.Context(), other, first.Plan.Site(), first.ID())
	if err == nil || !strings.Contains(err.Error(), "sent to the cluster east") || s.Files("out") == nil {
		t.Errorf("on another cluster, asking for the job gave %v, and left %v", err, s.Files("out"))
	}

	c.held = false
	delete(c.jobs, first.ID())
	s.Start(nil, "").Wait(job.Succeeded)
	s.CheckNotStaged(first.Plan)
}

func TestJobThatTheClusterCallsASuccessIsNeverFailedForLackOfItsHistory(t *testing.T) {
	s, c := newSite(t)
	rows := s.WriteRows(1)
	done := s.Start(properties{enginetest.Mapper: s.Gated("cat")}, "")
	done.AwaitVisits(1)
	jobFile, history := "home/.staging/"+done.ID()+"/job", "home/history/"+done.ID()
	staged := s.Read(jobFile)
	s.OpenGate()
	done.Wait(job.Succeeded)

	// This is what a client on NFS may see for a while.
	s.Write(jobFile, staged)
	s.Must(os.Rename(filepath.Join(s.Dir, history), filepath.Join(s.Dir, "unseen")))
	h, err := cluster.Attach(t.Context(), c, done.Plan.Site(), done.ID())
	s.Must(err)
	defer h.Close()
	if now, _ := h.Status(t.Context()); now.State.Ended() || s.Read(history) != "" {
		t.Fatalf("the job is %v, with a history of %d bytes", now.State, len(s.Read(history)))
	}
	s.Must(os.Rename(filepath.Join(s.Dir, "unseen"), filepath.Join(s.Dir, history)))
	s.Must(h.Watch(t.Context(), nil))
	end, _ := h.Status(t.Context())
	checkOutput(s, end, rows)
}
