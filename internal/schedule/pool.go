package schedule

import (
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task"
)

// Pool is an engine's workers, as the scheduler sees them.
// The scheduler calls it from one goroutine, and no method may wait for Events to be read.
type Pool interface {
	// Events reports on workers and attempts. Every started attempt gets one Ended, unless its worker is Lost.
	Events() <-chan Event
	// Start runs an attempt on a worker that has a free slot.
	Start(worker string, spec task.Spec)
	// Kill asks for an attempt to end soon. It may still succeed.
	Kill(worker string, id job.AttemptID)
	// Release gives an idle worker back. Later events about it are ignored.
	Release(worker string)
	// Want replaces the previous demand.
	Want(Demand)
}

// Worker is a process that runs attempts.
type Worker struct {
	ID            string
	Node          string // the unit that fails; several nodes may share a host
	Host          string // as the file system names it in block locations
	Slots         int    // attempts that it runs at once
	MemoryBytes   int64  // what the cluster granted it and its commands; 0 if unknown
	Maps, Reduces bool   // the kinds of task that it is fit for
}

// Runs reports whether the worker is fit for a kind of task.
func (w Worker) Runs(kind job.TaskKind) bool {
	if kind == job.Reduce {
		return w.Reduces
	}
	return w.Maps
}

// Demand asks for more workers.
type Demand struct {
	Kind     job.TaskKind // Map or Reduce
	Slots    int          // how many more; 0 withdraws
	Hosts    [][]string   // the preferred hosts of the first waiting tasks; at most Slots entries
	Avoid    []string     // values of Worker.Node
	Progress float64      // of the whole job, from 0 to 1
}

// Event is one of Sized, Joined, Lost, Progressed, Ended and Broken.
type Event interface{ event() }

// Sized says on how many nodes workers could be had. A pool need not send it.
type Sized struct{ Nodes int }

// Joined says that a worker is ready for attempts.
type Joined struct{ Worker Worker }

// Lost says that a worker is gone, and its attempts with it.
type Lost struct {
	Worker    string
	Reason    string
	Blameless bool // preempted or lost with its node, which is no failure of its attempts
}

// Progressed says how far an attempt has come.
type Progressed struct {
	ID       job.AttemptID
	Progress task.Progress
}

// Ended says that an attempt is over. It succeeded if Failure is nil.
type Ended struct {
	ID      job.AttemptID
	Result  task.Result
	Failure *job.Failure
	// GiveBack asks for the worker to be released, unless it runs another attempt.
	GiveBack bool
}

// Broken says that the pool can get no more work done, which fails the job.
type Broken struct{ Err error }

func (Sized) event()      {}
func (Joined) event()     {}
func (Lost) event()       {}
func (Progressed) event() {}
func (Ended) event()      {}
func (Broken) event()     {}
