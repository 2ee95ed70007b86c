package yarn

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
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
	size     plan.Container
	released bool
}

// allocator is the master's heartbeat loop. Only its own goroutine touches its fields.
type allocator struct {
	*master
	settings  plan.YARNSettings
	launch    cluster.Launch
	resources hadooprpc.Message // what every worker's ContainerLaunchContextProto has: files and tokens
	manager   *hadooprpc.Client // the ResourceManager's port for clients, which tells of nodes and queues

	asks         asks
	clusterNodes int
	nodesListed  time.Time
	lastChange   time.Time // of the asks or the containers
	responseID   int64
	containers   map[string]*container
	releases     []hadooprpc.Message        // not sent yet
	nodeTokens   map[string]hadooprpc.Token // each arrives only once

	nextQueueCheck time.Time
	roomWanted     int // as last reported

	starts       sync.WaitGroup
	startSlots   chan struct{}
	failedStarts chan cluster.WorkerEvent
}

func newAllocator(m *master, launch cluster.Launch, resources hadooprpc.Message) *allocator {
	return &allocator{
		master: m, settings: launch.Job.Cluster.YARN, launch: launch, resources: resources,
		containers: map[string]*container{}, nodeTokens: map[string]hadooprpc.Token{},
		startSlots: make(chan struct{}, parallelStarts), failedStarts: make(chan cluster.WorkerEvent),
	}
}

func (a *allocator) run(ctx context.Context) {
	a.manager = hadooprpc.NewClient(managerConfig(a.settings.Managers, a.login))
	defer a.manager.Close()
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
	interval := a.settings.Heartbeat
	if a.asks.demand.Slots > 0 {
		interval = min(interval, time.Since(a.lastChange)/10)
	}
	due := time.After(max(interval, quickestHeartbeat))
	time.Sleep(quickestHeartbeat)
	for !a.asks.drifted && len(a.releases) == 0 {
		select {
		case <-ctx.Done():
			return false
		case <-due:
			return true
		case <-a.wishes.Ready():
			if a.readWishes() {
				return true
			}
		case failure := <-a.failedStarts:
			if a.release(failure.Worker.ID) {
				a.report(ctx, failure)
			}
		}
	}
	return ctx.Err() == nil
}

// readWishes takes in the coordinator's wishes, and reports whether it wants more workers than before.
func (a *allocator) readWishes() (urgent bool) {
	var demand *schedule.Demand
	for _, w := range a.wishes.Take() {
		if demand = cmp.Or(w.demand, demand); w.demand == nil {
			a.release(w.stop)
		}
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
	a.readWishes()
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
	a.responseID = response.Int(allocatedResponseID)
	if renewed := response.Message(allocatedMasterToken); len(renewed.Raw()) > 0 {
		a.scheduler.SetToken(hadooprpc.ParseToken(renewed))
	}
	if nodes := int(response.Int(allocatedNodeCount)); nodes != a.clusterNodes {
		a.clusterNodes = nodes
		a.report(ctx, cluster.WorkerEvent{Kind: cluster.ClusterSized, Nodes: nodes})
	}
	for _, t := range response.Messages(allocatedNodeTokens) {
		a.nodeTokens[nodeAddress(t.Message(nodeTokenNode))] = hadooprpc.ParseToken(t.Message(nodeTokenToken))
	}
	for _, granted := range response.Messages(allocatedContainers) {
		a.accept(ctx, granted)
	}
	for _, ended := range response.Messages(allocatedEnded) {
		name := containerName(ended.Message(endedID))
		if c := a.containers[name]; c != nil && !c.released {
			reason, blameless := explainExit(ended.IntOr(endedExitStatus, exitUnset), ended.Text(endedDiagnostics), c.size.MB.Property)
			a.report(ctx, cluster.WorkerEvent{Kind: cluster.WorkerEnded, Worker: c.worker, Reason: reason, Blameless: blameless})
		}
		delete(a.containers, name)
	}
	if len(response.Messages(allocatedUpdatedNodes)) > 0 { // Nodes have come or gone.
		a.nodesListed = time.Time{}
	}
	a.obeyPreemption(ctx, response.Message(allocatedPreemption))
	a.makeRoomForOthers(ctx, response.Message(allocatedHeadroom))
	return response.Err()
}

// request returns the next AllocateRequestProto.
func (a *allocator) request() hadooprpc.Message {
	request := hadooprpc.Message{}.Bytes(allocateBlacklist, a.asks.changedBlacklist()).
		Int(allocateResponseID, a.responseID).Float(allocateProgress, float32(a.asks.demand.Progress))
	for r, count := range a.asks.changedRows() {
		request = request.Bytes(allocateAsk, askFor(a.settings.Workers[r.kind], priorityOf(r.kind), r.place, count))
	}
	for _, id := range a.releases {
		request = request.Bytes(allocateRelease, id)
	}
	a.releases = nil
	return request
}

// listNodes learns each node's rack. If that fails, the job goes on with the last list, and at worst without locality.
func (a *allocator) listNodes(ctx context.Context) {
	a.nodesListed = time.Now()
	response, err := a.manager.Call(ctx, "getClusterNodes", hadooprpc.Message{}.Int(onlyField, nodeRunning))
	if err != nil {
		return
	}
	a.asks.nodes = nil
	for _, n := range response.Messages(onlyField) {
		a.asks.nodes = append(a.asks.nodes, node{nodeAddress(n.Message(nodeReportID)), n.Message(nodeReportID).Text(nodeIDHost), n.Text(nodeReportRack)})
	}
}

// accept starts a worker in a ContainerProto, or gives it back if it is no longer wanted.
func (a *allocator) accept(ctx context.Context, granted hadooprpc.Fields) {
	a.lastChange = time.Now()
	name, place, mb := containerName(granted.Message(containerID)), granted.Message(containerNode), granted.Message(containerResource).Int(resourceMB)
	c := &container{id: granted.Bytes(containerID)}
	a.containers[name] = c
	if !a.asks.claim(granted.Message(containerPriority).Int(onlyField), place.Text(nodeIDHost)) {
		a.release(name)
		return
	}
	c.size = a.settings.Workers[a.asks.demand.Kind]
	// Memory is rounded up. Cores are not read: a scheduler that counts only memory grants one, whatever was asked.
	c.size.MB.Amount = mb
	fits := func(kind job.TaskKind) bool {
		return int(kind) < len(a.settings.Workers) && c.size.Covers(a.settings.Workers[kind])
	}
	worker := schedule.Worker{
		ID: name, Node: nodeAddress(place), Host: place.Text(nodeIDHost),
		Slots: 1, MemoryBytes: mb << 20, Maps: fits(job.Map), Reduces: fits(job.Reduce),
	}
	c.worker = worker
	a.report(ctx, cluster.WorkerEvent{Kind: cluster.WorkerStarted, Worker: worker})

	token := a.nodeTokens[worker.Node]
	start := hadooprpc.Message{}.Bytes(startToken, granted.Bytes(containerToken)).
		Bytes(startLaunch, launchContext(a.resources, cluster.WorkerArgs(jobFileName, a.launch.Address, name)))
	a.starts.Go(func() {
		a.startSlots <- struct{}{}
		err := a.startContainer(ctx, worker.Node, token, start)
		<-a.startSlots
		if err == nil {
			return
		}
		select {
		case a.failedStarts <- cluster.WorkerEvent{Kind: cluster.WorkerEnded, Worker: worker, Reason: "NodeManager: " + err.Error()}:
		case <-ctx.Done():
		}
	})
}

// startContainer sends a StartContainerRequestProto to a NodeManager.
func (m *master) startContainer(ctx context.Context, address string, token hadooprpc.Token, start hadooprpc.Message) error {
	node := hadooprpc.NewClient(hadooprpc.Config{Addresses: []string{address}, Protocol: containerProtocol, Login: m.login, Token: &token})
	defer node.Close()
	response, err := node.Call(ctx, "startContainers", hadooprpc.Message{}.Bytes(onlyField, start))
	if err != nil {
		return err
	}
	if refusals := response.Messages(startedRefusals); len(refusals) > 0 {
		return fmt.Errorf("%s refused the container: %s", address, essence(refusals[0].Message(refusalException).Text(exceptionMessage)))
	}
	return response.Err()
}
