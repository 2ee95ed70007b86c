// Package engine starts a job where its plan says, and gives one kind of handle for it.
package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gostream/gostream/internal/conf/secret"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/engine/local"
	"github.com/gostream/gostream/internal/engine/slurm"
	"github.com/gostream/gostream/internal/engine/yarn"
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

// Site is what is needed to reach a cluster.
type Site = cluster.Site

// NewLocalID returns an id for a job that has no cluster to give it one.
func NewLocalID() string { return job.NewID() }

// Submit lists a job's input, claims its output and starts it. The job outlives ctx.
// job.ID is set by the cluster, or for a local job if it is empty. Errors carry Hadoop's exit status.
func Submit(ctx context.Context, planned *plan.Job, s Streams) (h Handle, err error) {
	if planned.Engine != plan.Local {
		h, err = cluster.Submit(ctx, clusterOf(planned.Engine), planned, s.Stdin, s.Stdout)
	} else {
		if planned.ID == "" {
			planned.ID = NewLocalID()
		}
		h, err = local.Start(ctx, planned, local.Options{Stdin: s.Stdin, Stdout: s.Stdout})
	}
	if err != nil {
		return nil, plan.LaunchError(err)
	}
	return h, nil
}

// Attach returns the handle of a cluster's job, running or ended, by its job or application id.
// If there is none, the error matches cluster.ErrUnknownJob.
func Attach(ctx context.Context, site Site, id string) (Handle, error) {
	if site.Engine == plan.Local {
		return nil, fmt.Errorf("%s: %w", id, cluster.ErrUnknownJob)
	}
	h, err := cluster.Attach(ctx, clusterOf(site.Engine), site, id)
	if err != nil {
		return nil, err
	}
	return h, nil
}

// List returns gostream's jobs on a cluster, and none for the local engine.
func List(ctx context.Context, site Site) ([]job.Status, error) {
	if site.Engine == plan.Local {
		return nil, nil
	}
	return cluster.List(ctx, clusterOf(site.Engine), site)
}

// Locator returns the properties by which another process finds a job's cluster. None is a secret.
func Locator(planned *plan.Job) map[string]string {
	if planned.Engine == plan.Local {
		return nil
	}
	locator := map[string]string{"mapreduce.framework.name": planned.Engine.String()}
	for name, value := range planned.Properties {
		for _, prefix := range []string{
			"fs.defaultFS", "dfs.nameservices", "dfs.ha.namenodes.", "dfs.namenode.rpc-address", "dfs.client.use.datanode.hostname",
			"yarn.resourcemanager.address", "yarn.resourcemanager.hostname", "yarn.resourcemanager.ha.",
			"yarn.app.mapreduce.am.staging-dir", "gostream.fs.hdfs.root", slurm.DirProperty,
		} {
			if strings.HasPrefix(name, prefix) && !secret.IsName(name) && planned.Redact(value) == value {
				locator[name] = value
			}
		}
	}
	return locator
}

// Coordinate is the hidden command "coordinator". End ctx on SIGTERM.
func Coordinate(ctx context.Context, args []string) error {
	return cluster.Coordinate(ctx, args, clusterOf)
}

// Work is the hidden command "worker". End ctx on SIGTERM.
func Work(ctx context.Context, args []string) error {
	return cluster.Work(ctx, args, clusterOf, os.Stderr)
}

func clusterOf(engine plan.Engine) cluster.Engine {
	if engine == plan.Slurm {
		return slurm.Engine{}
	}
	return yarn.Engine{}
}
