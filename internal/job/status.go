// Package job is plain data about a job, as it is seen from outside on any engine: the names of its attempts,
// its counters, its status and its failures.
//
// These types travel as gob and JSON, and are stored in job records and cluster histories. Both encodings go by
// the names of fields, so a field may be added but never renamed.
package job

import (
	"fmt"
	"slices"
	"time"
)

// State is the stage of a job, or the outcome of an attempt.
type State uint8

const (
	Prep State = iota // submitted, and waiting for the cluster
	Running
	Succeeded
	Failed
	Killed
)

func stateNames() []string { return []string{"PREP", "RUNNING", "SUCCEEDED", "FAILED", "KILLED"} }

// String returns Hadoop's name for the state.
func (s State) String() string {
	if names := stateNames(); int(s) < len(names) {
		return names[s]
	}
	return fmt.Sprintf("State(%d)", s)
}

// Ended reports whether the state is final.
func (s State) Ended() bool { return s >= Succeeded }

// MarshalText returns the state's name.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a state's name.
func (s *State) UnmarshalText(name []byte) error {
	i := slices.Index(stateNames(), string(name))
	if i < 0 {
		return fmt.Errorf("unknown job state %q", name)
	}
	*s = State(i)
	return nil
}

// Status is a snapshot of a job. Its maps and slices are shared and must not be changed.
type Status struct {
	ID, Name, User string
	Engine         string
	ClusterID      string // YARN's application id, or Slurm's job id
	Queue          string
	TrackingURL    string

	State   State
	Waiting string // the cluster's reason for not having started the job

	Submitted, Started, Finished time.Time

	Map, Reduce PhaseProgress
	Counters    Counters // of at most one attempt of each task

	Error         string    // why the job failed or was killed
	Failure       *Failure  // set if a task was the cause
	FailedAttempt AttemptID // the attempt that Failure is of
	StdoutClosed  bool      // the cause was that the reader of standard output went away

	Attempts []Attempt // in order of their start; set once the job has ended
}

// PhaseProgress is the progress of the maps or of the reducers.
type PhaseProgress struct {
	Tasks, Running, Succeeded int
	Failed                    int // tasks, not attempts
	Bytes, TotalBytes         int64
	Fraction                  float64 // from 0 to 1
	Growing                   bool    // standard input is still arriving, so the totals will rise
	Status                    string  `json:",omitempty"` // the text of the latest reporter:status: line of any task
}

// Attempt is the record of one try of a task.
type Attempt struct {
	ID                AttemptID
	Host              string
	Outcome           State // Succeeded only for the attempt whose output counts
	Speculative       bool
	Started, Finished time.Time
	Input             []FileRange // of a map: the first, and the second if there are more
	Note              string      // why it was killed
	Counters          Counters
	Stats             Stats
	Failure           *Failure
}

// EventKind tells what an Event reports.
type EventKind uint8

const (
	Notice        EventKind = iota // the course of the job, such as a lost worker
	Warning                        // something that the user should mend
	Stderr                         // one line of a command's standard error, without its end
	AttemptFailed                  // Failure says how
)

// Event is something that a job has to tell its user.
type Event struct {
	Time    time.Time
	Kind    EventKind
	Attempt AttemptID // zero if the event is about the whole job
	Text    string    // may hold any bytes
	Failure *Failure
	Final   bool // the failure ends the job
}
