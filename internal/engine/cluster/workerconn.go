package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/conf/backoff"
	"github.com/gostream/gostream/internal/engine/wire"
	"github.com/gostream/gostream/internal/schedule"
)

// announcementLag is how long a worker that has connected may be ahead of the cluster's news of its start.
const announcementLag = 5 * time.Second

// serveWorker talks to a worker until its connection ends.
func (p *pool) serveWorker(conn *wire.Conn, id string) {
	m := p.admit(conn, id)
	if m == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var sending sync.WaitGroup
	defer sending.Wait()
	defer cancel()
	defer conn.Close()
	sending.Go(func() { m.orders.Deliver(ctx) })
	sending.Go(func() { sendOrders(ctx, conn, m) })

	var err error
	for err == nil {
		var report wire.Report
		if err = conn.Receive(&report); err == nil {
			p.with(id, func(m *member) { p.take(m, report) })
		}
	}
	p.with(id, func(m *member) {
		if m.conn = nil; m.stage == dismissed {
			p.end(m, "", true)
		} else {
			p.endAfter(m, verdictWait, "its connection ended: "+err.Error())
		}
	})
}

// admit returns the member that a connection belongs to, or nil if none is expected.
func (p *pool) admit(conn *wire.Conn, id string) (admitted *member) {
	ctx, cancel := context.WithTimeout(context.Background(), announcementLag)
	defer cancel()
	for range backoff.Tries(ctx, time.Millisecond, 10*time.Millisecond) {
		p.mu.Lock()
		m, closed := p.members[id], p.closed
		if m != nil && m.conn == nil && m.stage == starting {
			m.conn, admitted = conn, m
			m.deadline.Stop() // heartbeats take over, however long the shipped files take
		}
		p.mu.Unlock()
		if m != nil || closed {
			break
		}
	}
	return admitted
}

func sendOrders(ctx context.Context, conn *wire.Conn, m *member) {
	heartbeat := time.Tick(wire.Heartbeat)
	for err := conn.Send(wire.Welcome{Worker: m.Worker}); err == nil; {
		select {
		case <-ctx.Done():
			return
		case <-heartbeat:
			err = conn.Send(wire.Order{})
		case order := <-m.orders.Out():
			if err = conn.Send(order); order.Quit {
				return
			}
		}
	}
	conn.Close()
}

func (p *pool) take(m *member, report wire.Report) {
	for _, e := range report.Events {
		p.log.Add(e)
	}
	if report.Unfit != "" {
		p.end(m, report.Unfit, false)
		return
	}
	if report.Ready && m.stage == starting {
		m.stage, m.readySince = ready, time.Now()
		p.failedStarts.noteReady(m.Node)
		p.demand.Slots = max(p.demand.Slots-m.Slots, 0) // until the scheduler has counted it
		p.events.Put(schedule.Joined{Worker: m.Worker})
	}
	for _, e := range report.Progress {
		p.events.Put(e)
	}
	for _, e := range report.Ended {
		if e.Failure != nil {
			e.Failure.Host = m.Node
		}
		e.GiveBack = p.shouldGiveBack(m)
		p.events.Put(e)
	}
}
