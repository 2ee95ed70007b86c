package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

const (
	historyLifetime = 30 * 24 * time.Hour
	// printLifetime is how long output waits for a submitter that has not printed it.
	printLifetime = 24 * time.Hour
	// submissionTime is longer than any client takes from writing the job file to the cluster's knowing the job.
	submissionTime = time.Minute
	// lastWrites is how long processes may go on writing after the cluster has called their job ended.
	lastWrites = 2 * time.Second
	logTail    = 2 << 10
)

// isJobID and digestPattern match the names that we could have made. Nothing else is tidied away, in case a home is also put to other uses.
func isJobID(name string) bool {
	id, ok := job.ParseID(name)
	return ok && id.String() == name
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// session is a client's connection to one cluster.
type session struct {
	client Client
	files  *mount.Table
	home   home
}

func connect(engine Engine, site plan.Site) *session {
	return &session{client: engine.Connect(site), files: mount.New(site.Files), home: home(site.Home)}
}

func (s *session) close() error { return errors.Join(s.client.Close(), s.files.Close()) }

// List returns what a cluster knows of gostream's jobs.
func List(ctx context.Context, engine Engine, site plan.Site) ([]job.Status, error) {
	s := connect(engine, site)
	defer s.close()
	jobs, err := s.client.List(ctx)
	for i := range jobs {
		jobs[i].Engine = site.Engine.String()
	}
	return jobs, err
}

// settle does the last duties of a coordinator that ended without them: it removes unfinished output and writes
// the history. end is the cluster's account of the job. Any number of clients may settle a job.
func (s *session) settle(ctx context.Context, staged *stagedJob, end job.Status) (*history, error) {
	files := mount.New(staged.Job.Files)
	defer files.Close()
	if end.State != job.Killed {
		end.State = job.Failed
		log := readTail(ctx, files, staged.control().Join(LogName), logTail)
		end.Error = explainExit(strings.TrimSpace(fmt.Sprintf("the job's coordinator ended early: %s\n%s", end.Error, log)))
	}
	end.Error = staged.Job.Redact(end.Error)
	end.Finished, end.Waiting = cmp.Or(end.Finished, time.Now()), ""
	record := &history{Job: end}

	output, committed, err := takeOverOutput(ctx, files, staged)
	switch {
	case committed != nil:
		record, err = committed, nil
	case errors.Is(err, commit.ErrNotOurs):
		err = nil
	case err == nil:
		err = output.Abort(ctx)
	}
	if err != nil {
		return nil, err
	}
	if earlier, err := readGob[history](ctx, files, s.home.history(end.ID)); earlier != nil || err != nil {
		return earlier, err
	}
	return record, writeGob(ctx, files, s.home.history(end.ID), record)
}

// takeOverOutput empties and returns a job's unfinished output. If instead a coordinator has committed it and
// died before writing the history, that history is returned.
func takeOverOutput(ctx context.Context, files fsys.FS, staged *stagedJob) (commit.Job, *history, error) {
	outcome := staged.control().Join(outcomeName)
	output, err := commit.Resume(ctx, files, staged.Job.Commit)
	if err == nil {
		return output, nil, files.RemoveAll(ctx, outcome)
	}
	if !errors.Is(err, commit.ErrNotOurs) {
		return nil, nil, err
	}
	if there, statErr := fsys.Exists(ctx, files, staged.Job.Commit.Output); !there {
		return nil, nil, cmp.Or(statErr, err)
	}
	committed, readErr := readGob[history](ctx, files, outcome)
	if committed != nil {
		return nil, committed, nil
	}
	return nil, nil, cmp.Or(readErr, err)
}

// removeStaging uses the job's own keys, which the session may lack.
func removeStaging(ctx context.Context, staged *stagedJob) error {
	files := mount.New(staged.Job.Files)
	defer files.Close()
	return staged.remove(ctx, files)
}

// tidy removes old histories and binaries, and cleans up after jobs that ended by force while no client watched.
// What it cannot do now is left for the next submission.
func (s *session) tidy(ctx context.Context) {
	histories, _ := s.files.List(ctx, s.home.histories())
	for _, h := range histories {
		if isJobID(h.Path.Base()) && time.Since(h.ModTime) > historyLifetime {
			s.files.Remove(ctx, h.Path)
		}
	}
	folders, _ := s.files.List(ctx, s.home.staging())
	var binaries []fsys.Path
	allKnown := true // which binaries are in use
	for _, folder := range folders {
		if !isJobID(folder.Path.Base()) {
			continue
		}
		staged, err := readGob[stagedJob](ctx, s.files, folder.Path.Join(jobName))
		abandoned := time.Since(folder.ModTime) > historyLifetime
		if staged != nil {
			binaries = append(binaries, staged.Binary)
			s.tidyJob(ctx, staged, abandoned)
		} else if abandoned && (err == nil || errors.Is(err, errOtherBuild) && s.isOver(ctx, folder.Path.Base())) {
			s.files.RemoveAll(ctx, folder.Path)
		} else if err != nil {
			allKnown = false
		}
	}
	if allKnown {
		s.tidyBinaries(ctx, binaries)
	}
}

// isOver reports whether the cluster says that a job has ended, or has forgotten it.
func (s *session) isOver(ctx context.Context, jobID string) bool {
	report, err := s.client.Report(ctx, jobID)
	return report.State.Ended() || errors.Is(err, ErrUnknownJob)
}

func (s *session) tidyJob(ctx context.Context, staged *stagedJob, abandoned bool) {
	record, err := readGob[history](ctx, s.files, s.home.history(staged.Job.ID))
	if record == nil && err == nil {
		// A job that this cluster does not know may be that of another which shares the folder.
		report, err := s.client.Report(ctx, staged.Job.ID)
		ended := err == nil && report.State.Ended() && time.Since(report.Finished) > lastWrites
		if ended || errors.Is(err, ErrUnknownJob) && abandoned {
			record, _ = s.settle(ctx, staged, withReport(staged.Submitted, report))
		}
	}
	if record != nil && (!staged.awaitsPrinting(record.Job.State) || time.Since(record.Job.Finished) > printLifetime) {
		removeStaging(ctx, staged)
	}
}

// withReport returns job brought up to date with the cluster's own account of it.
func withReport(status, report job.Status) job.Status {
	status = withNames(status, report)
	status.State, status.Waiting, status.Error = report.State, report.Waiting, report.Error
	status.Submitted, status.Started, status.Finished = cmp.Or(status.Submitted, report.Submitted), cmp.Or(status.Started, report.Started), report.Finished
	return status
}

// withNames fills the names that job lacks from other.
func withNames(status, other job.Status) job.Status {
	status.Name, status.User = cmp.Or(status.Name, other.Name), cmp.Or(status.User, other.User)
	status.ClusterID, status.Queue = cmp.Or(status.ClusterID, other.ClusterID), cmp.Or(status.Queue, other.Queue)
	status.TrackingURL = cmp.Or(status.TrackingURL, other.TrackingURL)
	return status
}
