package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/gostream/gostream/internal/engine/wire"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// What a job's control folder holds.
const (
	jobName      = "job"      // a stagedJob, written last
	splitsName   = "splits"   // []input.Split
	addressName  = "address"  // a contact
	outcomeName  = "outcome"  // the history that holds if the commit that was begun went through
	acceptedName = "accepted" // empty; shows that the cluster has known the job
)

// What a job's data folder holds.
const (
	probeName   = "probe" // empty; shows that files can be made
	shippedName = "shipped"
	stdinName   = "stdin"
	stdoutName  = "stdout"
	shuffleName = "shuffle"
)

// A home's shared copies of the program are at binaries/DIGEST/gostream.
const (
	binariesName = "binaries"
	binaryName   = "gostream"
)

// A gob file starts with a header line that names its format.
//
// Histories are kept for weeks and every later build must read them, so their types may only gain fields.
// The other files last as long as their job, and only a build with the same stagingHeader can read them.
// Workers and clients read the job file before they connect, so its header also guards package wire's messages.
const historyHeader = "gostream cluster 1\n"

func stagingHeader() string {
	return "gostream job " + wire.Fingerprint(stagedJob{}, contact{}, []input.Split{}) + "\n"
}

func headerOf(value any) string {
	if _, isHistory := value.(*history); isHistory {
		return historyHeader
	}
	return stagingHeader()
}

var errOtherBuild = errors.New("written by another build of gostream")

// home is a user's folder on a cluster. It holds .staging/JOB while a job runs, and history/JOB afterwards.
type home fsys.Path

func (h home) staging() fsys.Path             { return fsys.Path(h).Join(".staging") }
func (h home) histories() fsys.Path           { return fsys.Path(h).Join("history") }
func (h home) binaries() fsys.Path            { return fsys.Path(h).Join(binariesName) }
func (h home) control(jobID string) fsys.Path { return h.staging().Join(jobID) }

// log lies beside the control folder: NFS cannot remove a folder while a file in it is open.
func (h home) log(jobID string) fsys.Path { return h.staging().Join(jobID + ".log") }

func (h home) history(jobID string) fsys.Path { return h.histories().Join(jobID) }

// stagedJob is what every process of a job starts from.
type stagedJob struct {
	Job         *plan.Job
	Submitted   job.Status
	Key         wire.Key
	Home        home
	ClusterName string // from Client.Name
	Binary      fsys.Path
	Data        fsys.Path // the control folder, unless gostream.staging.dir is set
	Stdout      bool      // the output lies in Data, for the submitter to print
}

func (s *stagedJob) control() fsys.Path { return s.Home.control(s.Job.ID) }

// remove deletes the staging folders: the job file last, as it names the rest. In a bucket their open uploads go with them.
func (s *stagedJob) remove(ctx context.Context, files fsys.FS) error {
	ctx = context.WithoutCancel(ctx)
	if err := files.RemoveAll(ctx, s.Data); err != nil {
		return err
	}
	return errors.Join(files.RemoveAll(ctx, s.Home.log(s.Job.ID)), files.RemoveAll(ctx, s.control()))
}

// awaitsPrinting reports whether the staging folders must stay for the submitter after the job has ended so.
func (s *stagedJob) awaitsPrinting(end job.State) bool { return s.Stdout && end == job.Succeeded }

// contact is how to reach the current coordinator.
type contact struct {
	Address  string
	Restarts int // each coordinator numbers its events from 0
}

// history is what is kept of a job that has ended.
type history struct {
	Job        job.Status
	Events     []job.Event
	FirstEvent int
	Restarts   int
}

// writeGob makes or replaces a file in one step.
func writeGob(ctx context.Context, files fsys.FS, p fsys.Path, value any) error {
	data, err := encodeGob(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", p, err)
	}
	return fsys.ReplaceFile(ctx, files, p, data)
}

func encodeGob(value any) ([]byte, error) {
	data := bytes.NewBufferString(headerOf(value))
	err := gob.NewEncoder(data).Encode(value)
	return data.Bytes(), err
}

// readGob returns nil if the file does not exist.
func readGob[T any](ctx context.Context, files fsys.FS, p fsys.Path) (*T, error) {
	data, err := readFresh(ctx, files, p)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	value := new(T)
	data, ok := bytes.CutPrefix(data, []byte(headerOf(value)))
	if !ok {
		return nil, fmt.Errorf("%s was %w; %s", p, errOtherBuild, sameBuildAdvice)
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(value); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", p, err)
	}
	return value, nil
}

// mustReadGob is readGob for a file that has to exist.
func mustReadGob[T any](ctx context.Context, files fsys.FS, p fsys.Path) (*T, error) {
	value, err := readGob[T](ctx, files, p)
	if value == nil && err == nil {
		err = fmt.Errorf("%s: %w", p, fs.ErrNotExist)
	}
	return value, err
}

// readTail returns the last bytes of a file, or none if it cannot be read.
func readTail(ctx context.Context, files fsys.FS, p fsys.Path, limit int64) []byte {
	info, err := files.Stat(ctx, p)
	if err != nil {
		return nil
	}
	r, err := files.Open(ctx, p, max(0, info.Size-limit))
	if err != nil {
		return nil
	}
	defer r.Close()
	tail, _ := io.ReadAll(io.LimitReader(r, limit))
	return bytes.TrimSpace(tail)
}

// makePrivate makes a folder that only its owner may enter. It fails if the folder is another user's.
func makePrivate(ctx context.Context, files fsys.FS, dir fsys.Path) error {
	if err := files.MkdirAll(ctx, dir); err != nil {
		return err
	}
	return files.Chmod(ctx, dir, 0o700)
}
