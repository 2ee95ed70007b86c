package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task"
)

// attempt is a running attempt.
type attempt struct {
	id       job.AttemptID
	task     *taskState
	worker   *workerState
	record   int // its place in the history
	started  time.Time
	advanced time.Time // when fraction last rose
	fraction float64
	counters job.Counters
}

func (a *attempt) update(p task.Progress) {
	a.counters = p.Counters
	if p.Total <= 0 {
		return
	}
	if fraction := min(float64(p.Done)/float64(p.Total), 1); fraction > a.fraction {
		a.fraction, a.advanced = fraction, time.Now()
	}
}

func (s *Scheduler) start(t *taskState, w *workerState) {
	p, now := t.phase, time.Now()
	a := &attempt{
		id:   job.AttemptID{Job: s.Job.ID, Kind: p.kind, Task: t.index, Try: s.FirstTry + t.tries},
		task: t, worker: w, record: len(s.history), started: now, advanced: now,
	}
	s.history = append(s.history, job.Attempt{
		ID: a.id, Host: w.Node, Outcome: job.Running, Speculative: len(t.running) > 0, Started: now,
		Input: t.split.Ranges(2),
	})
	p.dequeue(t)
	p.attemptsRunning++
	t.tries++
	t.running = append(t.running, a)
	s.running[a.id] = a
	s.fleet.occupy(w, a)
	s.count("Launched", p.kind)
	if slices.Contains(t.split.Hosts, w.Host) {
		s.count("Data-local", p.kind)
	}

	spec := task.Spec{ID: a.id}
	if !s.maps.growing {
		spec.Maps = len(s.maps.tasks)
	}
	if p.kind == job.Map {
		spec.Split = t.split
	} else {
		spec.MapOutputs = s.mapOutputs
		if s.ranges != nil {
			spec.Range = s.ranges[t.index]
		}
	}
	s.pool.Start(w.ID, spec)
}

// count adds to one of Hadoop's counters of attempts, such as "Launched map tasks".
func (s *Scheduler) count(what string, kind job.TaskKind) {
	s.counters.Add(job.JobGroup, what+" "+kind.String()+" tasks", 1)
}

// retire takes an attempt off the books and returns its record.
func (s *Scheduler) retire(a *attempt, outcome job.State) *job.Attempt {
	delete(s.running, a.id)
	a.task.running = without(a.task.running, a)
	a.task.phase.attemptsRunning--
	s.fleet.vacate(a.worker, a)
	switch outcome {
	case job.Failed:
		s.count("Failed", a.id.Kind)
	case job.Killed:
		s.count("Killed", a.id.Kind)
	}
	record := &s.history[a.record]
	record.Outcome, record.Finished = outcome, time.Now()
	return record
}

const outrun = "another attempt finished first"

func (s *Scheduler) ended(a *attempt, result task.Result, failure *job.Failure) error {
	record := &s.history[a.record]
	record.Stats, record.Counters = result.Stats, result.Counters
	switch {
	case a.task.stage == succeeded:
		s.retire(a, job.Killed).Note = outrun
		if failure == nil {
			s.chores = append(s.chores, func(ctx context.Context) error { return s.Output.Discard(ctx, result.Files) })
		}
		return nil
	case len(result.Unreadable) > 0:
		return s.couldNotRead(a, result.Unreadable, failure)
	case failure != nil:
		return s.failed(a, failure)
	}
	return s.won(a, result)
}

func (s *Scheduler) won(a *attempt, result task.Result) error {
	s.retire(a, job.Succeeded)
	a.task.phase.winners++
	a.task.phase.timeOfWinners += time.Since(a.started)
	for _, loser := range a.task.running {
		s.pool.Kill(loser.worker.ID, loser.id)
	}
	return s.succeed(a.task, a.id, result)
}

// takeFinished records the maps whose results the job starts with.
func (s *Scheduler) takeFinished() error {
	for _, i := range slices.Sorted(maps.Keys(s.Finished)) {
		result := s.Finished[i]
		result.MapOutput.Task, result.MapOutput.Try = i, -1 // no attempt of this job made it
		if err := s.succeed(s.maps.tasks[i], job.AttemptID{Job: s.Job.ID, Kind: job.Map, Task: i}, result); err != nil {
			return err
		}
	}
	s.Finished = nil
	return nil
}

// succeed makes a result the one that counts for a task. Of a map that has run again, that is only its
// sorted output: the counters, samples and side files of its first result stand.
func (s *Scheduler) succeed(t *taskState, id job.AttemptID, result task.Result) error {
	t.mapOutput = result.MapOutput
	t.phase.succeeded++
	s.settle(t, succeeded, result.Files)
	if t.losses > 0 {
		return nil
	}
	t.samples = result.Samples
	for _, warning := range result.Warnings {
		s.warn(id, warning)
	}
	s.counters.Merge(result.Counters)
	if limit := s.Job.MaxCounters; limit > 0 && s.counters.UserCount() > limit {
		return fmt.Errorf("the job has more than %d counters: raise mapreduce.job.counters.max", limit)
	}
	return nil
}

// warn passes a warning on once, however many tasks give it.
func (s *Scheduler) warn(id job.AttemptID, text string) {
	if !s.warned[text] {
		s.warned[text] = true
		s.Log.Add(job.Event{Kind: job.Warning, Attempt: id, Text: text})
	}
}

func (s *Scheduler) failed(a *attempt, failure *job.Failure) error {
	t, p, node := a.task, a.task.phase, a.worker.Node
	s.retire(a, job.Failed).Failure = failure
	t.failures++

	var err error
	switch {
	case len(t.running) > 0: // the other attempt may yet succeed
		if t.failures >= p.limits.MaxAttempts {
			p.dequeue(t)
		}
	case t.failures < p.limits.MaxAttempts:
		p.enqueueAgain(t)
	case t.losses > 0: // it cannot be left out, as some reducers may have its records
		err = failure
	default:
		p.givenUp++
		p.lastFailure = failure
		s.settle(t, givenUp, commit.Manifest{})
		err = p.excessFailures()
	}
	s.Log.Add(job.Event{Kind: job.AttemptFailed, Attempt: a.id, Failure: failure, Final: err != nil})
	if err != nil {
		return err
	}
	if t.stage == givenUp {
		s.warn(a.id, fmt.Sprintf("%s failed and is left out of the output, as mapreduce.%s.failures.maxpercent allows",
			a.id.TaskID(), p.kind))
	}
	if !slices.Contains(t.failedOn, node) {
		t.failedOn, t.waitedSince = append(t.failedOn, node), time.Now()
		if s.fleet.blame(node) {
			s.Log.Noticef("Node %s is avoided, as %d tasks failed there", node, s.fleet.failures[node])
		}
	}
	return nil
}

// settle records that a task will not run again, and hands its files to the output.
func (s *Scheduler) settle(t *taskState, end stage, files commit.Manifest) {
	t.phase.dequeue(t)
	t.phase.weightDone += t.weight
	t.stage = end
	s.chores = append(s.chores, func(ctx context.Context) error {
		if t.losses > 0 {
			return s.Output.Discard(ctx, files)
		}
		if s.Stream != nil && t.phase == s.maps {
			s.Stream.Done(t.split)
		}
		if t.phase == s.maps && s.Job.Reduces > 0 {
			return s.Output.Accept(ctx, -1, files) // only side files
		}
		return s.Output.Accept(ctx, t.split.Order, files)
	})
}

func (s *Scheduler) lost(e Lost) error {
	w := s.fleet.workers[e.Worker]
	if w == nil {
		return nil
	}
	s.fleet.remove(w)
	e.Reason = s.Job.Redact(e.Reason)
	s.Log.Noticef("Lost a worker on %s: %s", w.Node, e.Reason)
	for _, a := range slices.Clone(w.running) {
		if e.Blameless || a.task.stage == succeeded {
			s.interrupted(a, e.Reason)
			continue
		}
		failure := &job.Failure{Message: "its worker was lost: " + e.Reason, Host: w.Node, Input: a.task.split.Ranges(len(a.task.split.Pieces))}
		if err := s.failed(a, failure); err != nil {
			return err
		}
	}
	return nil
}

// interrupted ends an attempt that is not to blame, so its task has as many attempts left as before.
func (s *Scheduler) interrupted(a *attempt, reason string) {
	s.retire(a, job.Killed).Note = reason
	if a.task.stage == started && len(a.task.running) == 0 {
		a.task.phase.enqueueAgain(a.task)
	}
}

func (s *Scheduler) abandonRunning() {
	for _, a := range s.running {
		note := "the job ended"
		if a.task.stage == succeeded {
			note = outrun
		}
		s.retire(a, job.Killed).Note = note
	}
}
