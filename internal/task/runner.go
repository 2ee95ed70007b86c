package task

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/gostream/gostream/dcache"
	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/partition"
	"github.com/gostream/gostream/internal/task/process"
)

// Options describe the process that a Runner runs in.
type Options struct {
	FS      fsys.FS
	Output  commit.Attempts
	Scratch []string // private folders, which the caller removes; at least one
	Slots   int      // attempts that run at once
	// MemoryBytes is the budget if the job sets none. Zero means a quarter of the machine or its cgroup.
	MemoryBytes int64
	// Staging is the folder for map output. If it is zero, the reducers must run in this process.
	Staging fsys.Path
}

// spillMaker is a file system that stands between the sort and its spill files, to inject faults.
type spillMaker interface {
	CreateSpill(dir string) (extsort.SpillFile, error)
}

// Runner runs the attempts of one job in one process.
type Runner struct {
	job         *plan.Job
	options     Options
	layout      layout // nil in a job with no reducers
	exchange    *shuffle.Exchange
	mapOutputs  shuffle.Store // where this process's maps put their output
	cache       *dcache.Cache // nil if the commands run in the launch folder
	guard       *process.Guard
	finder      process.Finder
	environment [2]environment // by ids.Kind
	host        string
	reserve     *reserve
	slots       chan struct{} // holds a token for each attempt that has started; a worker may be given more than its budget allows
	slotNumbers slotNumbers
	hasBash     func() bool
	countedCPU  atomic.Int64
	lineCounts  input.LineCounts
}

// NewRunner fetches what the job ships. The caller closes the Runner when no attempt is running.
func NewRunner(ctx context.Context, planned *plan.Job, o Options) (*Runner, error) {
	budget := budgetOf(planned, o.MemoryBytes)
	o.Slots = min(max(o.Slots, 1), slotsInBudget(planned, budget))
	r := &Runner{job: planned, options: o, reserve: newReserve(budget / reserveShare), slots: make(chan struct{}, o.Slots)}
	r.host, _ = os.Hostname()
	r.hasBash = sync.OnceValue(hasBash)
	if planned.Engine != plan.Local {
		r.slotNumbers.machineName = "gostream/" + planned.ID
	}
	r.takeOwnUsage()
	for _, kind := range []job.TaskKind{job.Map, job.Reduce} {
		r.environment[kind] = newEnvironment(planned, r.phase(kind))
	}
	var err error
	if planned.Isolate {
		if r.cache, err = planned.Localize(ctx, o.FS, filepath.Join(o.Scratch[0], "shipped")); err != nil {
			if scratch.IsFull(err) {
				err = scratch.Explain(err)
			}
			return nil, err
		}
	}
	if r.guard, err = process.StartGuard(); err != nil {
		return nil, err
	}
	config := shuffle.Config{
		Parts: planned.Reduces, Sampled: planned.Partition.Kind == partition.Sampled, Combining: planned.Combiner != nil,
		Retried: planned.Reduce.MaxAttempts > 1 || planned.Reduce.Speculative,
		Slots:   o.Slots, Workers: runtime.GOMAXPROCS(0), Memory: sortBudget(planned, budget, o.Slots),
		Dirs: o.Scratch, Codec: planned.SpillCodec, PackAll: planned.PackSpills, FS: o.FS, Timeout: planned.Timeout,
		Replication: planned.Cluster.ShuffleReplication,
	}
	if maker, ok := o.FS.(spillMaker); ok {
		config.CreateSpill = maker.CreateSpill
	}
	r.exchange = shuffle.New(config)
	if r.mapOutputs = r.exchange.InProcess; !o.Staging.IsZero() {
		r.mapOutputs = r.exchange.StagingStore(o.Staging)
	}
	if planned.Reduces > 0 {
		r.layout = newLayout(planned)
	}
	return r, nil
}

// Close releases the map output that this process holds.
func (r *Runner) Close() error {
	r.guard.Close()
	return r.exchange.Close()
}

func (r *Runner) phase(kind job.TaskKind) *plan.Phase {
	if kind == job.Map {
		return &r.job.Map
	}
	return &r.job.Reduce
}

// Run runs one attempt, which ends early with ctx. Its error is a *Failure.
func (r *Runner) Run(ctx context.Context, spec Spec, monitor *Monitor) (Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	a := &attempt{Runner: r, spec: spec, monitor: monitor, fail: fail, claim: claim{reserve: r.reserve}}
	a.needRecord = func(size int) error { return asOwnError(a.claim.needRecord(ctx, size)) }
	err := a.runInSlot(ctx)
	if err != nil {
		unreadable, _ := errors.AsType[shuffle.FetchError](err)
		err = a.explain(ctx, err)
		a.result = Result{Counters: a.result.Counters, Stats: a.result.Stats, Unreadable: unreadable}
	}
	if removeErr := a.removeFolder(); removeErr != nil {
		monitor.warn(removeErr.Error())
	}
	reported := monitor.Snapshot()
	a.result.Counters.Merge(reported.Counters)
	a.result.Stats.LastStatus = reported.Status
	a.result.Warnings = monitor.warnings
	a.result.Stats.OwnCPU, a.result.Stats.PeakMemory = r.takeOwnUsage()
	return a.result, err
}

// runInSlot waits for a slot and runs the attempt. The labels tell attempts apart in a CPU profile.
func (a *attempt) runInSlot(ctx context.Context) (err error) {
	select {
	case a.slots <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-a.slots }()
	defer a.claim.release()
	labels := pprof.Labels("phase", a.spec.ID.Kind.String(), "task", strconv.Itoa(a.spec.ID.Task))
	pprof.Do(ctx, labels, func(ctx context.Context) { err = a.runSkipping(ctx) })
	return err
}

func (a *attempt) openOutput(ctx context.Context) (err error) {
	order := -1
	switch {
	case a.spec.ID.Kind == job.Reduce:
		order = a.spec.ID.Task
	case a.job.Reduces == 0:
		order = a.spec.Split.Order
	}
	a.output, err = a.options.Output.Open(ctx, a.spec.ID, order)
	return err
}

// run does the work, and on failure drops all that it wrote.
func (a *attempt) run(ctx context.Context) (err error) {
	if a.spec.ID.Kind == job.Merge {
		return a.runMerge(ctx)
	}
	if err := a.openOutput(ctx); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			dropErr := errors.Join(a.output.Abort(), a.exchange.Discard(ctx, a.result.MapOutput))
			err, a.leftOutput = errors.Join(err, dropErr), dropErr != nil
		}
	}()
	if err := a.makeFolder(); err != nil {
		return err
	}
	work := a.reuseOrRunMap
	if a.spec.ID.Kind == job.Reduce {
		work = a.runReduce
	}
	if err := cmp.Or(work(ctx), context.Cause(ctx)); err != nil {
		return err
	}
	a.result.Files, err = a.output.Finish()
	return err
}
