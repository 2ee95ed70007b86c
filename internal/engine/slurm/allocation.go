package slurm

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/engine/mailbox"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
)

const (
	// srunGrace is how long srun has to end after SIGTERM.
	srunGrace = time.Second
	// tailSize is how much of a worker's standard error explains its end.
	tailSize = 1 << 10
)

// allocatedNode is one of the job's nodes. It runs at most one worker.
type allocatedNode struct {
	node
	cpus   int
	worker string // empty while it runs none
	stop   context.CancelFunc
	starts int
	lost   bool
}

// allocation is the cluster.Allocation of the Slurm job that this process is part of.
type allocation struct {
	launch cluster.Launch
	id     string
	events *mailbox.Box[cluster.WorkerEvent]

	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	mu     sync.Mutex
	nodes  []*allocatedNode
	demand schedule.Demand
}

// Join learns the nodes of the allocation.
func (Engine) Join(ctx context.Context, launch cluster.Launch) (cluster.Allocation, error) {
	nodes, err := describeNodes(ctx, os.Getenv("SLURM_JOB_NODELIST"))
	if err != nil {
		return nil, err
	}
	cpus, err := parseCPUs(os.Getenv("SLURM_JOB_CPUS_PER_NODE"), len(nodes))
	if err != nil {
		return nil, err
	}
	a := &allocation{launch: launch, id: os.Getenv("SLURM_JOB_ID"), events: mailbox.New[cluster.WorkerEvent]()}
	for i, n := range nodes {
		a.nodes = append(a.nodes, &allocatedNode{node: n, cpus: cpus[i]})
	}
	a.ctx, a.cancel = context.WithCancel(context.WithoutCancel(ctx))
	a.goroutines.Go(func() { a.events.Deliver(a.ctx) })
	a.countNodes()
	return a, nil
}

// countNodes tells how many nodes the job has left.
func (a *allocation) countNodes() {
	left := 0
	for _, s := range a.nodes {
		if !s.lost {
			left++
		}
	}
	if left == 0 {
		a.events.Put(cluster.WorkerEvent{Kind: cluster.AllocationLost, Reason: "Slurm has taken every node from the job"})
	} else {
		a.events.Put(cluster.WorkerEvent{Kind: cluster.ClusterSized, Nodes: left})
	}
}

func (a *allocation) Restarts() int                      { return restarts() }
func (a *allocation) Events() <-chan cluster.WorkerEvent { return a.events.Out() }

func (a *allocation) Want(d schedule.Demand) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.demand = d
	a.startWorkers()
}

// startWorkers starts the workers that are wanted, on the nodes that were used least.
func (a *allocation) startWorkers() {
	if a.demand.Slots <= 0 || a.ctx.Err() != nil {
		return
	}
	slices.SortStableFunc(a.nodes, func(x, y *allocatedNode) int { return x.starts - y.starts })
	for _, s := range a.nodes {
		if a.demand.Slots <= 0 || s.worker != "" || s.lost || slices.Contains(a.demand.Avoid, s.name) {
			continue
		}
		s.starts++
		w := schedule.Worker{
			ID: fmt.Sprintf("%s-%d", s.name, s.starts), Node: s.name, Host: s.host, Maps: true, Reduces: true,
			Slots: slots(a.launch.Job.Cluster.Slurm, s.cpus, grantedMemory(s.cpus)), MemoryBytes: grantedMemory(s.cpus),
		}
		a.demand.Slots -= w.Slots
		var ctx context.Context
		ctx, s.stop = context.WithCancel(a.ctx)
		s.worker = w.ID
		a.events.Put(cluster.WorkerEvent{Kind: cluster.WorkerStarted, Worker: w})
		a.goroutines.Go(func() { a.runWorker(ctx, s, w) })
	}
}

// slots returns how many tasks fit a node's share of CPUs and memory, and at least one.
// Memory may be the scarcer: under MaxMemPerCPU, Slurm grants a job more CPUs than it asked for.
func slots(task plan.SlurmSettings, cpus int, memoryBytes int64) int {
	fit := cpus / task.CPUsPerTask
	if memoryBytes > 0 && task.MBPerTask > 0 {
		fit = min(fit, int(memoryBytes>>20)/task.MBPerTask)
	}
	return max(fit, 1)
}

// grantedMemory returns the job's memory on a node with so many CPUs, or 0 if Slurm does not count memory.
func grantedMemory(cpus int) int64 {
	perNode, _ := strconv.ParseInt(os.Getenv("SLURM_MEM_PER_NODE"), 10, 64)
	perCPU, _ := strconv.ParseInt(os.Getenv("SLURM_MEM_PER_CPU"), 10, 64)
	return max(perNode, perCPU*int64(cpus)) << 20
}

// runWorker runs srun. Its exit status is only ever quoted: it is 0 when a node is lost.
func (a *allocation) runWorker(ctx context.Context, s *allocatedNode, w schedule.Worker) {
	args := append(stepOptions("gostream-worker", s.cpus), "--nodelist="+s.name)
	if countsGPUsOverAllNodes() {
		args = append(args, gpuOption(gpusOn(ctx, s.name)))
	}
	args = append(args, a.launch.Binary.Path)
	srun := command(ctx, "srun", append(args, cluster.WorkerArgs(a.launch.JobFile.Path, a.launch.Address, w.ID)...)...)
	var stderr tail
	srun.Stderr = &stderr
	srun.Cancel = func() error { return srun.Process.Signal(syscall.SIGTERM) }
	srun.WaitDelay = srunGrace
	err := srun.Run()

	end := cluster.WorkerEvent{Kind: cluster.WorkerEnded, Worker: w, Reason: oneLine(string(stderr))}
	if end.Reason == "" && err != nil {
		end.Reason = "srun: " + err.Error()
	}
	if ctx.Err() == nil && a.hasLost(s.name) {
		end.Reason, end.Blameless = "Slurm has taken the node from the job", true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s.stop()
	s.worker, s.lost = "", end.Blameless
	a.events.Put(end)
	if s.lost {
		a.countNodes()
	}
	a.startWorkers()
}

// hasLost reports whether Slurm says that a node is no longer the job's.
func (a *allocation) hasLost(name string) bool {
	list, err := output(command(a.ctx, "squeue", "--all", "--noheader", "--jobs="+a.id, "--format=%N"))
	if err != nil || list == "" {
		return false
	}
	names, err := hostnames(a.ctx, list)
	return err == nil && !slices.Contains(names, name)
}

func (a *allocation) Stop(workerID string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.nodes {
		if s.worker == workerID {
			s.stop()
		}
	}
}

// Finish has a killed batch job shown as CANCELLED. For the other ends, Slurm reads the exit status.
func (a *allocation) Finish(ctx context.Context, status job.Status) error {
	a.Close()
	if status.State != job.Killed || os.Getenv("SLURM_STEP_ID") != "" {
		return nil
	}
	// scancel is one of the processes that it has Slurm signal, so its status means nothing.
	command(ctx, "scancel", "--quiet", a.id).Run()
	return nil
}

func (a *allocation) Close() error {
	a.mu.Lock()
	a.cancel()
	a.mu.Unlock()
	a.goroutines.Wait()
	return nil
}

// tail is a writer that keeps the last bytes.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p[max(len(p)-tailSize, 0):]...)
	*t = (*t)[max(len(*t)-tailSize, 0):]
	return len(p), nil
}
