package yarn

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
)

const (
	// quickestHeartbeat is the pace just after asking for containers, which arrive only in a heartbeat's reply.
	quickestHeartbeat = 20 * time.Millisecond
	nodeListLife      = 30 * time.Second
	parallelStarts    = 32
)

// container is one that the scheduler has granted and not yet reported as ended.
type container struct {
	id       hadooprpc.Message
	worker   schedule.Worker
	size     size
	released bool
}

// allocator is the master's heartbeat loop. Only its own goroutine touches its fields.
type allocator struct {
	*master
	settings  settings
	launch    cluster.Launch
	sizes     []size // by ids.Kind
	resources hadooprpc.Message

	asks         asks
	clusterNodes int
	nodesListed  time.Time
	lastChange   time.Time // of the asks or the containers
	responseID   int64
	containers   map[string]*container
	releases     []hadooprpc.Message        // not sent yet
	nodeTokens   map[string]hadooprpc.Token // each arrives only once

	starts       sync.WaitGroup
	startSlots   chan struct{}
	failedStarts chan cluster.WorkerEvent
}

func newAllocator(m *master, s settings, launch cluster.Launch, resources hadooprpc.Message) *allocator {
	return &allocator{
		master: m, settings: s, launch: launch, sizes: workerSizes(launch.Job), resources: resources,
		containers: map[string]*container{}, nodeTokens: map[string]hadooprpc.Token{},
		startSlots: make(chan struct{}, parallelStarts), failedStarts: make(chan cluster.WorkerEvent),
	}
}

func (a *allocator) run(ctx context.Context) {
	defer a.starts.Wait()
	for {
		if err := a.heartbeat(ctx); err != nil {
			// Unless it was our request that was refused, the application may have a new master by now.
			kind := cluster.AllocationRevoked
			if hadooprpc.Threw(err, "InvalidResourceRequestException") || hadooprpc.Threw(err, "InvalidLabelResourceRequestException") {
				kind = cluster.AllocationLost
			}
			a.report(ctx, cluster.WorkerEvent{Kind: kind, Reason: "ResourceManager: " + err.Error()})
			return
		}
		if !a.wait(ctx) {
			return
		}
	}
}

// wait passes the time until the next heartbeat, which comes early if there is something to send.
func (a *allocator) wait(ctx context.Context) (goOn bool) {
	interval := a.settings.heartbeat
	if a.asks.demand.Slots > 0 {
		interval = min(interval, time.Since(a.lastChange)/10)
	}
	due := time.After(max(interval, quickestHeartbeat))
	if pause(ctx, quickestHeartbeat) != nil {
		return false
	}
	for !a.asks.drifted && len(a.releases) == 0 {
		select {
		case <-ctx.Done():
			return false
		case <-due:
			return true
		case <-a.inbox.wake:
			if a.readInbox() {
				return true
			}
		case failure := <-a.failedStarts:
			if a.release(failure.Worker.ID) {
				a.report(ctx, failure)
			}
		}
	}
	return true
}

// readInbox takes in the coordinator's wishes, and reports whether it wants more workers than before.
func (a *allocator) readInbox() (urgent bool) {
	demand, stopped := a.inbox.take()
	for _, id := range stopped {
		a.release(id)
	}
	if demand == nil {
		return false
	}
	old := a.asks.demand
	a.asks.demand = *demand
	if urgent = demand.Slots > old.Slots || demand.Slots > 0 && demand.Kind != old.Kind; urgent {
		a.lastChange = time.Now()
	}
	return urgent
}

// release gives a container back, and reports whether it was still ours.
func (a *allocator) release(name string) bool {
	c := a.containers[name]
	if c == nil || c.released {
		return false
	}
	c.released = true
	a.releases = append(a.releases, c.id)
	return true
}

func (a *allocator) report(ctx context.Context, event cluster.WorkerEvent) {
	select {
	case a.events <- event:
	case <-ctx.Done():
	}
}

func (a *allocator) heartbeat(ctx context.Context) error {
	a.readInbox()
	if a.asks.needsNodes() && time.Since(a.nodesListed) > nodeListLife {
		a.listNodes(ctx)
	}
	response, err := a.scheduler.Call(ctx, "allocate", a.request())
	if mustRegisterAgain(err) {
		a.responseID = 0
		a.asks.forget()
		for _, c := range a.containers {
			if c.released {
				a.releases = append(a.releases, c.id)
			}
		}
		return a.register(ctx)
	}
	if err != nil {
		return err
	}
	a.responseID = response.Int(2)
	if renewed := response.Message(12); len(renewed.Raw()) > 0 {
		a.scheduler.SetToken(hadooprpc.ParseToken(renewed))
	}
	if nodes := int(response.Int(7)); nodes != a.clusterNodes {
		a.clusterNodes = nodes
		a.report(ctx, cluster.WorkerEvent{Kind: cluster.ClusterSized, Nodes: nodes})
	}
	for _, t := range response.Messages(9) {
		a.nodeTokens[nodeAddress(t.Message(1))] = hadooprpc.ParseToken(t.Message(2))
	}
	for _, granted := range response.Messages(3) {
		a.accept(ctx, granted)
	}
	for _, ended := range response.Messages(4) {
		name := containerName(ended.Message(1))
		if c := a.containers[name]; c != nil && !c.released {
			reason, blameless := explainExit(ended.IntOr(4, exitUnset), ended.Text(3), c.size.mbProperty)
			a.report(ctx, cluster.WorkerEvent{Kind: cluster.WorkerEnded, Worker: c.worker, Reason: reason, Blameless: blameless})
		}
		delete(a.containers, name)
	}
	if len(response.Messages(6)) > 0 { // Nodes have come or gone.
		a.nodesListed = time.Time{}
	}
	return response.Err()
}

// request returns the next AllocateRequestProto.
func (a *allocator) request() hadooprpc.Message {
	request := hadooprpc.Message{}.Bytes(3, a.asks.changedBlacklist()).Int(4, a.responseID).Float(5, float32(a.asks.demand.Progress))
	for r, count := range a.asks.changedRows() {
		request = request.Bytes(1, hadooprpc.Message{}.Bytes(1, hadooprpc.Message{}.Int(1, priorityOf(r.kind))).
			Text(2, r.place).Bytes(3, a.sizes[r.kind].message()).Int(4, int64(count)))
	}
	for _, id := range a.releases {
		request = request.Bytes(2, id)
	}
	a.releases = nil
	return request
}

// listNodes learns each node's rack. If that fails, the job goes on with the last list, and at worst without locality.
func (a *allocator) listNodes(ctx context.Context) {
	const running = 2
	a.nodesListed = time.Now()
	manager := hadooprpc.NewClient(hadooprpc.Config{Addresses: a.settings.managers, Protocol: clientProtocol, User: a.launch.Job.User})
	defer manager.Close()
	response, err := manager.Call(ctx, "getClusterNodes", hadooprpc.Message{}.Int(1, running))
	if err != nil {
		return
	}
	a.asks.nodes = nil
	for _, n := range response.Messages(1) {
		a.asks.nodes = append(a.asks.nodes, node{nodeAddress(n.Message(1)), n.Message(1).Text(1), n.Text(3)})
	}
}

// accept starts a worker in a ContainerProto, or gives it back if it is no longer wanted.
func (a *allocator) accept(ctx context.Context, granted hadooprpc.Fields) {
	a.lastChange = time.Now()
	name, place, mb := containerName(granted.Message(1)), granted.Message(2), granted.Message(4).Int(1)
	c := &container{id: granted.Bytes(1)}
	a.containers[name] = c
	if !a.asks.claim(granted.Message(5).Int(1), place.Text(1)) {
		a.release(name)
		return
	}
	c.size = a.sizes[a.asks.demand.Kind]
	// A scheduler that counts only memory grants one core whatever was asked.
	fits := func(kind job.TaskKind) bool {
		return int(kind) < len(a.sizes) && a.sizes[kind].mb <= mb && a.sizes[kind].cores <= c.size.cores
	}
	worker := schedule.Worker{
		ID: name, Node: nodeAddress(place), Host: place.Text(1),
		Slots: 1, MemoryBytes: mb << 20, Maps: fits(job.Map), Reduces: fits(job.Reduce),
	}
	c.worker = worker
	a.report(ctx, cluster.WorkerEvent{Kind: cluster.WorkerStarted, Worker: worker})

	token := a.nodeTokens[worker.Node]
	start := hadooprpc.Message{}.Bytes(2, granted.Bytes(6)).
		Bytes(1, launchContext(a.resources, cluster.WorkerArgs(jobFileName, a.launch.Address, name)))
	a.starts.Go(func() {
		a.startSlots <- struct{}{}
		err := startContainer(ctx, worker.Node, token, start)
		<-a.startSlots
		if err == nil {
			return
		}
		_, nodeGone := errors.AsType[*hadooprpc.UnreachableError](err)
		select {
		case a.failedStarts <- cluster.WorkerEvent{Kind: cluster.WorkerEnded, Worker: worker, Reason: "NodeManager: " + err.Error(), Blameless: nodeGone}:
		case <-ctx.Done():
		}
	})
}

// startContainer sends a StartContainerRequestProto to a NodeManager.
func startContainer(ctx context.Context, address string, token hadooprpc.Token, start hadooprpc.Message) error {
	node := hadooprpc.NewClient(hadooprpc.Config{Addresses: []string{address}, Protocol: containerProtocol, Token: &token})
	defer node.Close()
	response, err := node.Call(ctx, "startContainers", hadooprpc.Message{}.Bytes(1, start))
	if err != nil {
		return err
	}
	if refusals := response.Messages(3); len(refusals) > 0 {
		return fmt.Errorf("%s refused the container: %s", address, essence(refusals[0].Message(2).Text(1)))
	}
	return response.Err()
}
