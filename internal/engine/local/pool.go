package local

import (
	"context"
	"os"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/engine/worker"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/task"
)

// pool is the one worker that this process is.
type pool struct {
	ctx    context.Context
	cancel context.CancelFunc
	slots  *worker.Slots
	events chan schedule.Event
	log    *job.Log
	stdout *commit.Stream // nil if the output is a folder
}

func newPool(ctx context.Context, runner *task.Runner, o task.Options, log *job.Log) *pool {
	p := &pool{events: make(chan schedule.Event, 1), log: log}
	p.stdout, _ = o.Output.(*commit.Stream)
	p.ctx, p.cancel = context.WithCancel(ctx)
	p.slots = worker.NewSlots(p.ctx, runner, p)
	host, _ := os.Hostname()
	p.events <- schedule.Joined{Worker: schedule.Worker{ID: "local", Node: host, Slots: o.Slots, Maps: true, Reduces: true}}
	return p
}

func (p *pool) Events() <-chan schedule.Event   { return p.events }
func (p *pool) Start(_ string, spec task.Spec)  { p.slots.Start(spec) }
func (p *pool) Kill(_ string, id job.AttemptID) { p.slots.Kill(id) }

// A scheduler that is not elastic neither releases workers nor asks for them.
func (p *pool) Release(string)       {}
func (p *pool) Want(schedule.Demand) {}

func (p *pool) Close() error {
	p.cancel()
	p.slots.Wait()
	return nil
}

// Stderr slows a command down to the pace of whoever watches the job, as a pipe would.
func (p *pool) Stderr(id job.AttemptID, line []byte) {
	p.log.AwaitRoom(p.ctx)
	p.log.Add(job.Event{Kind: job.Stderr, Attempt: id, Text: string(line)})
}

func (p *pool) Progressed(e schedule.Progressed) { p.send(e) }

func (p *pool) Ended(e schedule.Ended) {
	if e.Failure != nil && p.stdout != nil && p.stdout.Err() != nil {
		p.send(schedule.Broken{Err: p.stdout.Err()}) // the first cause, which no retry can mend
		return
	}
	p.send(e)
}

func (p *pool) send(e schedule.Event) {
	if p.ctx.Err() != nil {
		return
	}
	select {
	case p.events <- e:
	case <-p.ctx.Done():
	}
}
