package yarn

import (
	"context"
	"time"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/hadooprpc"
)

// YARN shares a cluster out as containers end. Hadoop's end with each task, but a worker runs task after task,
// and would keep other jobs waiting until the last. Starting a worker costs about a second, so workers are given
// back only when that helps: when there is no free room, and the ResourceManager says that others wait for some.

const (
	queueCheckInterval = time.Second
	// starvationTime is how long asks may go unanswered before the cluster counts as full.
	starvationTime = 2 * time.Second
)

// makeRoomForOthers tells the coordinator how many workers it should give back as they finish their tasks.
// headroom is a ResourceProto: what the scheduler would still grant this application.
func (a *allocator) makeRoomForOthers(ctx context.Context, headroom hadooprpc.Fields) {
	if time.Now().Before(a.nextQueueCheck) {
		return
	}
	// Headroom adds up scraps of many nodes and may count only memory, so asks that go unanswered count too.
	starved := a.asks.demand.Slots > 0 && time.Since(a.lastChange) > starvationTime
	full := starved || headroom.Int(resourceMB) < a.settings.Workers[a.asks.demand.Kind].MB.Amount
	wanted := 0
	if full && len(a.containers) > 0 {
		wanted = a.containersWantedByOthers(ctx, starved)
	}
	if wanted > 0 || a.roomWanted > 0 {
		a.roomWanted = wanted
		a.report(ctx, cluster.WorkerEvent{Kind: cluster.RoomWanted, Workers: wanted, OlderThan: a.settings.KeepWorkers})
	}
}

// containersWantedByOthers returns how many containers other applications wait for.
// If that cannot be learnt it returns all of ours, so that workers are given back by their age alone.
func (a *allocator) containersWantedByOthers(ctx context.Context, starved bool) int {
	response, err := a.manager.Call(ctx, "getQueueInfo", hadooprpc.Message{}.Text(onlyField, "root"))
	a.nextQueueCheck = time.Now().Add(queueCheckInterval)
	if err != nil {
		a.nextQueueCheck = time.Now().Add(nodeListLife)
	}
	pending := response.Message(onlyField).Message(queueStatistics).IntOr(statisticsPendingContainers, -1)
	ours := int64(a.asks.sent[row{a.asks.demand.Kind, anywhere}])
	// A count that lacks even our own asks is not about our nodes: it leaves out those with labels.
	if pending < 0 || starved && pending < ours {
		return len(a.containers)
	}
	return int(max(pending-ours, 0))
}

// obeyPreemption has the workers that a PreemptionMessageProto names given back when their tasks end.
// YARN kills them if that takes too long, after 15 s by default.
func (a *allocator) obeyPreemption(ctx context.Context, message hadooprpc.Fields) {
	strict, negotiable := message.Message(preemptionStrict), message.Message(preemptionContract)
	for _, named := range append(strict.Messages(onlyField), negotiable.Messages(contractContainers)...) {
		if c := a.containers[containerName(named.Message(onlyField))]; c != nil && !c.released {
			a.report(ctx, cluster.WorkerEvent{Kind: cluster.WorkerRecalled, Worker: c.worker})
		}
	}
}
