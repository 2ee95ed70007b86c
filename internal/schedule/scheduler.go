package schedule

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/partition"
	"github.com/gostream/gostream/internal/task"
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

	// Finished holds, by their place in Splits, the maps that need not run because their result is known already.
	// Each counts as if an attempt had just given that result, and does run if its output turns out to be lost.
	Finished map[int]task.Result
	// Only, if set, names by its Kind and Task the one task to run. For a reducer, all the maps run first.
	Only *job.AttemptID

	// Elastic says that the pool can get more workers and give some back.
	// Without it there is no speculation, and a retry does not wait for another node.
	Elastic  bool
	FirstTry int // the number of each task's first attempt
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
	pool Pool

	mu            sync.Mutex // guards everything below against Describe
	maps, reduces *phase
	current       *phase
	fleet         fleet
	running       map[job.AttemptID]*attempt
	history       []job.Attempt
	counters      job.Counters
	warned        map[string]bool
	demand        Demand
	chores        []func(context.Context) error // calls that may block, so they are made without mu

	mapOutputs []shuffle.Ref   // in input order; set whenever the maps are all done
	ranges     []shuffle.Range // set once, so that reducers agree on them even if maps run again
}

// New returns a scheduler that has started nothing.
func New(c Config) *Scheduler {
	s := &Scheduler{
		Config:  c,
		maps:    newPhase(job.Map, c.Job.Map),
		reduces: newPhase(job.Reduce, c.Job.Reduce),
		fleet:   newFleet(),
		running: map[job.AttemptID]*attempt{},
		warned:  map[string]bool{},
	}
	s.current = s.maps
	s.maps.growing = c.Stream != nil
	for _, split := range c.Splits {
		s.skipUnlessWanted(s.maps.add(split))
	}
	for i := range c.Job.Reduces {
		s.skipUnlessWanted(s.reduces.add(input.Split{Order: i}))
	}
	return s
}

// Run returns once every task is settled, the job has failed, or ctx has ended. If a task was the cause, the error
// wraps its *task.Failure. Attempts may still be running: it is for the pool's owner to end them.
func (s *Scheduler) Run(ctx context.Context, pool Pool) error {
	s.pool = pool
	defer s.locked(s.abandonRunning)

	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer cancel()
	arrivals := make(chan arrival)
	if s.Stream != nil {
		reading.Go(func() { readSplits(ctx, s.Stream, arrivals) })
	}
	review := time.NewTicker(reviewInterval)
	defer review.Stop()

	var err error
	for s.locked(func() { err = s.takeFinished() }); ; err = s.awaitChange(ctx, arrivals, review.C) {
		for i := 0; err == nil && i < len(s.chores); i++ {
			err = s.chores[i](ctx)
		}
		s.chores = s.chores[:0]
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		var finished bool
		if s.locked(func() { finished, err = s.advance() }); finished {
			return err
		}
	}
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
		s.skipUnlessWanted(s.maps.add(a.split))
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
		s.fleet.clusterNodes = e.Nodes
	case Joined:
		s.fleet.add(e.Worker)
	case Lost:
		return s.lost(e)
	case Progressed:
		if a := s.running[e.ID]; a != nil {
			a.update(e.Progress)
		}
	case Ended:
		if a := s.running[e.ID]; a != nil {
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
	if s.current == s.maps && s.maps.complete() {
		s.gatherMapOutputs()
		s.current = s.reduces
	}
	// Reducers that had copied their shares may all finish while a lost map runs again.
	if s.current.complete() || s.Only == nil && s.Job.Reduces > 0 && s.reduces.complete() {
		return true, nil
	}
	s.dispatch()
	if s.Elastic {
		s.askForWorkers(false)
	}
	return false, nil
}

// gatherMapOutputs lists the winners' outputs in input order, which is the order of a key's values.
func (s *Scheduler) gatherMapOutputs() {
	if s.Job.Reduces == 0 {
		return
	}
	byInput := slices.Clone(s.maps.tasks)
	slices.SortStableFunc(byInput, func(a, b *taskState) int { return a.split.Order - b.split.Order })
	var samples []shuffle.Sample
	s.mapOutputs = nil
	for _, t := range byInput {
		if t.stage == succeeded {
			s.mapOutputs = append(s.mapOutputs, t.mapOutput)
			samples = append(samples, t.samples...)
			t.samples = nil
		}
	}
	if s.Job.Partition.Kind == partition.Sampled && s.ranges == nil {
		s.ranges = shuffle.Ranges(samples, s.Job.Reduces)
	}
}

func (s *Scheduler) review() {
	if !s.Elastic {
		return
	}
	s.backUpStragglers()
	s.releaseIdleWorkers()
	if s.fleet.forgiveIfStarved(s.current.kind) {
		s.Log.Noticef("No other node is to be had, so the nodes that were avoided are used again")
	}
	s.askForWorkers(true)
}
