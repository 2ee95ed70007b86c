package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
)

const (
	// submissionTime is longer than any client takes from writing the job file to the cluster's knowing the job.
	submissionTime = time.Minute
	// lastWrites is how long processes may go on writing after the cluster has called their job ended.
	lastWrites = 2 * time.Second
	logTail    = 2 << 10
)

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

// isOnItsWay reports whether a job's client may still be handing it to the cluster.
func (s *session) isOnItsWay(ctx context.Context, staged *stagedJob) bool {
	_, err := readFresh(ctx, s.files, staged.control().Join(acceptedName))
	return err != nil && time.Since(staged.Submitted.Submitted) < submissionTime
}

// forgotten stands in for the cluster's report on a job that it once knew.
func forgotten() job.Status {
	return job.Status{State: job.Failed, Error: "the cluster no longer knows the job"}
}

// closeOut does the last duties of a coordinator that ended without them: it removes unfinished output and writes
// the history. end is the cluster's account of the job. Any number of clients may close out the same job.
func (s *session) closeOut(ctx context.Context, staged *stagedJob, end job.Status) (*history, error) {
	if end.State == job.Succeeded { // Its coordinator did write a history, even if this machine cannot see it.
		return &history{Job: end}, nil
	}
	files := mount.New(staged.Job.Files)
	defer files.Close()
	if end.State != job.Killed {
		end.State = job.Failed
		log := readTail(ctx, files, s.home.log(end.ID), logTail)
		end.Error = explainExit(strings.TrimSpace(fmt.Sprintf("the job's coordinator ended early: %s\n%s", end.Error, log)))
	}
	end.Error = staged.Job.Redact(end.Error)
	end.Finished, end.Waiting = cmp.Or(end.Finished, time.Now()), ""
	record := &history{Job: end}

	output, committed, err := takeOverOutput(ctx, files, staged, false)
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
	if err := addHistory(ctx, files, s.home.history(end.ID), record); err != nil {
		return nil, err
	}
	return record, nil
}

// addHistory writes the history of a job that seems to have none. On a mounted file system that may be a cache's
// mistake, so there the file is made only if the server finds that it is new.
func addHistory(ctx context.Context, files fsys.FS, p fsys.Path, record *history) error {
	if !p.IsLocal() {
		return writeGob(ctx, files, p, record)
	}
	data, err := encodeGob(record)
	if err != nil {
		return err
	}
	return fsys.WriteFile(ctx, files, p, data)
}

// takeOverOutput returns a job's unfinished output. If instead a coordinator has committed it and
// then died, it returns that job's history. It fails with commit.ErrNotOurs if neither is the case.
//
// With keepWork, what finished maps have written stays for a new coordinator. That cannot be once a commit has
// begun to move their files. Then, as without keepWork, the output is emptied.
func takeOverOutput(ctx context.Context, files fsys.FS, staged *stagedJob, keepWork bool) (commit.Job, *history, error) {
	outcome, takeOver := staged.control().Join(outcomeName), commit.Resume
	if keepWork {
		_, err := readFresh(ctx, files, outcome)
		if errors.Is(err, fs.ErrNotExist) {
			takeOver = commit.Continue
		} else if err := staged.shuffle(files).Forget(ctx); err != nil {
			return nil, nil, err
		}
	}
	output, err := takeOver(ctx, files, staged.Job.Commit)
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

// shuffle returns the folder of the maps' output.
func (s *stagedJob) shuffle(files fsys.FS) *schedule.Staging {
	return &schedule.Staging{FS: files, Dir: s.Data.Join(shuffleName)}
}

// removeStaging uses the job's own keys, which the session may lack.
func removeStaging(ctx context.Context, staged *stagedJob) error {
	files := mount.New(staged.Job.Files)
	defer files.Close()
	return staged.remove(ctx, files)
}

// withReport returns status brought up to date with the cluster's own account of it.
func withReport(status, report job.Status) job.Status {
	status = withNames(status, report)
	status.State, status.Waiting, status.Error = report.State, report.Waiting, report.Error
	status.Submitted, status.Started, status.Finished = cmp.Or(status.Submitted, report.Submitted), cmp.Or(status.Started, report.Started), report.Finished
	return status
}

// withNames fills the names that status lacks from other.
func withNames(status, other job.Status) job.Status {
	status.Name, status.User = cmp.Or(status.Name, other.Name), cmp.Or(status.User, other.User)
	status.ClusterID, status.Queue = cmp.Or(status.ClusterID, other.ClusterID), cmp.Or(status.Queue, other.Queue)
	status.TrackingURL = cmp.Or(status.TrackingURL, other.TrackingURL)
	return status
}
