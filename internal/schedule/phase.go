package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle"
)

// stage is where a task stands. It only moves down this list, except that a map whose output is lost goes back to started.
type stage uint8

const (
	unstarted stage = iota // no attempt has been made
	started                // an attempt is running, or the task waits for another
	succeeded              // one attempt's result counts
	givenUp                // it has failed too often
)

// taskState is one map, merge or reducer. A job may have a million, so its numbers are narrow.
type taskState struct {
	phase *phase
	index int
	// split is the input of a map that may yet run. The other tasks share an empty one.
	split    *input.Split
	merge    *shuffle.Merge // of a merge that has not ended
	weight   int64          // its share of the phase's progress
	failures int            // attempts that count against the limit
	running  []*attempt
	retry    *retry // nil until it has needed another attempt

	rank   int32 // a map's place in the input, or a reducer's number
	tries  int32 // attempts started
	winner int32 // once it has succeeded: the place in the history of the attempt that counts
	losses uint8 // how often the map's output was lost

	stage     stage
	requeued  bool // it is in phase.requeued
	hasBackup bool // a second attempt was queued because the first was slow
}

// retry is what decides where a task's next attempt runs.
type retry struct {
	failedOn     []string  // nodes
	waitingSince time.Time // since when it has wanted another node
}

// nextTry returns the task's retry, which starts to wait when it is first needed.
func (t *taskState) nextTry() *retry {
	if t.retry == nil {
		t.retry = &retry{waitingSince: time.Now()}
	}
	return t.retry
}

// phase holds the tasks of one kind, and the queues of those that wait.
type phase struct {
	kind    job.TaskKind
	limits  plan.Phase
	tasks   []*taskState
	noInput input.Split // stays empty: see taskState.split
	growing bool        // more tasks may arrive from standard input

	unstarted      queue
	unstartedOn    map[string]*queue // the same tasks, by the hosts that store their input
	unstartedCount int
	requeued       []*taskState // waiting for a retry or a backup

	attemptsRunning    int
	succeeded, givenUp int
	weight, weightDone int64
	endedInOrder       inOrder // kept up to date only by unlessFarAhead
	bytes              int64
	lastFailure        *job.Failure // of the task given up last
	status             string       // the latest that any attempt reported

	// The attempts that succeeded under this coordinator, by which the others are judged to be slow.
	winners       int
	timeOfWinners time.Duration
}

func newPhase(kind job.TaskKind, limits plan.Phase) *phase {
	return &phase{kind: kind, limits: limits, unstartedOn: map[string]*queue{}}
}

// add queues a new task that will read so many bytes, or 0 if that is unknown. Only a map has a split.
func (p *phase) add(split *input.Split, bytes int64) *taskState {
	t := &taskState{phase: p, index: len(p.tasks), rank: int32(len(p.tasks)), split: &p.noInput, weight: max(bytes, 1)}
	if split != nil {
		t.split, t.rank = split, int32(split.Order)
	}
	p.tasks = append(p.tasks, t)
	p.weight += t.weight
	p.bytes += bytes
	p.unstarted = append(p.unstarted, t)
	p.unstartedCount++
	for _, host := range t.split.Hosts {
		if p.unstartedOn[host] == nil {
			p.unstartedOn[host] = &queue{}
		}
		*p.unstartedOn[host] = append(*p.unstartedOn[host], t)
	}
	return t
}

// sortUnstarted changes the order in which tasks start. Their numbers stay.
func (p *phase) sortUnstarted(compare func(a, b *taskState) int) {
	slices.SortStableFunc(p.unstarted, compare)
	for _, q := range p.unstartedOn {
		slices.SortStableFunc(*q, compare)
	}
}

func (p *phase) complete() bool {
	return !p.growing && p.succeeded+p.givenUp == len(p.tasks)
}

func (p *phase) waiting() int { return p.unstartedCount + len(p.requeued) }

// requeue makes a task that has started wait for another attempt.
func (p *phase) requeue(t *taskState) {
	t.nextTry()
	if !t.requeued {
		t.requeued, p.requeued = true, append(p.requeued, t)
	}
}

// dequeue takes a task out of whichever queue it waits in.
func (p *phase) dequeue(t *taskState) {
	switch {
	case t.stage == unstarted:
		t.stage = started
		p.unstartedCount--
	case t.requeued && p.requeued[0] == t:
		p.requeued = p.requeued[1:]
	case t.requeued:
		p.requeued = without(p.requeued, t)
	}
	t.requeued = false
}

// finish records that a task has succeeded or is given up.
func (p *phase) finish(t *taskState, end stage) {
	p.dequeue(t)
	p.weightDone += t.weight
	if t.stage = end; end == succeeded {
		p.succeeded++
	} else {
		p.givenUp++
	}
}

// excessFailures returns an error if more tasks were given up than the job tolerates.
// A share cannot be judged until the number of tasks is known.
func (p *phase) excessFailures() error {
	percent := p.limits.FailuresPercent
	switch {
	case p.givenUp*100 <= percent*len(p.tasks), percent > 0 && p.growing:
		return nil
	case percent == 0:
		return p.lastFailure
	}
	return fmt.Errorf("%d of %d %s tasks failed, more than the %d%% that mapreduce.%s.failures.maxpercent allows: %w",
		p.givenUp, len(p.tasks), p.kind, percent, p.kind, p.lastFailure)
}

// queue holds unstarted tasks in the order in which they should start. A task is in several queues, and is not
// looked for in each when it starts. It is dropped when it reaches the head.
type queue []*taskState

// head returns the first task that has not started, or nil.
func (q *queue) head() *taskState {
	for q != nil && len(*q) > 0 {
		if t := (*q)[0]; t.stage == unstarted {
			return t
		}
		*q = (*q)[1:]
	}
	return nil
}
