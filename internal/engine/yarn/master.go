package yarn

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/colinmarc/hdfs/v2"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
)

// maxDiagnostics bounds the error text that goes into the ResourceManager's store.
const maxDiagnostics = 8 << 10

// master is the ApplicationMaster: it gets containers for the coordinator and starts workers in them.
type master struct {
	scheduler *hadooprpc.Client
	host      string
	attempt   int
	events    chan cluster.WorkerEvent
	inbox     inbox
	stop      func() // ends the heartbeats and waits for them
}

// inbox holds what the coordinator has asked for since the last heartbeat.
type inbox struct {
	mu      sync.Mutex
	demand  *schedule.Demand
	stopped []string
	wake    chan struct{}
}

func (in *inbox) put(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

func (in *inbox) take() (demand *schedule.Demand, stopped []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	demand, stopped = in.demand, in.stopped
	in.demand, in.stopped = nil, nil
	return demand, stopped
}

// Join registers this process as its application's master.
func (e Engine) Join(ctx context.Context, launch cluster.Launch) (cluster.Allocation, error) {
	s, err := readSettings(launch.Job.Properties)
	if err != nil {
		return nil, err
	}
	if own := schedulersOfThisNode(); len(own) > 0 {
		s.schedulers = own
	}
	here, err := e.Node(ctx)
	if err != nil {
		return nil, err
	}
	_, attempt, err := parseContainerName(os.Getenv("CONTAINER_ID"))
	if err != nil {
		return nil, err
	}
	token, err := schedulerToken()
	if err != nil {
		return nil, err
	}
	resources, err := localResources(ctx, launch)
	if err != nil {
		return nil, err
	}
	m := &master{
		scheduler: hadooprpc.NewClient(hadooprpc.Config{
			Addresses: s.schedulers, Protocol: masterProtocol, Token: token, FirstPatience: s.firstPatience, Patience: s.patience,
		}),
		host:    here.Host,
		attempt: attempt,
		events:  make(chan cluster.WorkerEvent),
		inbox:   inbox{wake: make(chan struct{}, 1)},
	}
	if err := m.register(ctx); err != nil {
		m.scheduler.Close()
		return nil, fmt.Errorf("register with the ResourceManager (%sscheduler.address): %w", managerPrefix, err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { newAllocator(m, s, launch, resources).run(ctx) })
	m.stop = func() { cancel(); running.Wait() }
	return m, nil
}

// schedulerToken returns the token that the ResourceManager made for this attempt.
func schedulerToken() (*hadooprpc.Token, error) {
	path := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	credentials, err := hdfs.LoadCredentialsFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the container's tokens: %w", err)
	}
	token, err := credentials.GetToken("YARN_AM_RM_TOKEN")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &hadooprpc.Token{Identifier: token.Identifier, Password: token.Password}, nil
}

func (m *master) register(ctx context.Context) error {
	const noPort = -1
	_, err := m.scheduler.Call(ctx, "registerApplicationMaster", hadooprpc.Message{}.Text(1, m.host).Int(2, noPort))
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

func (m *master) Want(demand schedule.Demand) {
	m.inbox.put(func() { m.inbox.demand = &demand })
}

func (m *master) Stop(workerID string) {
	m.inbox.put(func() { m.inbox.stopped = append(m.inbox.stopped, workerID) })
}

// Finish signs off, whereupon YARN ends the remaining containers.
func (m *master) Finish(ctx context.Context, status job.Status) error {
	m.stop()
	final := map[job.State]int64{job.Succeeded: finalSucceeded, job.Failed: finalFailed, job.Killed: finalKilled}[status.State]
	diagnostics := strings.ToValidUTF8(status.Error[:min(len(status.Error), maxDiagnostics)], "?")
	for {
		response, err := m.scheduler.Call(ctx, "finishApplicationMaster", hadooprpc.Message{}.Text(1, diagnostics).Int(3, final))
		switch {
		case mustRegisterAgain(err):
			err = m.register(ctx)
		case err == nil && response.Int(1) != 0:
			return nil
		case err == nil:
			err = pause(ctx, storePause)
		}
		if err != nil {
			return err
		}
	}
}

func (m *master) Close() error {
	m.stop()
	return m.scheduler.Close()
}
