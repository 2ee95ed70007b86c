package schedule

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/task"
)

// fate is what becomes of a simulated attempt.
type fate struct {
	takes      time.Duration
	fails      bool
	unkillable bool
	lost       *Lost // its worker goes with it
	counter    string
	unreadable []shuffle.Unreadable
	large      []shuffle.PartBytes
	heavy      []job.HeavyKey
	complete   func(*task.Result) // adds to the result if it succeeds
}

// simulation is a Pool and a commit.Job on synctest's clock. It fails the test if the scheduler breaks their contracts.
type simulation struct {
	commit.Job // the scheduler may not end it

	t       *testing.T
	config  Config
	fate    func(w Worker, spec task.Spec) fate
	reserve []Worker // granted on demand, a second after it is made

	forgetSpecs bool // of a large job

	events chan Event
	over   chan struct{}

	mu        sync.Mutex
	workers   map[string]Worker
	load      map[string]int
	timers    map[job.AttemptID]func()
	granting  int
	peak      int
	released  []string
	accepted  []int
	discarded int
	specs     []task.Spec
	scheduler *Scheduler
}

func newSimulation(t *testing.T, maps, reduces int, workers ...Worker) *simulation {
	limits := plan.Phase{MaxAttempts: 4}
	s := &simulation{
		t: t, events: make(chan Event, len(workers)), over: make(chan struct{}),
		workers: map[string]Worker{}, load: map[string]int{}, timers: map[job.AttemptID]func(){},
		fate: func(Worker, task.Spec) fate { return fate{takes: time.Second} },
	}
	planned := &plan.Job{ID: "job_1_0001", Reduces: reduces, Map: limits, Reduce: limits}
	s.config = Config{Job: planned, Output: s, Log: &job.Log{}, Elastic: true}
	for i := range maps {
		s.config.Splits = append(s.config.Splits, split(i))
	}
	for _, w := range workers {
		s.workers[w.ID] = w
		s.events <- Joined{w}
	}
	return s
}

func split(order int) input.Split {
	return input.Split{Order: order, Pieces: []input.Piece{{Length: 100}}}
}

// nodes returns n workers, each on a host of its own: h0, h1 and so on.
func nodes(n, slots int) []Worker {
	var workers []Worker
	for i := range n {
		host := fmt.Sprint("h", i)
		workers = append(workers, Worker{ID: fmt.Sprint("w", i), Node: host, Host: host, Slots: slots, Maps: true, Reduces: true})
	}
	return workers
}

func (s *simulation) run(ctx context.Context) (job.Status, error) {
	defer close(s.over)
	s.scheduler = New(s.config)
	status := job.Status{Started: time.Now()}
	err := s.scheduler.Run(ctx, s)
	s.scheduler.Describe(&status)
	status.Attempts, status.Finished = s.scheduler.Attempts(), time.Now()
	return status, err
}

func (s *simulation) mustRun() job.Status {
	s.t.Helper()
	status, err := s.run(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return status
}

func (s *simulation) send(e Event) {
	select {
	case s.events <- e:
	case <-s.over:
	}
}

func (s *simulation) Events() <-chan Event { return s.events }

func (s *simulation) Start(worker string, spec task.Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, live := s.workers[worker]
	if s.load[worker]++; !live || s.load[worker] > w.Slots || !w.Runs(spec.ID.Kind) {
		s.t.Errorf("%v was started on %s, which cannot take it", spec.ID, worker)
	}
	if !s.forgetSpecs {
		s.specs = append(s.specs, spec)
	}
	f := s.fate(w, spec)
	spec.MapOutputs = nil // a worker would hold them, and not the coordinator
	end := func(failed bool) {
		s.mu.Lock()
		s.load[worker]--
		delete(s.timers, spec.ID)
		s.mu.Unlock()
		s.send(outcome(w, spec, f, failed))
	}
	timer := time.AfterFunc(f.takes, func() { end(f.fails) })
	s.timers[spec.ID] = func() {
		if !f.unkillable && timer.Stop() {
			go end(true)
		}
	}
	s.peak = max(s.peak, len(s.timers))
}

func outcome(w Worker, spec task.Spec, f fate, failed bool) Event {
	if f.lost != nil {
		return Lost{Worker: w.ID, Reason: f.lost.Reason, Blameless: f.lost.Blameless}
	}
	e := Ended{ID: spec.ID, Result: task.Result{MapOutput: shuffle.Ref{Task: spec.ID.Task, Try: spec.ID.Try, Records: 1, File: fsys.Local("/" + spec.ID.String())}, Unreadable: f.unreadable}}
	e.Result.Large, e.Result.Stats.HeavyKeys = f.large, f.heavy
	e.Result.Counters.Add("runs", spec.ID.Kind.String()+f.counter, 1)
	if failed {
		e.Failure = &job.Failure{Message: "exit status 1", Host: w.Host}
	} else if f.complete != nil {
		f.complete(&e.Result)
	}
	return e
}

func (s *simulation) Kill(_ string, id job.AttemptID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kill := s.timers[id]; kill != nil {
		kill()
	}
}

func (s *simulation) Release(worker string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.load[worker] > 0 {
		s.t.Errorf("%s was released while busy", worker)
	}
	s.released = append(s.released, worker)
	again := s.workers[worker]
	again.ID += "+"
	s.reserve = append(s.reserve, again)
	delete(s.workers, worker)
}

func (s *simulation) Want(d Demand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.granting < d.Slots {
		i := slices.IndexFunc(s.reserve, func(w Worker) bool { return w.Runs(d.Kind) && !slices.Contains(d.Avoid, w.Node) })
		if i < 0 {
			return
		}
		w := s.reserve[i]
		s.reserve = slices.Delete(s.reserve, i, i+1)
		s.granting += w.Slots
		// One at a time, so that the scheduler has seen each before it says what it still needs.
		time.AfterFunc(time.Second+time.Duration(s.granting), func() {
			s.mu.Lock()
			s.workers[w.ID] = w
			s.granting -= w.Slots
			s.mu.Unlock()
			s.send(Joined{w})
		})
	}
}

func (s *simulation) Accept(_ context.Context, order int, _ commit.Manifest) error {
	if order >= 0 {
		s.accepted = append(s.accepted, order)
	}
	return nil
}

func (s *simulation) Discard(context.Context, commit.Manifest) error {
	s.discarded++
	return nil
}

// checkCountedOnce verifies that each task's counters and output count exactly once.
func (s *simulation) checkCountedOnce(status job.Status) {
	s.t.Helper()
	runs := status.Counters["runs"]
	if runs["map"] != int64(status.Map.Tasks) || runs["reduce"] != int64(status.Reduce.Tasks) {
		s.t.Errorf("counted %v for %d maps and %d reducers", runs, status.Map.Tasks, status.Reduce.Tasks)
	}
	parts := status.Reduce.Tasks
	if parts == 0 {
		parts = status.Map.Tasks
	}
	accepted := slices.Sorted(slices.Values(s.accepted))
	if len(accepted) != parts || len(slices.Compact(accepted)) != parts {
		s.t.Errorf("accepted %d outputs for %d parts", len(s.accepted), parts)
	}
}

func jobCounter(status job.Status, name string) int64 { return status.Counters[job.JobGroup][name] }

func took(status job.Status) time.Duration { return status.Finished.Sub(status.Started) }

func hostsOf(status job.Status, kind job.TaskKind, index int) []string {
	var hosts []string
	for _, a := range status.Attempts {
		if a.ID.Kind == kind && a.ID.Task == index {
			hosts = append(hosts, a.Host)
		}
	}
	return hosts
}
