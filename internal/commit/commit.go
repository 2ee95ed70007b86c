// Package commit makes a job's output appear whole or not at all.
//
// A job first claims its output folder, by making it with a marker inside. Each attempt of a task writes
// into a folder of its own below _temporary. The coordinator accepts one attempt of each task, the winner.
// Here the first attempt of reducer 1 has failed, and the second has won:
//
//	out/_running
//	out/_temporary/attempt_7_0001_r_000000_0/part-00000
//	out/_temporary/attempt_7_0001_r_000001_0/part-00001   (half written)
//	out/_temporary/attempt_7_0001_r_000001_1/part-00001
//
// When every task has a winner, the coordinator commits:
//
//  1. It checks that the claim is still its own.
//  2. It moves the winners' files up into out, and removes _temporary with whatever the others left.
//  3. It syncs the files and folders.
//  4. It writes _SUCCESS, and removes the marker.
//
// That leaves
//
//	out/_SUCCESS
//	out/part-00000
//	out/part-00001
//
// A job that fails, at any of these steps or before, removes the folder. A job that is killed outright
// cannot, so the next job on that path does, if the marker proves that the folder is a dead job's (reclaim.go).
//
// Three things vary:
//
//   - The claim is a locked file where one process writes to a local disk (locked.go),
//     and a series of signed files elsewhere (signed.go).
//   - An object store cannot rename, so there an attempt uploads to the final name and leaves the upload
//     open, which keeps it invisible, and step 2 completes the winners' uploads (storage.go).
//   - A job that overwrites does all of the above in a hidden folder beside out,
//     and then puts that in the place of the old output (overwrite.go).
//
// Standard output has the same two interfaces, Job and Attempts, and no folder (stream.go).
package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
)

// Names in the output folder that are the commit's own.
const (
	successName   = "_SUCCESS"
	temporaryName = "_temporary"
	markerName    = "_running"
	// movingName marks a folder into which the commit has begun to move files that are not named like parts.
	movingName = markerName + ".moving"
)

var (
	// ErrExists means that the output path is taken, by finished output, a running job or anything else.
	ErrExists error = existsError{}
	// ErrNotOurs means that the output path is not, or is no longer, this job's unfinished output.
	ErrNotOurs = errors.New("is not this job's unfinished output")
)

// existsError also matches fs.ErrExist.
type existsError struct{}

func (existsError) Error() string { return "already exists" }

func (existsError) Is(target error) bool { return target == fs.ErrExist }

// Config says where and how a job's output is committed.
type Config struct {
	Output      fsys.Path // unless Stdout
	Stdout      bool
	Sync        bool // gostream.output.sync
	MarkSuccess bool // mapreduce.fileoutputcommitter.marksuccessfuljobs
	// Overwrite lets the job replace another's finished output, once its own is complete: gostream.output.overwrite.
	Overwrite bool
	// Cluster means that the job spans processes: its claim belongs to JobID, and outlasts the process that made it.
	Cluster bool
	JobID   string
}

// Manifest lists what one attempt wrote. The zero value is an attempt that wrote nothing.
type Manifest struct {
	Dir     fsys.Path // holds the Entries
	Entries []Entry   // a folder comes before its content
	Uploads []fsys.Upload
}

// Entry is a file or folder of an attempt.
type Entry struct {
	Name  string // relative to the attempt's folder, and later to the output
	IsDir bool
	Dirty bool // it still needs a sync
}

// Job is the coordinator's side of the output. Its methods are called from one goroutine at a time.
type Job interface {
	// Accept takes m as the output of its task. Order is the task's rank on standard output, from 0
	// with no gaps, or negative if it has none. A tolerated failure is accepted with an empty Manifest.
	Accept(ctx context.Context, order int, m Manifest) error
	// Discard drops the output of an attempt that finished and did not win.
	Discard(ctx context.Context, m Manifest) error
	// Commit publishes what was accepted and drops what other attempts left. If it fails, it aborts.
	Commit(ctx context.Context) error
	// Abort drops everything, even if ctx has ended. After Commit or Abort it does nothing.
	Abort(ctx context.Context) error
}

// Attempts is a worker's side of the output, safe for concurrent use.
type Attempts interface {
	// Open starts an attempt, whose writes end with ctx. Order is as for Job.Accept;
	// if it is negative, the attempt has side files at most.
	Open(ctx context.Context, id job.AttemptID, order int) (Attempt, error)
}

// Attempt is the output of one attempt. End it with Finish or Abort.
type Attempt interface {
	// Create starts a file, which has no buffer. The name may hold folders, and may not leave the output.
	Create(name string) (io.WriteCloser, error)
	// SideDir is the URI of a folder whose content joins the output: mapreduce.task.output.dir.
	SideDir() string
	// Finish closes the files that are still open. If it fails, it aborts.
	Finish() (Manifest, error)
	// Abort drops what was written. After Finish or Abort it does nothing.
	Abort() error
}

// outputError names the output as Hadoop's message does.
func outputError(output fsys.Path, kind error, detail string) error {
	return fmt.Errorf("%s %s %w%s", "Output directory", output, kind, detail)
}

func isMarker(name string) bool {
	_, numbered := claimNumber(name)
	return numbered || name == markerName || name == movingName
}

// checkNotReserved refuses a relative name that could pass for one of the commit's own.
func checkNotReserved(name string) error {
	top, _, _ := strings.Cut(name, "/")
	if top == successName || top == temporaryName || isMarker(top) {
		return fmt.Errorf("a task cannot write %q: the name %s is reserved in the output folder", name, top)
	}
	return nil
}
