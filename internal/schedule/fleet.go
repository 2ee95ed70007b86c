package schedule

import (
	"slices"
	"time"

	"github.com/gostream/gostream/internal/job"
)

const (
	// failuresOfBadNode is the number of tasks that must fail on a node for it to be avoided.
	failuresOfBadNode = 3
	// Work waits this long for a node that it would prefer, if there may be one and if there is one.
	patience, longPatience = 3 * time.Second, 30 * time.Second
	// idleLimit is how long a worker is kept with nothing to do.
	idleLimit = 5 * time.Second
)

type workerState struct {
	Worker
	running   []*attempt
	idleSince time.Time
}

// fleet holds the live workers and what is known of their nodes.
type fleet struct {
	workers  map[string]*workerState
	free     []*workerState // those with a free slot, longest free first
	failures map[string]int // failed tasks by node, for every node seen
	bad      []string
	starved  time.Time // since when only bad nodes have had workers

	clusterNodes int // 0 if unknown
}

func newFleet() fleet {
	return fleet{workers: map[string]*workerState{}, failures: map[string]int{}}
}

func (f *fleet) add(w Worker) {
	state := &workerState{Worker: w, idleSince: time.Now()}
	f.workers[w.ID] = state
	f.free = append(f.free, state)
	f.failures[w.Node] += 0
}

func (f *fleet) remove(w *workerState) {
	delete(f.workers, w.ID)
	f.free = without(f.free, w)
}

// occupy moves w to the end of the free list, so that work is spread, or off it.
func (f *fleet) occupy(w *workerState, a *attempt) {
	w.running = append(w.running, a)
	f.free = without(f.free, w)
	if len(w.running) < w.Slots {
		f.free = append(f.free, w)
	}
}

func (f *fleet) vacate(w *workerState, a *attempt) {
	if len(w.running) == w.Slots && f.workers[w.ID] == w {
		f.free = append(f.free, w)
	}
	w.running = without(w.running, a)
	w.idleSince = time.Now()
}

// usable reports whether w may be given tasks of a kind.
func (f *fleet) usable(w *workerState, kind job.TaskKind) bool {
	return w.Runs(kind) && !slices.Contains(f.bad, w.Node)
}

func (f *fleet) any(matches func(*workerState) bool) bool {
	for _, w := range f.workers {
		if matches(w) {
			return true
		}
	}
	return false
}

// blame counts a failed task against a node, and reports whether the node is avoided from now on.
// When failures are everywhere the job is at fault, so at most a third of the nodes, or one of two, are avoided.
func (f *fleet) blame(node string) bool {
	f.failures[node]++
	if f.failures[node] < failuresOfBadNode || slices.Contains(f.bad, node) || len(f.bad) >= (max(len(f.failures), f.clusterNodes)+1)/3 {
		return false
	}
	f.bad = append(f.bad, node)
	return true
}

// patienceWithout returns how long to wait for a worker when so many nodes will not do.
func (f *fleet) patienceWithout(nodes int) time.Duration {
	switch {
	case f.clusterNodes == 0:
		return patience
	case nodes < f.clusterNodes:
		return longPatience
	}
	return 0
}

// forgiveIfStarved clears the record of the bad nodes if no other has had a worker for some time.
func (f *fleet) forgiveIfStarved(kind job.TaskKind) bool {
	switch {
	case len(f.bad) == 0 || f.any(func(w *workerState) bool { return f.usable(w, kind) }):
		f.starved = time.Time{}
	case f.starved.IsZero():
		f.starved = time.Now()
	case time.Since(f.starved) >= f.patienceWithout(len(f.bad)):
		for _, node := range f.bad {
			f.failures[node] = 0
		}
		f.bad, f.starved = nil, time.Time{}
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
