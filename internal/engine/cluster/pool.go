package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/engine/mailbox"
	"github.com/gostream/gostream/internal/engine/wire"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/task"
)

const (
	// connectLimit is how long a worker may take from its start to its connection.
	connectLimit = 10 * time.Minute
	// verdictWait is how long the cluster has to say why a worker went away, which decides who is to blame.
	verdictWait = 10 * time.Second
	// quitLimit is how long a dismissed worker has to clean up.
	quitLimit = 5 * time.Second
)

type memberStage uint8

const (
	starting  memberStage = iota // announced by the cluster
	ready                        // known to the scheduler
	dismissed                    // told to quit
)

// member is a worker from its announcement to its end.
type member struct {
	schedule.Worker
	stage                 memberStage
	announced, readySince time.Time
	recalled              bool       // to be given back after its attempt
	conn                  *wire.Conn // nil until it connects
	orders                *mailbox.Box[wire.Order]
	deadline              *time.Timer // ends it if what is awaited does not happen
}

// pool is the scheduler's Pool on a cluster. It joins what the cluster says of workers with what they say themselves.
type pool struct {
	allocation Allocation
	log        *job.Log
	cancelJob  context.CancelCauseFunc
	events     *mailbox.Box[schedule.Event]
	stop       func() // ends the goroutines and waits for them

	mu               sync.Mutex
	members          map[string]*member
	left             *sync.Cond // a member has gone
	demand           schedule.Demand
	failedStarts     failedStarts
	roomWanted       WorkerEvent // the last of that kind, less the workers given back since
	toldOfGivingBack bool
	closed           bool
}

func newPool(allocation Allocation, log *job.Log, cancelJob context.CancelCauseFunc) *pool {
	ctx, cancel := context.WithCancel(context.Background())
	p := &pool{
		allocation: allocation, log: log, cancelJob: cancelJob, events: mailbox.New[schedule.Event](),
		members: map[string]*member{}, failedStarts: failedStarts{byNode: map[string]nodeFailures{}},
	}
	p.left = sync.NewCond(&p.mu)
	var goroutines sync.WaitGroup
	goroutines.Go(func() { p.events.Deliver(ctx) })
	goroutines.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case e := <-allocation.Events():
				p.handle(e)
			}
		}
	})
	p.stop = func() {
		cancel()
		goroutines.Wait()
	}
	return p
}

func (p *pool) Events() <-chan schedule.Event { return p.events.Out() }

func (p *pool) Start(worker string, spec task.Spec) {
	p.with(worker, func(m *member) { m.orders.Put(wire.Order{Start: &spec}) })
}

func (p *pool) Kill(worker string, id job.AttemptID) {
	p.with(worker, func(m *member) { m.orders.Put(wire.Order{Kill: &id}) })
}

func (p *pool) Release(worker string) { p.with(worker, p.dismiss) }

func (p *pool) Want(d schedule.Demand) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.demand = d
	p.ask()
}

// Close dismisses all workers and waits until they have gone.
func (p *pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed, p.demand.Slots = true, 0
	p.ask()
	for _, m := range p.members {
		p.dismiss(m)
	}
	for len(p.members) > 0 {
		p.left.Wait()
	}
	return nil
}

// with calls f under the lock, unless the worker has gone.
func (p *pool) with(worker string, f func(*member)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.members[worker]; m != nil {
		f(m)
	}
}

// ask passes the scheduler's demand on, less what is on its way.
func (p *pool) ask() {
	d := p.demand
	for _, m := range p.members {
		if m.stage == starting && m.Runs(d.Kind) {
			d.Slots = max(d.Slots-m.Slots, 0)
		}
	}
	d.Hosts = d.Hosts[max(len(d.Hosts)-d.Slots, 0):]
	d.Avoid = slices.Concat(d.Avoid, p.failedStarts.avoided())
	p.allocation.Want(d)
}

func (p *pool) handle(e WorkerEvent) {
	switch e.Kind {
	case ClusterSized:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.failedStarts.clusterNodes = e.Nodes
		p.events.Put(schedule.Sized{Nodes: e.Nodes})
	case AllocationLost:
		p.events.Put(schedule.Broken{Err: errors.New(e.Reason)})
	case AllocationRevoked:
		p.cancelJob(fmt.Errorf("%w: %s", schedule.ErrHandedOver, e.Reason))
	case WorkerRecalled:
		p.with(e.Worker.ID, func(m *member) { m.recalled = true })
	case RoomWanted:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.roomWanted = e
	case WorkerEnded:
		p.with(e.Worker.ID, func(m *member) { p.end(m, e.Reason, e.Blameless) })
	case WorkerStarted:
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.closed {
			p.allocation.Stop(e.Worker.ID)
			return
		}
		m := &member{Worker: e.Worker, announced: time.Now(), orders: mailbox.New[wire.Order]()}
		p.members[m.ID] = m
		p.endAfter(m, connectLimit, "it never connected")
	}
}

// shouldGiveBack decides whether a worker that has just ended an attempt makes way for other jobs.
// The scheduler then asks for another, which the cluster grants when it is this job's turn.
func (p *pool) shouldGiveBack(m *member) bool {
	if !m.recalled && (p.roomWanted.Workers <= 0 || time.Since(m.readySince) < p.roomWanted.OlderThan) {
		return false
	}
	p.roomWanted.Workers--
	if !p.toldOfGivingBack {
		p.toldOfGivingBack = true
		p.log.Noticef("Other jobs are waiting, so workers are given back between tasks")
	}
	return true
}

// endAfter sets a member's one deadline.
func (p *pool) endAfter(m *member, wait time.Duration, reason string) {
	if m.deadline != nil {
		m.deadline.Stop()
	}
	m.deadline = time.AfterFunc(wait, func() { p.with(m.ID, func(m *member) { p.end(m, reason, false) }) })
}

func (p *pool) dismiss(m *member) {
	m.stage = dismissed
	if m.conn == nil {
		p.end(m, "", true)
		return
	}
	m.orders.Put(wire.Order{Quit: true})
	p.endAfter(m, quitLimit, "")
}

// end forgets a member, and tells whom it concerns.
func (p *pool) end(m *member, reason string, blameless bool) {
	delete(p.members, m.ID)
	p.left.Broadcast()
	m.deadline.Stop()
	if m.conn != nil {
		m.conn.Close()
	}
	p.allocation.Stop(m.ID)
	reason = explainExit(cmp.Or(reason, "it ended"))
	switch {
	case m.stage == ready:
		p.events.Put(schedule.Lost{Worker: m.ID, Reason: reason, Blameless: blameless})
	case m.stage == starting && !blameless:
		p.failedStarts.add(m.Node, m.announced)
		p.log.Noticef("A worker on %s did not start: %s", m.Node, reason)
		if p.count(ready) == 0 && p.failedStarts.hopeless(p.count(starting)) {
			p.events.Put(schedule.Broken{Err: fmt.Errorf("no worker could start; on %s: %s", m.Node, reason)})
		}
	}
	if m.stage == starting {
		p.ask()
	}
}

// count returns the number of members at a stage.
func (p *pool) count(stage memberStage) (n int) {
	for _, m := range p.members {
		if m.stage == stage {
			n++
		}
	}
	return n
}
