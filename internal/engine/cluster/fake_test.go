package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/engine/mailbox"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/testkit/enginetest"
)

// fakeCluster runs the real coordinator and workers as goroutines, one worker on each of two nodes.
// Like YARN, it starts a second coordinator if the first ends without Finish.
type fakeCluster struct {
	name  string
	held  bool                            // jobs are never started
	route func(id, address string) string // how a worker reaches its coordinator

	mu   sync.Mutex
	jobs map[string]*fakeJob
}

type fakeJob struct {
	report     job.Status
	restarts   int
	terminate  context.CancelFunc // sends the coordinator SIGTERM
	allocation *fakeAllocation
	finish     func() error // stands in for the first Finish
}

func newFakeCluster() *fakeCluster {
	return &fakeCluster{name: "east", jobs: map[string]*fakeJob{}, route: func(_, address string) string { return address }}
}

func (c *fakeCluster) target(t *testing.T) enginetest.Target {
	program := enginetest.NewSite(t, enginetest.Target{})
	program.Write("gostream", "\x7fELF")
	return enginetest.Target{
		Properties: enginetest.Properties{
			"mapreduce.framework.name": "slurm", "gostream.slurm.dir": "$DIR/home", "gostream.cluster.binary": program.Dir + "/gostream",
		},
		Staging: "$DIR/home/.staging",
		Submit: func(ctx context.Context, planned *plan.Job, s engine.Streams) (engine.Handle, error) {
			h, err := cluster.Submit(ctx, c, planned, s.Stdin, s.Stdout)
			return h, plan.LaunchError(err)
		},
		Attach: func(ctx context.Context, site plan.Site, id string) (engine.Handle, error) {
			return cluster.Attach(ctx, c, site, id)
		},
	}
}

func (c *fakeCluster) engines() cluster.Engines { return cluster.Engines{plan.Slurm: c} }

func (c *fakeCluster) with(id string, f func(*fakeJob)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.jobs[id] == nil {
		return cluster.ErrUnknownJob
	}
	f(c.jobs[id])
	return nil
}

func (c *fakeCluster) Host(context.Context) (string, error) { return "127.0.0.1", nil }
func (c *fakeCluster) Node() (cluster.Node, error)          { return cluster.Node{}, nil }
func (c *fakeCluster) Name(context.Context) string          { return c.name }

type fakeClient struct{ *fakeCluster }

func (c *fakeCluster) Connect(plan.Site) cluster.Client { return fakeClient{c} }

func (fakeClient) Check(context.Context, *plan.Job) error     { return nil }
func (fakeClient) Close() error                               { return nil }
func (fakeClient) NewJobID(context.Context) (string, error)   { return job.NewID(), nil }
func (fakeClient) List(context.Context) ([]job.Status, error) { return nil, errors.ErrUnsupported }

func (c fakeClient) Submit(_ context.Context, launch cluster.Launch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	j := &fakeJob{report: job.Status{ID: launch.Job.ID, Waiting: "the queue is full"}, terminate: func() {}}
	c.jobs[launch.Job.ID] = j
	if !c.held {
		c.startCoordinator(j, launch)
	}
	return nil
}

func (c *fakeCluster) startCoordinator(j *fakeJob, launch cluster.Launch) {
	ctx, terminate := context.WithCancel(context.Background())
	j.terminate, j.report.State, j.report.Waiting = terminate, job.Running, ""
	go func() {
		defer terminate()
		err := cluster.Coordinate(ctx, cluster.CoordinatorArgs(launch.JobFile.Path)[1:], c.engines())
		c.mu.Lock()
		defer c.mu.Unlock()
		switch j.restarts++; {
		case j.report.State.Ended():
		case j.restarts == 1:
			c.startCoordinator(j, launch)
		default:
			j.report.State, j.report.Error, j.report.Finished = job.Failed, fmt.Sprint(err), time.Now()
		}
	}()
}

func (c *fakeCluster) Report(_ context.Context, id string) (report job.Status, err error) {
	err = c.with(id, func(j *fakeJob) { report = j.report })
	return report, err
}

func (c *fakeCluster) Kill(_ context.Context, id string) error {
	return c.with(id, func(j *fakeJob) {
		if j.terminate(); !j.report.State.Ended() {
			j.report.State = job.Killed
		}
	})
}

type fakeAllocation struct {
	cluster  *fakeCluster
	launch   cluster.Launch
	restarts int
	events   *mailbox.Box[cluster.WorkerEvent]
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu      sync.Mutex
	started int
	seats   map[string]string // worker by node
	stops   map[string]context.CancelFunc
}

func (c *fakeCluster) Join(_ context.Context, launch cluster.Launch) (cluster.Allocation, error) {
	a := &fakeAllocation{
		cluster: c, launch: launch, events: mailbox.New[cluster.WorkerEvent](),
		seats: map[string]string{}, stops: map[string]context.CancelFunc{},
	}
	a.ctx, a.cancel = context.WithCancel(context.Background())
	a.running.Go(func() { a.events.Deliver(a.ctx) })
	a.events.Put(cluster.WorkerEvent{Kind: cluster.ClusterSized, Nodes: 2})
	return a, c.with(launch.Job.ID, func(j *fakeJob) { a.restarts, j.allocation = j.restarts, a })
}

func (a *fakeAllocation) Restarts() int                      { return a.restarts }
func (a *fakeAllocation) Events() <-chan cluster.WorkerEvent { return a.events.Out() }

func (a *fakeAllocation) Want(d schedule.Demand) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, node := range []string{"a", "b"} {
		if d.Slots <= 0 || a.seats[node] != "" || slices.Contains(d.Avoid, node) {
			continue
		}
		a.started++
		w := schedule.Worker{ID: fmt.Sprint(node, a.started), Node: node, Slots: 1, Maps: true, Reduces: true}
		ctx, stop := context.WithCancel(a.ctx)
		d.Slots, a.seats[node], a.stops[w.ID] = d.Slots-1, w.ID, stop
		a.events.Put(cluster.WorkerEvent{Kind: cluster.WorkerStarted, Worker: w})
		a.running.Go(func() {
			args := cluster.WorkerArgs(a.launch.JobFile.Path, a.cluster.route(w.ID, a.launch.Address), w.ID)
			err := cluster.Work(ctx, args[1:], a.cluster.engines(), io.Discard)
			a.mu.Lock()
			defer a.mu.Unlock()
			delete(a.seats, node)
			a.events.Put(cluster.WorkerEvent{Kind: cluster.WorkerEnded, Worker: w, Reason: fmt.Sprint(err), Blameless: ctx.Err() != nil})
		})
	}
}

func (a *fakeAllocation) Stop(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stops[id]()
}

func (a *fakeAllocation) Finish(_ context.Context, end job.Status) (err error) {
	a.cluster.with(end.ID, func(j *fakeJob) {
		if finish := j.finish; finish != nil {
			j.finish, err = nil, finish()
		} else {
			j.report.State = end.State
		}
	})
	return err
}

func (a *fakeAllocation) Close() error {
	a.cancel()
	a.running.Wait()
	return nil
}
