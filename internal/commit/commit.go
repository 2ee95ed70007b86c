// Package commit makes a job's output appear whole or not at all.
//
// A job claims its output folder by making it with a marker inside. Each attempt writes below
// _temporary, or on an object store starts uploads to the final names and leaves them open. When all
// tasks have a winner, the coordinator moves the winners' files into place or completes their
// uploads, syncs, and writes _SUCCESS. Any other end removes the folder. If the job is killed
// outright, the marker lets the next job tell that the folder is a dead job's, and reclaim it.
package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
)

// Names in the output folder that are the commit's own.
const (
	successName   = "_SUCCESS"
	temporaryName = "_temporary"
	markerName    = "_running"
)

var (
	// ErrExists means that the output path is taken, by finished output, a running job or anything else.
	ErrExists = errors.New("already exists")
	// ErrNotOurs means that the output path is not, or is no longer, this job's unfinished output.
	ErrNotOurs = errors.New("is not this job's unfinished output")
)

// Config says where and how a job's output is committed.
type Config struct {
	Output      fsys.Path // unless Stdout
	Stdout      bool
	Sync        bool // gostream.output.sync
	MarkSuccess bool // mapreduce.fileoutputcommitter.marksuccessfuljobs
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
	return numbered || name == markerName
}

// checkNotReserved refuses a relative name that could pass for one of the commit's own.
func checkNotReserved(name string) error {
	top, _, _ := strings.Cut(name, "/")
	if top == successName || top == temporaryName || isMarker(top) {
		return fmt.Errorf("a task cannot write %q: the name %s is reserved in the output folder", name, top)
	}
	return nil
}
