package stream

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/conf/cmdline"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// State is the stage of a job, by Hadoop's name for it.
type State string

const (
	Prep      State = "PREP" // waiting for the cluster
	Running   State = "RUNNING"
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
	// Unknown comes only from [List], for a job whose cluster could not be asked. Status.Err says why.
	Unknown State = "UNKNOWN"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s == Succeeded || s == Failed || s == Killed }

// Status is a snapshot of a job.
type Status struct {
	ID, Name, User string
	Engine         string // local, yarn or slurm

	// On a cluster: YARN's application id or Slurm's job id, the queue, and the job's page if it has one.
	ClusterID, Queue, TrackingURL string

	State   State
	Waiting string // the cluster's reason for not having started the job

	Submitted, Finished time.Time
	Map, Reduce         Progress
	Counters            map[string]map[string]int64 // by group, then name

	// Err is why a job ended without success: a *TaskError, ErrKilled, ErrStdoutClosed or another error.
	Err error `json:"-"`
}

// Progress tells how far the maps or the reducers are.
type Progress struct {
	Fraction                  float64 // from 0 to 1
	Tasks, Running, Succeeded int
	Bytes, TotalBytes         int64  // of their input
	Growing                   bool   // standard input is still arriving, so the totals will rise
	Status                    string // the text of the latest reporter:status: line of any of their commands
}

// TaskError tells how one attempt of a task failed. A field that does not apply is empty.
type TaskError struct {
	Attempt string // such as attempt_1714555800000_0001_m_000003_0
	Task    string // such as map:3, which is how the command's -replay names it
	Message string
	Command string   // as it was split into words, quoted for a shell
	Exit    string   // the command's exit status or signal
	Host    string   // the machine that ran it
	Input   []string // each as a path and a range of bytes
	Stderr  []string // the command's last lines
	Hints   []string // what may mend it
}

func (e *TaskError) Error() string { return e.Attempt + ": " + e.Message }

// EventKind tells what an Event reports.
type EventKind int

const (
	Notice        EventKind = iota // the course of the job
	Warning                        // something that the user should mend
	Stderr                         // one line of a command's standard error
	AttemptFailed                  // see Err
)

// Event is something that a job has to tell its user.
type Event struct {
	Time    time.Time
	Kind    EventKind
	Attempt string     // empty if the event is about the whole job
	Text    string     // may hold any bytes
	Err     *TaskError // of AttemptFailed
	Final   bool       // Err ends the job
}

// The functions below take the job's plan, or nil if that is not known.

func publicStatus(status job.Status, planned *plan.Job) Status {
	public := Status{
		ID: status.ID, Name: status.Name, User: status.User, Engine: status.Engine,
		ClusterID: status.ClusterID, Queue: status.Queue, TrackingURL: status.TrackingURL,
		State: State(status.State.String()), Waiting: status.Waiting, Submitted: status.Submitted, Finished: status.Finished,
		Map: publicProgress(status.Map), Reduce: publicProgress(status.Reduce),
		Counters: make(map[string]map[string]int64, len(status.Counters)),
	}
	for group, values := range status.Counters {
		public.Counters[group] = maps.Clone(values)
	}
	switch {
	case status.State == job.Succeeded || !status.State.Ended():
	case status.StdoutClosed:
		public.Err = ErrStdoutClosed
	case status.State == job.Killed:
		public.Err = ErrKilled
		if reason, ok := strings.CutPrefix(status.Error, ErrKilled.Error()); ok && reason != "" { // such as Slurm's time limit
			public.Err = fmt.Errorf("%w%s", ErrKilled, reason)
		}
	case status.Failure != nil:
		public.Err = publicFailure(status.FailedAttempt, status.Failure, planned)
	default:
		public.Err = errors.New(status.Error)
	}
	return public
}

func publicProgress(p job.PhaseProgress) Progress {
	return Progress{
		Fraction: p.Fraction, Tasks: p.Tasks, Running: p.Running, Succeeded: p.Succeeded,
		Bytes: p.Bytes, TotalBytes: p.TotalBytes, Growing: p.Growing, Status: p.Status,
	}
}

func publicEvent(e job.Event, planned *plan.Job) Event {
	public := Event{Time: e.Time, Text: e.Text, Final: e.Final}
	if e.Attempt.Job != "" {
		public.Attempt = e.Attempt.String()
	}
	switch e.Kind {
	case job.Warning:
		public.Kind = Warning
	case job.Stderr:
		public.Kind = Stderr
	case job.AttemptFailed:
		public.Kind, public.Err = AttemptFailed, publicFailure(e.Attempt, e.Failure, planned)
	}
	return public
}

func publicFailure(id job.AttemptID, f *job.Failure, planned *plan.Job) *TaskError {
	public := &TaskError{
		Attempt: id.String(), Task: fmt.Sprintf("%s:%d", id.Kind, id.Task),
		Message: f.Message, Command: cmp.Or(cmdline.Join(f.Stages), f.Command), Exit: f.Exit, Host: f.Host,
		Stderr: append([]string(nil), f.Stderr...),
	}
	for _, piece := range f.Input {
		public.Input = append(public.Input, fmt.Sprintf("%s, bytes %d to %d", piece.Path, piece.Start, piece.Start+piece.Length))
	}
	if f.Hint != "" {
		public.Hints = append(public.Hints, f.Hint)
	}
	if planned != nil {
		if hint := planned.Hint(f.Stderr); hint != "" {
			public.Hints = append(public.Hints, hint)
		}
	}
	return public
}
