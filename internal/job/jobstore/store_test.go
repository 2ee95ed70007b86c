package jobstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/job"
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
type loggedJob struct{ job.Log }

func (*loggedJob) ID() string { return "job_9_0009" }

func (j *loggedJob) Status(context.Context) (job.Status, error) {
	return job.Status{ID: j.ID(), State: job.Running}, nil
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
	must(t, s.Save(job.Status{ID: "job_1_0001"}, nil))
	age(t, s.path("job_1_0001", recordSuffix), maxAge+time.Hour)
	age(t, s.path(live.ID(), aliveSuffix), maxAge+time.Hour)

	must(t, s.Save(job.Status{ID: "job_2_0002"}, nil))
	_, err = s.Load("job_1_0001")
	must(t, err)

	age(t, s.path("pruned", ""), pruneEvery+time.Hour)
	must(t, s.Save(job.Status{ID: "job_3_0003"}, nil))
	if _, err := s.Load("job_1_0001"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the old record: got %v, want it gone", err)
	}
	if records, err := s.List(); err != nil || len(records) != 3 || !s.held(live.ID()) {
		t.Errorf("got %d records, %v, live %v; want 3 and the live job untouched", len(records), err, s.held(live.ID()))
	}
}

func TestUnreadableRecordsAreNamedAndTheRestListed(t *testing.T) {
	s := &Store{dir: t.TempDir()}
	must(t, s.Save(job.Status{ID: "job_1_0001"}, nil))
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
	must(t, there.Save(job.Status{ID: "job_1_0001", State: job.Running}, nil))
	j := here.Attach("job_1_0001")
	if err := j.Kill(t.Context()); err == nil || !strings.Contains(err.Error(), "runs on there") {
		t.Errorf("Kill: got %v", err)
	}
	age(t, here.path(j.ID(), recordSuffix), staleAfter)
	if s, err := j.Status(t.Context()); err != nil || s.State != job.Failed {
		t.Errorf("got %v, %v; want a stale job failed", s.State, err)
	}
}

func TestAFloodOfStderrLeavesRoomForFailures(t *testing.T) {
	s := &Store{dir: t.TempDir()}
	j := &loggedJob{}
	for range 3000 {
		j.Add(job.Event{Kind: job.Stderr, Text: strings.Repeat("x", 1000)})
	}
	j.Add(job.Event{Kind: job.AttemptFailed})
	j.Close()
	done, err := s.Track(j)
	must(t, err)
	<-done
	var last job.Event
	count := 0
	must(t, s.Attach(j.ID()).Watch(t.Context(), func(e job.Event) { last = e; count++ }))
	if count < 1000 || count > maxStderrBytes/1000 || last.Kind != job.AttemptFailed {
		t.Errorf("got %d events, the last of kind %d", count, last.Kind)
	}
}
