package cluster

import (
	"math"
	"time"
)

const (
	// A node on which a worker failed to start is avoided for firstAvoidance, and after each further failure for twice as long.
	firstAvoidance, longestAvoidance = 30 * time.Second, 4 * time.Minute

	// A job with no ready worker fails when every node has failed triesOfEachNode times,
	// or when the failures outnumber the workers that are still starting by triesOfJob.
	triesOfEachNode, triesOfJob = 3, 10
)

// failedStarts decides what follows when workers fail to start. The cause may be the node (a full disk, a
// NodeManager that does not answer) or the job (a damaged archive), and only trying other nodes can tell which.
type failedStarts struct {
	clusterNodes int // 0 if unknown
	byNode       map[string]nodeFailures
	inARow       int // on any node, since a worker last became ready
}

type nodeFailures struct {
	count int
	last  time.Time
}

// add records that a worker which was announced at some time has failed to start.
// Workers that were starting on a node at the same time count as one.
func (f *failedStarts) add(node string, announced time.Time) {
	if before := f.byNode[node]; !announced.Before(before.last) {
		f.byNode[node] = nodeFailures{before.count + 1, time.Now()}
		f.inARow++
	}
}

// noteReady records that a worker has started on a node.
func (f *failedStarts) noteReady(node string) {
	delete(f.byNode, node)
	f.inARow = 0
}

// fewest returns the number of failures of the node that has had the fewest.
func (f *failedStarts) fewest() int {
	if len(f.byNode) < max(f.clusterNodes, 1) {
		return 0
	}
	fewest := math.MaxInt
	for _, failures := range f.byNode {
		fewest = min(fewest, failures.count)
	}
	return fewest
}

// avoided returns the nodes on which no worker should be started now. It always leaves those with the fewest failures.
func (f *failedStarts) avoided() (nodes []string) {
	fewest := f.fewest()
	for node, failures := range f.byNode {
		avoidance := min(firstAvoidance<<min(failures.count-1, 10), longestAvoidance)
		if failures.count > fewest && time.Since(failures.last) < avoidance {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// hopeless reports whether a job that has no ready worker, and so many that are starting, should fail.
func (f *failedStarts) hopeless(starting int) bool {
	return f.fewest() >= triesOfEachNode || f.inARow >= triesOfJob+starting
}
