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

type stage uint8

const (
	fresh     stage = iota // never started
	started                // running, or waiting to run again
	succeeded              // one attempt has won
	givenUp                // out of attempts
)

type taskState struct {
	phase    *phase
	index    int
	split    input.Split // of a reducer, only Order is set
	weight   int64       // its share of the phase's progress
	stage    stage
	tries    int
	failures int
	running  []*attempt

	failedOn    []string  // nodes
	waitedSince time.Time // since when it has wanted another node
	backedUp    bool

	mapOutput shuffle.Ref
	samples   []shuffle.Sample
	suspect   bool // an attempt could not read mapOutput
	losses    int  // how often the map's output was lost
}

// phase holds the maps or the reducers, and the queues of those that wait.
type phase struct {
	kind    job.TaskKind
	limits  plan.Phase
	tasks   []*taskState
	growing bool

	fresh      queue
	freshOn    map[string]*queue // by preferred host
	freshCount int
	again      []*taskState // waiting for a retry or a backup

	attemptsRunning    int
	succeeded, givenUp int
	weight, weightDone int64
	bytes              int64
	winners            int // attempts that succeeded; the job may have started with more tasks finished
	timeOfWinners      time.Duration
	lastFailure        *job.Failure // of the task given up last
}

func newPhase(kind job.TaskKind, limits plan.Phase) *phase {
	return &phase{kind: kind, limits: limits, freshOn: map[string]*queue{}}
}

func (p *phase) add(split input.Split) *taskState {
	t := &taskState{phase: p, index: len(p.tasks), split: split, weight: max(split.Length(), 1)}
	p.tasks = append(p.tasks, t)
	p.weight += t.weight
	p.bytes += split.Length()
	p.fresh = append(p.fresh, t)
	p.freshCount++
	for _, host := range split.Hosts {
		if p.freshOn[host] == nil {
			p.freshOn[host] = &queue{}
		}
		*p.freshOn[host] = append(*p.freshOn[host], t)
	}
	return t
}

func (p *phase) complete() bool {
	return !p.growing && p.succeeded+p.givenUp == len(p.tasks)
}

// startable returns how many more attempts could run now, given workers.
func (p *phase) startable() int {
	n := p.freshCount + len(p.again)
	if p.limits.RunningLimit > 0 {
		n = min(n, p.limits.RunningLimit-p.attemptsRunning)
	}
	return n
}

func (p *phase) enqueueAgain(t *taskState) {
	if t.waitedSince.IsZero() {
		t.waitedSince = time.Now()
	}
	if !slices.Contains(p.again, t) {
		p.again = append(p.again, t)
	}
}

func (p *phase) dequeue(t *taskState) {
	if t.stage == fresh {
		t.stage = started
		p.freshCount--
		return
	}
	if i := slices.Index(p.again, t); i >= 0 {
		p.again = slices.Delete(p.again, i, i+1)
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

// queue holds fresh tasks in task order. A task is in several queues, so those that started are skipped lazily.
type queue []*taskState

func (q *queue) head() *taskState {
	for q != nil && len(*q) > 0 {
		if t := (*q)[0]; t.stage == fresh {
			return t
		}
		*q = (*q)[1:]
	}
	return nil
}
