package schedule

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

// reviewInterval is how often the rules that depend on time are applied. No ordinary step waits for it.
const reviewInterval = 500 * time.Millisecond

// Config is what a Scheduler works on.
type Config struct {
	Job    *plan.Job
	Splits []input.Split // in task order
	Stream Stream        // if set, more splits arrive from it
	Output commit.Job    // is told of winners and losers; ending it is for the caller
	Log    *job.Log

	// Only, if set, names by its Kind and Task the one task to run. For a reducer, all the maps run first.
	Only *job.AttemptID
	// Staging is set if the maps' output goes into files there. Small ones are then merged, and
	// a coordinator whose FirstTry is not 0 keeps the maps that its predecessors saw finish.
	Staging *Staging

	// Elastic says that the pool can get more workers and give some back.
	// Without it there is no speculation, and a retry does not wait for another node.
	Elastic  bool
	FirstTry int // the number of each task's first attempt; higher for each coordinator of a job
}

// Stream yields splits as their bytes arrive. *input.Source is one.
type Stream interface {
	// Next returns the following split, or io.EOF.
	Next(ctx context.Context) (input.Split, error)
	// Done says that no attempt will read a split again.
	Done(input.Split)
}

// Scheduler runs the maps of one job, and then its reducers.
type Scheduler struct {
	Config
	pool    Pool
	journal *journal // nil without Staging

	mu                    sync.Mutex // guards everything below against Describe
	maps, merges, reduces *phase
	mapsByRank            []*taskState // in input order, as the catalog knows them
	workers               workerSet
	running               map[job.AttemptID]*attempt
	history               []job.Attempt
	counters              job.Counters        // of the results that count
	warned                map[string][]string // by their advice
	skipped               map[skippedRecord]bool
	demand                Demand                        // what the pool was last asked for
	blockingCalls         []func(context.Context) error // put off until mu is free

	failedReads map[fsys.Path][]failedRead

	catalog *shuffle.Catalog
	samples shuffle.Samples // of the maps' keys, until ranges is set
	ranges  []shuffle.Range // set once, so that reducers agree on them even if maps run again
	skew    skew
}

// New returns a scheduler that has started nothing.
func New(c Config) *Scheduler {
	s := &Scheduler{
		Config:      c,
		maps:        newPhase(job.Map, c.Job.Map),
		merges:      newPhase(job.Merge, mergeLimits(c.Job.Map)),
		reduces:     newPhase(job.Reduce, c.Job.Reduce),
		workers:     newWorkerSet(),
		running:     map[job.AttemptID]*attempt{},
		history:     make([]job.Attempt, 0, len(c.Splits)+c.Job.Reduces),
		failedReads: map[fsys.Path][]failedRead{},
		warned:      map[string][]string{},
		skipped:     map[skippedRecord]bool{},
		catalog:     shuffle.NewCatalog(c.Job.Reduces, c.Job.Partition.Kind == partition.Sampled),
	}
	s.maps.growing = c.Stream != nil
	s.Splits = nil // Each map has a copy of its own, which goes when it is no longer needed.
	for _, split := range c.Splits {
		s.addMap(split)
	}
	for range c.Job.Reduces {
		s.skipUnlessWanted(s.reduces.add(nil, 0))
	}
	if c.Staging != nil && c.Job.Reduces > 0 && !s.maps.growing {
		s.catalog.MergeFiles(len(c.Splits))
		if len(c.Splits) > shuffle.MergeBlock {
			s.startMapsInInputOrder()
		}
	}
	return s
}

func (s *Scheduler) addMap(split input.Split) {
	for _, text := range split.Warnings {
		s.Log.Add(job.Event{Kind: job.Warning, Text: text})
	}
	t := s.maps.add(&split, split.Length())
	for len(s.mapsByRank) <= split.Order {
		s.mapsByRank = append(s.mapsByRank, nil)
	}
	s.mapsByRank[split.Order] = t
	s.skipUnlessWanted(t)
}

// Run returns once every task has ended, the job has failed, or ctx has ended. If a task was the cause, the error
// wraps its *job.Failure. Attempts may still be running: it is for the pool's owner to end them.
func (s *Scheduler) Run(ctx context.Context, pool Pool) error {
	s.pool = pool
	defer s.locked(s.abandonRunning)
	if err := s.restore(ctx); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	arrivals := make(chan arrival)
	if s.Stream != nil {
		background.Go(func() { readSplits(ctx, s.Stream, arrivals) })
	}
	if s.journal != nil {
		background.Go(func() { s.journal.run(ctx) })
	}
	review := time.NewTicker(reviewInterval)
	defer review.Stop()

	for {
		if err := s.makeBlockingCalls(ctx); err != nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		var finished bool
		var err error
		s.locked(func() { finished, err = s.advance() })
		if finished {
			return err
		}
		if err := s.awaitChange(ctx, arrivals, review.C); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

func (s *Scheduler) makeBlockingCalls(ctx context.Context) error {
	calls := s.blockingCalls
	s.blockingCalls = nil
	for _, call := range calls {
		if err := call(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitChange handles the next thing to happen that may let more work start.
func (s *Scheduler) awaitChange(ctx context.Context, arrivals <-chan arrival, review <-chan time.Time) (err error) {
	for {
		select {
		case <-ctx.Done():
		case <-review:
			s.locked(s.review)
		case a := <-arrivals:
			s.locked(func() { err = s.arrived(a) })
		case e := <-s.pool.Events():
			s.locked(func() { err = s.handle(e) })
			if _, onlyProgress := e.(Progressed); onlyProgress {
				continue
			}
		}
		return err
	}
}

func (s *Scheduler) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

type arrival struct {
	split input.Split
	err   error
}

func readSplits(ctx context.Context, source Stream, to chan<- arrival) {
	for {
		split, err := source.Next(ctx)
		select {
		case to <- arrival{split, err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (s *Scheduler) arrived(a arrival) error {
	switch a.err {
	case nil:
		s.addMap(a.split)
		return nil
	case io.EOF:
		s.maps.growing = false
		return s.maps.excessFailures()
	}
	return a.err
}

func (s *Scheduler) handle(event Event) error {
	switch e := event.(type) {
	case Sized:
		s.workers.clusterNodes = e.Nodes
	case Joined:
		s.workers.add(e.Worker)
	case Lost:
		return s.workerLost(e)
	case Progressed:
		if a := s.running[e.ID]; a != nil {
			a.update(e.Progress)
		}
	case Ended:
		if a := s.running[e.ID]; a != nil {
			if e.GiveBack && len(a.worker.running) == 1 {
				s.release(a.worker)
			}
			return s.ended(a, e.Result, e.Failure)
		}
	case Broken:
		return e.Err
	default:
		return fmt.Errorf("unknown event %T", e)
	}
	return nil
}

// advance starts whatever can start, and reports whether the job is finished.
func (s *Scheduler) advance() (bool, error) {
	if s.Only != nil {
		if done, err := s.onlyTaskDone(); done {
			return true, err
		}
	}
	s.queueMerges()
	// Reducers that had copied their shares may all finish while a lost map runs again, and then it is not needed.
	if s.Job.Reduces == 0 && s.maps.complete() || s.Job.Reduces > 0 && s.Only == nil && s.reduces.complete() {
		return true, nil
	}
	if s.current() == s.reduces && s.Job.Partition.Kind == partition.Sampled && s.ranges == nil {
		s.ranges, s.samples = shuffle.Ranges(s.samples.All, s.Job.Reduces), shuffle.Samples{}
	}
	s.startLargeReducersFirst()
	s.dispatch()
	if s.Elastic {
		s.askForWorkers(false)
	}
	return false, nil
}

// current returns the maps until their output is ready to be read, and then the reducers.
func (s *Scheduler) current() *phase {
	if s.maps.complete() && s.merges.complete() {
		return s.reduces
	}
	return s.maps
}

// review applies the rules that depend on time.
func (s *Scheduler) review() {
	if !s.Elastic {
		return
	}
	s.backUpStragglers(s.merges)
	s.backUpStragglers(s.current())
	s.releaseIdleWorkers()
	if s.workers.clearBadNodesIfNoOther(s.current().kind) {
		s.Log.Noticef("No other node is to be had, so the nodes that were avoided are used again")
	}
	s.askForWorkers(true)
}
