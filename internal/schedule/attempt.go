package schedule

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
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
	status   string
	killed   bool // it was told to end, because its task has
}

func (a *attempt) update(p task.Progress) {
	a.counters = p.Counters
	a.noteStatus(p.Status)
	if p.Total <= 0 {
		return
	}
	if fraction := min(float64(p.Done)/float64(p.Total), 1); fraction > a.fraction {
		a.fraction, a.advanced = fraction, time.Now()
	}
}

// noteStatus makes the text of a reporter:status: line the phase's latest, if the attempt has changed it.
func (a *attempt) noteStatus(text string) {
	if text != a.status && text != "" {
		a.status, a.task.phase.status = text, text
	}
}

func (s *Scheduler) start(t *taskState, w *workerState) {
	p, now := t.phase, time.Now()
	a := &attempt{
		id:   job.AttemptID{Job: s.Job.ID, Kind: p.kind, Task: t.index, Try: s.FirstTry + int(t.tries)},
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
	s.workers.takeSlot(w, a)
	s.count("Launched", p.kind)
	if slices.Contains(t.split.Hosts, w.Host) {
		s.count("Data-local", p.kind)
	}

	spec := task.Spec{ID: a.id}
	if !s.maps.growing {
		spec.Maps = len(s.maps.tasks)
	}
	switch p.kind {
	case job.Map:
		spec.Split, spec.SkipsLeft = *t.split, s.skipsLeft(t)
	case job.Merge:
		spec.MapOutputs = t.merge.Inputs
	case job.Reduce:
		if s.ranges != nil {
			spec.Range = s.ranges[t.index]
		}
		spec.MapOutputs = s.catalog.Inputs(shuffle.Share{Part: t.index, Keys: spec.Range})
	}
	s.pool.Start(w.ID, spec)
}

// count adds to one of Hadoop's counters of attempts, such as "Launched map tasks".
func (s *Scheduler) count(what string, kind job.TaskKind) {
	if kind != job.Merge {
		s.counters.Add(job.JobGroup, what+" "+kind.String()+" tasks", 1)
	}
}

// endAttempt frees an attempt's slot, and returns its record with the outcome filled in.
func (s *Scheduler) endAttempt(a *attempt, outcome job.State) *job.Attempt {
	delete(s.running, a.id)
	a.task.running = without(a.task.running, a)
	a.task.phase.attemptsRunning--
	s.workers.freeSlot(a.worker, a)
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

const anotherWon = "another attempt finished first"

// ended handles the end of an attempt, which has succeeded if failure is nil.
func (s *Scheduler) ended(a *attempt, result task.Result, failure *job.Failure) error {
	record := &s.history[a.record]
	record.Stats = result.Stats
	a.noteStatus(result.Stats.LastStatus)
	record.Stats.HeavyKeys = s.amongHeaviest(result.Stats.HeavyKeys, failure == nil && !a.killed)
	switch {
	case a.killed:
		s.interrupted(a, anotherWon)
		if failure == nil {
			s.journal.removeLater(result.MapOutput)
			s.discardFiles(result.Files)
		}
		return nil
	case len(result.Unreadable) > 0:
		return s.couldNotRead(a, result.Unreadable, failure)
	case failure != nil:
		return s.failed(a, failure)
	}
	t := a.task
	s.endAttempt(a, job.Succeeded)
	if result.Reused { // It has launched no mapper, and says nothing of how long one takes.
		s.counters.Add(job.JobGroup, "Launched map tasks", -1)
	} else {
		t.phase.winners++
		t.phase.timeOfWinners += time.Since(a.started)
	}
	if t.phase == s.merges {
		s.mergeSucceeded(t, result.MapOutput)
		return nil
	}
	s.killAttempts(t)
	return s.succeed(t, a.record, result)
}

// hasLiveAttempt reports whether an attempt is running whose result would count.
func (t *taskState) hasLiveAttempt() bool {
	return slices.ContainsFunc(t.running, func(a *attempt) bool { return !a.killed })
}

// killAttempts stops the attempts of a task that has ended. Whatever they may still report does not count.
func (s *Scheduler) killAttempts(t *taskState) {
	for _, a := range t.running {
		a.killed = true
		s.pool.Kill(a.worker.ID, a.id)
	}
}

// succeed makes a result the one that counts for a map or reducer. winner is as in taskState.
// Of a map that has run again, only the sorted output is taken: the counters, samples and side files of its first result stand.
func (s *Scheduler) succeed(t *taskState, winner int, result task.Result) error {
	if err := s.noteSkipped(t, result.Skipped); err != nil {
		return err
	}
	t.winner = int32(winner)
	record := new(s.history[winner])
	if t.phase == s.maps {
		s.journal.add(journalEntry{Map: t.index, Result: &result, Attempt: record})
	}
	s.finishTask(t, succeeded, result)
	if t.losses > 0 {
		return nil
	}
	s.samples.Add(result.Samples)
	s.noteLargeParts(result.Large)
	for _, warning := range result.Warnings {
		s.warn(record.ID, warning)
	}
	s.counters.Merge(result.Counters)
	if limit := s.Job.MaxCounters; limit > 0 && s.counters.UserCount() > limit {
		return fmt.Errorf("the job has more than %d counters: raise mapreduce.job.counters.max", limit)
	}
	return nil
}

// warn passes a warning on once, however many tasks give it. Of warnings that end in the same advice,
// such as one for each of a thousand files, it passes on the first few.
func (s *Scheduler) warn(id job.AttemptID, text string) {
	const mostOfAKind = 5
	advice := text[strings.LastIndex(text, "; ")+1:]
	given := s.warned[advice]
	if len(given) == mostOfAKind || slices.Contains(given, text) {
		return
	}
	s.warned[advice] = append(given, text)
	if len(given)+1 == mostOfAKind {
		text += " (further warnings of this kind are not shown)"
	}
	s.Log.Add(job.Event{Kind: job.Warning, Attempt: id, Text: text})
}

// failed handles an attempt that is to blame for its failure. The error is that which ends the job.
func (s *Scheduler) failed(a *attempt, failure *job.Failure) error {
	t, p, node := a.task, a.task.phase, a.worker.Node
	s.endAttempt(a, job.Failed).Failure = failure
	t.failures++
	if failure.Lasting {
		t.failures = max(t.failures, p.limits.MaxAttempts)
	}
	if p == s.merges {
		s.mergeFailed(a, failure)
		return nil
	}

	var err error
	switch {
	case t.hasLiveAttempt(): // it may yet succeed
		if t.failures >= p.limits.MaxAttempts {
			p.dequeue(t)
		}
	case t.failures < p.limits.MaxAttempts:
		p.requeue(t)
	case t.losses > 0: // it cannot be left out, as some reducers may have its records
		err = failure
	default:
		p.lastFailure = failure
		s.finishTask(t, givenUp, task.Result{})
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
	if next := t.nextTry(); !slices.Contains(next.failedOn, node) {
		next.failedOn, next.waitingSince = append(next.failedOn, node), time.Now()
		if s.workers.countFailure(node) {
			s.Log.Noticef("Node %s is avoided, as %d tasks failed there", node, s.workers.failures[node])
		}
	}
	return nil
}

// finishTask records that a map or reducer has succeeded or is given up, and passes on what it has written.
func (s *Scheduler) finishTask(t *taskState, end stage, result task.Result) {
	t.phase.finish(t, end)
	split, part, files := t.split, int(t.rank), result.Files
	if t.phase == s.maps && s.Job.Reduces > 0 {
		s.catalog.Add(int(t.rank), result.MapOutput)
		part = -1 // it has only side files
	}
	if result.MapOutput.File.IsZero() { // Only a file can be lost, so this task never runs again.
		t.split = &t.phase.noInput
	}
	if t.losses > 0 {
		s.discardFiles(files)
		return
	}
	s.blockingCalls = append(s.blockingCalls, func(ctx context.Context) error {
		if s.Stream != nil && t.phase == s.maps {
			s.Stream.Done(*split)
		}
		return s.Output.Accept(ctx, part, files)
	})
}

func (s *Scheduler) discardFiles(files commit.Manifest) {
	s.blockingCalls = append(s.blockingCalls, func(ctx context.Context) error { return s.Output.Discard(ctx, files) })
}

// workerLost ends the attempts of a worker that has gone.
func (s *Scheduler) workerLost(e Lost) error {
	w := s.workers.byID[e.Worker]
	if w == nil {
		return nil
	}
	s.workers.remove(w)
	e.Reason = s.Job.Redact(e.Reason)
	s.Log.Noticef("Lost a worker on %s: %s", w.Node, e.Reason)
	for _, a := range slices.Clone(w.running) {
		if e.Blameless || a.killed {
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
	s.endAttempt(a, job.Killed).Note = reason
	if a.task.stage == started && !a.task.hasLiveAttempt() {
		a.task.phase.requeue(a.task)
	}
}

// abandonRunning closes the records of the attempts that still run when the job ends.
func (s *Scheduler) abandonRunning() {
	for _, a := range s.running {
		note := "the job ended"
		if a.killed {
			note = anotherWon
		}
		s.endAttempt(a, job.Killed).Note = note
	}
}
