package jobstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/status"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func age(t *testing.T, path string, by time.Duration) {
	t.Helper()
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
}

// loggedJob runs until its log is closed.
type loggedJob struct{ status.Log }

func (*loggedJob) ID() string { return "job_9_0009" }

func (j *loggedJob) Status(context.Context) (status.Job, error) {
	return status.Job{ID: j.ID(), State: status.Running}, nil
}

func (j *loggedJob) Kill(context.Context) error {
	j.Close()
	return nil
}

func TestOldRecordsArePrunedOnceADayUnlessTheirJobLives(t *testing.T) {
	s := &Store{dir: t.TempDir()}
	live := &loggedJob{}
	done, err := s.Track(live)
	must(t, err)
	defer func() { live.Close(); <-done }()
	must(t, s.Save(status.Job{ID: "job_1_0001"}, nil))
	age(t, s.path("job_1_0001", recordSuffix), maxAge+time.Hour)
	age(t, s.path(live.ID(), aliveSuffix), maxAge+time.Hour)

	must(t, s.Save(status.Job{ID: "job_2_0002"}, nil))
	_, err = s.Load("job_1_0001")
	must(t, err)

	age(t, s.path("pruned", ""), pruneEvery+time.Hour)
	must(t, s.Save(status.Job{ID: "job_3_0003"}, nil))
	if _, err := s.Load("job_1_0001"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the old record: got %v, want it gone", err)
	}
	if records, err := s.List(); err != nil || len(records) != 3 || !s.held(live.ID()) {
		t.Errorf("got %d records, %v, live %v; want 3 and the live job untouched", len(records), err, s.held(live.ID()))
	}
}

func TestUnreadableRecordsAreNamedAndTheRestListed(t *testing.T) {
	s := &Store{dir: t.TempDir()}
	must(t, s.Save(status.Job{ID: "job_1_0001"}, nil))
	must(t, os.WriteFile(s.path("job_2_0002", recordSuffix), []byte(`{"Version":2,"Status":7}`), 0o600))
	must(t, os.WriteFile(s.path("job_3_0003", recordSuffix), nil, 0o600))
	records, err := s.List()
	if len(records) != 1 || err == nil {
		t.Fatalf("got %d records, %v", len(records), err)
	}
	for _, want := range []string{"job_2_0002.json was written by a newer gostream", "job_3_0003.json is not a job record"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q lacks %q", err, want)
		}
	}
}

func TestAnotherMachinesJobLivesWhileItsRecordIsFresh(t *testing.T) {
	there := &Store{dir: t.TempDir(), host: "there"}
	here := &Store{dir: there.dir, host: "here"}
	must(t, there.Save(status.Job{ID: "job_1_0001", State: status.Running}, nil))
	job := here.Attach("job_1_0001")
	if err := job.Kill(t.Context()); err == nil || !strings.Contains(err.Error(), "runs on there") {
		t.Errorf("Kill: got %v", err)
	}
	age(t, here.path(job.ID(), recordSuffix), staleAfter)
	if s, err := job.Status(t.Context()); err != nil || s.State != status.Failed {
		t.Errorf("got %v, %v; want a stale job failed", s.State, err)
	}
}

func TestAFloodOfStderrLeavesRoomForFailures(t *testing.T) {
	s := &Store{dir: t.TempDir()}
	job := &loggedJob{}
	for range 3000 {
		job.Add(status.Event{Kind: status.Stderr, Text: strings.Repeat("x", 1000)})
	}
	job.Add(status.Event{Kind: status.AttemptFailed})
	job.Close()
	done, err := s.Track(job)
	must(t, err)
	<-done
	var last status.Event
	count := 0
	must(t, s.Attach(job.ID()).Watch(t.Context(), func(e status.Event) { last = e; count++ }))
	if count < 1000 || count > maxStderrBytes/1000 || last.Kind != status.AttemptFailed {
		t.Errorf("got %d events, the last of kind %d", count, last.Kind)
	}
}
