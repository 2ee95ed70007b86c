package yarn

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/engine/mailbox"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
)

// maxDiagnostics bounds the error text that goes into the ResourceManager's store.
const maxDiagnostics = 8 << 10

// master is the ApplicationMaster: it gets containers for the coordinator and starts workers in them.
type master struct {
	login     *hadooprpc.Login
	scheduler *hadooprpc.Client
	host      string
	attempt   int
	events    chan cluster.WorkerEvent
	wishes    *mailbox.Box[wish]
	stop      func() // ends the heartbeats and waits for them
}

// wish is one call of Want or Stop, which waits for the allocator's goroutine.
type wish struct {
	demand *schedule.Demand
	stop   string // the id of a worker, if demand is nil
}

// Join registers this process as its application's master.
func (e Engine) Join(ctx context.Context, launch cluster.Launch) (cluster.Allocation, error) {
	managers := launch.Job.Cluster.YARN.Managers
	// A client that was given only -jt cannot know the schedulers' addresses, but the NodeManager's own configuration may.
	if conf, err := genericopts.Load(); err == nil {
		if own := plan.SchedulersOf(conf); len(own) > 0 {
			managers.Schedulers = own
		}
	}
	host, err := e.Host(ctx)
	if err != nil {
		return nil, err
	}
	_, attempt, err := parseContainerName(os.Getenv("CONTAINER_ID"))
	if err != nil {
		return nil, err
	}
	login := managers.Security.OnNode().Login(launch.Job.User)
	token, workerTokens, err := masterTokens(ctx, login)
	if err != nil {
		return nil, err
	}
	resources, err := localResources(ctx, launch)
	if err != nil {
		return nil, err
	}
	m := &master{
		login: login,
		scheduler: hadooprpc.NewClient(hadooprpc.Config{
			Addresses: managers.Schedulers, Protocol: masterProtocol, Login: login, Token: token,
			FirstPatience: managers.FirstPatience, Patience: managers.Patience,
		}),
		host:    host,
		attempt: attempt,
		events:  make(chan cluster.WorkerEvent),
		wishes:  mailbox.New[wish](),
	}
	if err := m.register(ctx); err != nil {
		m.scheduler.Close()
		return nil, fmt.Errorf("register with the ResourceManager (yarn.resourcemanager.scheduler.address): %w", err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { newAllocator(m, launch, append(resources, workerTokens...)).run(ctx) })
	m.stop = func() { cancel(); running.Wait() }
	return m, nil
}

func (m *master) register(ctx context.Context) error {
	const noPort = -1
	_, err := m.scheduler.Call(ctx, "registerApplicationMaster", hadooprpc.Message{}.Text(registerHost, m.host).Int(registerPort, noPort))
	if err != nil && strings.Contains(err.Error(), "already registered") {
		return nil // The first reply was lost.
	}
	return err
}

// mustRegisterAgain reports whether err comes from a ResourceManager that has restarted or taken over.
func mustRegisterAgain(err error) bool {
	return hadooprpc.Threw(err, "ApplicationMasterNotRegisteredException")
}

func (m *master) Restarts() int { return m.attempt - 1 }

func (m *master) Events() <-chan cluster.WorkerEvent { return m.events }

func (m *master) Want(demand schedule.Demand) { m.wishes.Put(wish{demand: &demand}) }

func (m *master) Stop(workerID string) { m.wishes.Put(wish{stop: workerID}) }

// Finish signs off, whereupon YARN ends the remaining containers.
func (m *master) Finish(ctx context.Context, status job.Status) error {
	m.stop()
	final := map[job.State]int64{job.Succeeded: finalSucceeded, job.Failed: finalFailed, job.Killed: finalKilled}[status.State]
	diagnostics := strings.ToValidUTF8(status.Error[:min(len(status.Error), maxDiagnostics)], "?")
	for range untilStored(ctx) {
		response, err := m.scheduler.Call(ctx, "finishApplicationMaster", hadooprpc.Message{}.Text(finishDiagnostics, diagnostics).Int(finishStatus, final))
		switch {
		case mustRegisterAgain(err):
			err = m.register(ctx)
		case err == nil && response.Int(onlyField) != 0:
			return nil
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (m *master) Close() error {
	m.stop()
	return m.scheduler.Close()
}
