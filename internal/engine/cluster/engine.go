// Package cluster holds what the cluster engines share.
//
// The client stages a job's files and submits a coordinator (submit.go), and follows it (handle.go).
// The coordinator (serve.go) has its engine start workers, and passes them the scheduler's orders (pool.go).
// An engine supplies only what this file declares.
package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
)

// ErrUnknownJob means that the cluster has no record of a job.
var ErrUnknownJob = errors.New("no such job")

// Engine is one kind of cluster.
type Engine interface {
	// Connect is called in the client. The cluster is first contacted by the Client's methods.
	Connect(site plan.Site) Client
	// Join is called in the coordinator. The Allocation outlives ctx.
	Join(ctx context.Context, launch Launch) (Allocation, error)
	// Host is called in the coordinator. It returns the name or address by which other machines reach this one.
	Host(ctx context.Context) (string, error)
	// Node describes the machine of the calling coordinator or worker.
	Node() (Node, error)
}

// Engines finds the Engine of a job.
type Engines map[plan.Engine]Engine

// Node is what the cluster tells a process about its machine.
type Node struct {
	LocalDirs []string // for spills, unless the job names others
	ClusterID string   // the cluster's own name for the job

	// CleansLocalDirs means that the cluster removes LocalDirs however the job ends, so they are always used,
	// and the job's workers on the node can share files there.
	CleansLocalDirs bool

	// TermEndsJob, if set, is asked after SIGTERM whether no other coordinator will follow, so that this one must clean up.
	TermEndsJob func(context.Context) bool
}

// Launch is what an engine needs to start a job's processes.
type Launch struct {
	Job     *plan.Job
	Files   *mount.Table
	Binary  fsys.Path // shared with the user's other jobs
	JobFile fsys.Path // in the job's staging folder
	Log     fsys.Path // where an engine may send the coordinator's standard error, which explains an end with no history
	Address string    // the coordinator's; set for Join
}

// CoordinatorArgs returns the words that follow the binary's name. jobFile is that file's name on the node.
func CoordinatorArgs(jobFile string) []string { return []string{"coordinator", jobFile} }

// WorkerArgs is CoordinatorArgs for a worker.
func WorkerArgs(jobFile, address, workerID string) []string {
	return []string{"worker", jobFile, address, workerID}
}

// Client talks to a cluster's manager. It is safe for concurrent use.
type Client interface {
	// Check refuses a job that Submit would refuse, as far as that can be told without leaving a trace on the cluster.
	Check(ctx context.Context, planned *plan.Job) error
	// Name tells this cluster from others that share the user's home. It is empty if that cannot be done.
	Name(ctx context.Context) string
	// NewJobID is called before anything is staged.
	NewJobID(ctx context.Context) (string, error)
	// Submit has the cluster start the coordinator.
	Submit(ctx context.Context, launch Launch) error
	// Report returns what the cluster itself knows of a job, with its diagnostics as Error, or ErrUnknownJob.
	Report(ctx context.Context, jobID string) (job.Status, error)
	// Kill ends a job by force, and returns when it has ended.
	Kill(ctx context.Context, jobID string) error
	// List reports on gostream's jobs.
	List(ctx context.Context) ([]job.Status, error)
	Close() error
}

// Allocation is the coordinator's share of a cluster. It is safe for concurrent use.
type Allocation interface {
	// Restarts returns how many coordinators the job has had before this one.
	Restarts() int
	// Want replaces the last demand, and never blocks. Its slots are in addition to those of the workers announced so far.
	Want(schedule.Demand)
	// Stop ends a worker and gives its share back. It never blocks.
	Stop(workerID string)
	// Events is read until Finish or Close is called.
	Events() <-chan WorkerEvent
	// Finish stops all workers, and tells the cluster how the job ended.
	Finish(ctx context.Context, status job.Status) error
	// Close ends the Allocation's goroutines. If Finish was not called, the cluster may start another coordinator.
	Close() error
}

// WorkerEventKind tells what a WorkerEvent reports.
type WorkerEventKind uint8

const (
	WorkerStarted     WorkerEventKind = iota // sent before the worker can connect
	WorkerEnded                              // only Worker.ID need be set
	AllocationLost                           // no more workers are to be had, so the job fails
	AllocationRevoked                        // another coordinator may have taken over, so this one leaves all as it is
	ClusterSized                             // Nodes has changed
	WorkerRecalled                           // the cluster wants this worker back, and will kill it soon
	RoomWanted                               // other jobs wait for so many Workers; replaces the last such event
)

// WorkerEvent is news from the cluster's manager.
type WorkerEvent struct {
	Kind      WorkerEventKind
	Worker    schedule.Worker
	Reason    string
	Blameless bool // the worker was preempted, or lost with its node
	Nodes     int  // how many could run workers

	// Of RoomWanted: how many workers should be given back, of those that have been ready for this long.
	Workers   int
	OlderThan time.Duration
}
