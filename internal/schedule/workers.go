package schedule

import (
	"slices"
	"time"

	"github.com/gostream/gostream/internal/job"
)

const (
	// failuresOfBadNode is the number of tasks that must fail on a node for it to be avoided.
	failuresOfBadNode = 3
	// A task that avoids some nodes waits for a worker on another: for shortWait if the size of the cluster
	// is unknown, and for longWait if another node is known to exist.
	shortWait, longWait = 3 * time.Second, 30 * time.Second
	// idleLimit is how long a worker is kept with nothing to do.
	idleLimit = 5 * time.Second
)

type workerState struct {
	Worker
	running   []*attempt
	idleSince time.Time
}

// workerSet holds the live workers and what is known of their nodes.
type workerSet struct {
	byID     map[string]*workerState
	free     []*workerState // those with a free slot, longest free first
	failures map[string]int // failed tasks by node, for every node seen
	badNodes []string       // get no tasks

	onlyBadSince time.Time // since when only bad nodes have had workers
	clusterNodes int       // 0 if unknown
}

func newWorkerSet() workerSet {
	return workerSet{byID: map[string]*workerState{}, failures: map[string]int{}}
}

func (ws *workerSet) add(w Worker) {
	state := &workerState{Worker: w, idleSince: time.Now()}
	ws.byID[w.ID] = state
	ws.free = append(ws.free, state)
	ws.failures[w.Node] += 0
}

func (ws *workerSet) remove(w *workerState) {
	delete(ws.byID, w.ID)
	ws.free = without(ws.free, w)
}

// takeSlot gives one of w's slots to an attempt. If w has another, it goes to the end of the free list, which spreads the work.
func (ws *workerSet) takeSlot(w *workerState, a *attempt) {
	w.running = append(w.running, a)
	ws.free = without(ws.free, w)
	if len(w.running) < w.Slots {
		ws.free = append(ws.free, w)
	}
}

func (ws *workerSet) freeSlot(w *workerState, a *attempt) {
	if len(w.running) == w.Slots && ws.byID[w.ID] == w {
		ws.free = append(ws.free, w)
	}
	w.running = without(w.running, a)
	w.idleSince = time.Now()
}

// usable reports whether w may be given tasks of a kind.
func (ws *workerSet) usable(w *workerState, kind job.TaskKind) bool {
	return w.Runs(kind) && !slices.Contains(ws.badNodes, w.Node)
}

func (ws *workerSet) any(matches func(*workerState) bool) bool {
	for _, w := range ws.byID {
		if matches(w) {
			return true
		}
	}
	return false
}

// countFailure counts a failed task against a node, and reports whether that has made it a bad node.
// When tasks fail everywhere the job is at fault, so no more than about a third of the nodes are avoided.
// With two nodes, one may be.
func (ws *workerSet) countFailure(node string) bool {
	ws.failures[node]++
	mostAvoided := (max(len(ws.failures), ws.clusterNodes) + 1) / 3
	if ws.failures[node] < failuresOfBadNode || slices.Contains(ws.badNodes, node) || len(ws.badNodes) >= mostAvoided {
		return false
	}
	ws.badNodes = append(ws.badNodes, node)
	return true
}

// waitForOtherNode returns how long to wait for a worker when so many nodes are ruled out.
func (ws *workerSet) waitForOtherNode(ruledOut int) time.Duration {
	switch {
	case ws.clusterNodes == 0:
		return shortWait
	case ruledOut < ws.clusterNodes:
		return longWait
	}
	return 0
}

// clearBadNodesIfNoOther gives the bad nodes a new start once no other node has had a worker for some time.
// It reports whether it did.
func (ws *workerSet) clearBadNodesIfNoOther(kind job.TaskKind) bool {
	switch {
	case len(ws.badNodes) == 0 || ws.any(func(w *workerState) bool { return ws.usable(w, kind) }):
		ws.onlyBadSince = time.Time{}
	case ws.onlyBadSince.IsZero():
		ws.onlyBadSince = time.Now()
	case time.Since(ws.onlyBadSince) >= ws.waitForOtherNode(len(ws.badNodes)):
		for _, node := range ws.badNodes {
			ws.failures[node] = 0
		}
		ws.badNodes, ws.onlyBadSince = nil, time.Time{}
		return true
	}
	return false
}

func without[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
