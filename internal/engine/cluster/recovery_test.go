package cluster_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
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

func TestWorkersAreGivenBackBetweenTasksOnlyWhenAsked(t *testing.T) {
	for name, c := range map[string]struct {
		event       cluster.WorkerEvent
		wantWorkers int
	}{
		"room is wanted":        {cluster.WorkerEvent{Kind: cluster.RoomWanted, Workers: 2}, 3},
		"workers are young":     {cluster.WorkerEvent{Kind: cluster.RoomWanted, Workers: 2, OlderThan: time.Hour}, 1},
		"a worker is preempted": {cluster.WorkerEvent{Kind: cluster.WorkerRecalled, Worker: schedule.Worker{ID: "a1"}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s, fake := newSite(t)
			rows := s.WriteRows(5)
			j := s.Start(properties{enginetest.Mapper: s.Gated("cat"), "mapreduce.job.running.map.limit": "1"}, "")
			j.AwaitVisits(1)
			var allocation *fakeAllocation
			fake.with(j.ID(), func(j *fakeJob) { allocation = j.allocation })
			allocation.events.Put(c.event)
			s.OpenGate()
			end := j.Wait(job.Succeeded)
			checkOutput(s, end, rows)
			if allocation.started != c.wantWorkers || len(end.Attempts) != 6 {
				t.Errorf("%d workers ran %d attempts", allocation.started, len(end.Attempts))
			}
		})
	}
}
