package cluster

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
)

const (
	historyLifetime = 30 * 24 * time.Hour
	// printLifetime is how long output waits for a submitter that has not printed it.
	printLifetime = 24 * time.Hour
)

// isJobID and digestPattern match the names that we could have made. Nothing else is tidied away, in case a home is also put to other uses.
func isJobID(name string) bool {
	id, ok := job.ParseID(name)
	return ok && id.String() == name
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// tidy removes old histories and binaries, and cleans up after jobs that ended by force while no client watched.
// What it cannot do now is left for the next submission.
func (s *session) tidy(ctx context.Context, clusterName string) {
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
		id := folder.Path.Base()
		if !isJobID(id) {
			continue
		}
		staged, err := readGob[stagedJob](ctx, s.files, folder.Path.Join(jobName))
		abandoned := time.Since(folder.ModTime) > historyLifetime
		switch {
		case staged != nil:
			binaries = append(binaries, staged.Binary)
			s.tidyJob(ctx, staged, abandoned || clusterName != "" && clusterName == staged.ClusterName)
		case abandoned && (err == nil || errors.Is(err, errOtherBuild) && s.isOver(ctx, id)):
			s.files.RemoveAll(ctx, s.home.log(id))
			s.files.RemoveAll(ctx, folder.Path)
		case err != nil:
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

// tidyJob cleans up after a job if it has ended. Slurm forgets a job five minutes after its end, but a job that this
// cluster does not know may also be running on another that shares the home. unknownMeansEnded rules that out.
func (s *session) tidyJob(ctx context.Context, staged *stagedJob, unknownMeansEnded bool) {
	record, err := readGob[history](ctx, s.files, s.home.history(staged.Job.ID))
	if record == nil && err == nil {
		onItsWay := s.isOnItsWay(ctx, staged) // first, as the job may arrive while the cluster is asked
		report, err := s.client.Report(ctx, staged.Job.ID)
		ended := err == nil && report.State.Ended() && time.Since(report.Finished) > lastWrites
		if errors.Is(err, ErrUnknownJob) && unknownMeansEnded && !onItsWay {
			ended, report = true, forgotten()
		}
		if ended {
			record, _ = s.closeOut(ctx, staged, withReport(staged.Submitted, report))
		}
	}
	if record != nil && (!staged.awaitsPrinting(record.Job.State) || time.Since(record.Job.Finished) > printLifetime) {
		removeStaging(ctx, staged)
	}
}
