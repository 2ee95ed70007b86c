// Package engine starts a job where its plan says, and gives one kind of handle for it.
package engine

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/engine/local"
	"github.com/gostream/gostream/internal/engine/slurm"
	"github.com/gostream/gostream/internal/engine/yarn"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// Handle is a job on any engine. It is safe for concurrent use.
type Handle interface {
	ID() string
	// Status does not wait. A final state shows only once the job is cleaned up.
	Status(ctx context.Context) (job.Status, error)
	// Watch calls each, which may be nil, for the job's events from its start.
	// It returns nil when the job has ended in any state and is cleaned up.
	Watch(ctx context.Context, each func(job.Event)) error
	// Kill returns when the job is cleaned up. A job that has ended stays as it is.
	Kill(ctx context.Context) error
	// Close frees the handle. The job runs on.
	Close() error
}

// Streams are the standard streams of a job that uses them.
type Streams struct {
	Stdin  io.Reader
	Stdout io.Writer
}

// clusters holds every engine but the local one.
var clusters = cluster.Engines{plan.YARN: yarn.Engine{}, plan.Slurm: slurm.Engine{}}

// Check finds what Submit would refuse in a job's binary, its request to the cluster or its output folder. It changes nothing.
func Check(ctx context.Context, planned *plan.Job) (err error) {
	if engine := clusters[planned.Engine]; engine != nil {
		err = cluster.Check(ctx, engine, planned)
	}
	if err == nil && !planned.Commit.Stdout {
		files := mount.New(planned.Files)
		defer files.Close()
		claim := planned.Commit
		claim.Cluster = false // it is the client that looks at the folder
		err = commit.Check(ctx, files, claim, planned.Input.Paths)
	}
	return plan.LaunchError(err)
}

// Submit lists a job's input, claims its output and starts it. The job outlives ctx.
// job.ID is set by the cluster, or for a local job if it is empty. Errors carry Hadoop's exit status.
func Submit(ctx context.Context, planned *plan.Job, s Streams) (h Handle, err error) {
	if engine := clusters[planned.Engine]; engine != nil {
		h, err = cluster.Submit(ctx, engine, planned, s.Stdin, s.Stdout)
	} else {
		if planned.ID == "" {
			planned.ID = job.NewID()
		}
		h, err = local.Start(ctx, planned, local.Options{Stdin: s.Stdin, Stdout: s.Stdout})
	}
	if err != nil {
		return nil, plan.LaunchError(err)
	}
	return h, nil
}

// Attach returns the handle of a cluster's job, running or ended, by its job id.
// If there is none, the error matches cluster.ErrUnknownJob.
func Attach(ctx context.Context, site plan.Site, id string) (Handle, error) {
	engine := clusters[site.Engine]
	if engine == nil {
		return nil, fmt.Errorf("%s: %w", id, cluster.ErrUnknownJob)
	}
	h, err := cluster.Attach(ctx, engine, site, id)
	if err != nil {
		return nil, err
	}
	return h, nil
}

// List returns gostream's jobs on a cluster, and none for the local engine.
func List(ctx context.Context, site plan.Site) ([]job.Status, error) {
	engine := clusters[site.Engine]
	if engine == nil {
		return nil, nil
	}
	return cluster.List(ctx, engine, site)
}

// Coordinate is the hidden command "coordinator". End ctx on SIGTERM.
func Coordinate(ctx context.Context, args []string) error {
	return cluster.Coordinate(ctx, args, clusters)
}

// Work is the hidden command "worker". End ctx on SIGTERM.
func Work(ctx context.Context, args []string) error {
	return cluster.Work(ctx, args, clusters, os.Stderr)
}
