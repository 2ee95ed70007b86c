package worker

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/engine/wire"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/task"
)

// containerShare is the divisor of a worker's memory that gives gostream's budget. The rest is the commands'.
const containerShare = 4

// Remote describes a worker on a cluster's node.
type Remote struct {
	Job     *plan.Job
	ID      string
	Address string // of the coordinator
	Key     wire.Key
	Shuffle fsys.Path // the folder of the maps' output
	Log     io.Writer // gets all that commands write to standard error
}

var errQuit = errors.New("told to quit")

// Serve takes orders until the coordinator dismisses the worker or is lost, or ctx ends.
// Unless the worker was dismissed, the connection is dropped before attempts are killed, so none is reported as failed.
func (r Remote) Serve(ctx context.Context) error {
	conn, err := wire.Dial(ctx, r.Address, r.Key, wire.Hello{Worker: r.ID})
	if err != nil {
		return fmt.Errorf("cannot reach the coordinator: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	var welcome wire.Welcome
	if err := conn.Receive(&welcome); err != nil {
		return fmt.Errorf("the coordinator turned this worker away: %w", err)
	}

	// The coordinator takes the connection's end as the end of all writing, so heartbeats outlast the work.
	news := newOutbox(r.Log)
	defer news.sendUntilStopped(conn)()

	group, working := errgroup.WithContext(context.WithoutCancel(ctx))
	orders := make(chan wire.Order)
	group.Go(func() error { return receiveOrders(working, conn, orders) })
	group.Go(func() error {
		err := r.work(working, welcome.Worker, orders, news)
		if err != nil && working.Err() == nil {
			news.add(func(report *wire.Report) { report.Unfit = err.Error() })
		}
		return err
	})
	if err := group.Wait(); err != errQuit {
		return err
	}
	return nil
}

func receiveOrders(ctx context.Context, conn *wire.Conn, to chan<- wire.Order) error {
	for ctx.Err() == nil {
		var order wire.Order
		if err := conn.Receive(&order); err != nil {
			return fmt.Errorf("lost the coordinator: %w", err)
		}
		if order.Quit {
			return errQuit
		}
		if order.Start != nil || order.Kill != nil {
			select {
			case to <- order:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

func (r Remote) work(ctx context.Context, granted schedule.Worker, orders <-chan wire.Order, news *outbox) error {
	files := mount.New(r.Job.Files)
	defer files.Close()
	space, err := scratch.Open(r.Job.LocalDirs, r.Job.ID)
	if err != nil {
		return err
	}
	defer space.Close()
	runner, err := task.NewRunner(ctx, r.Job, task.Options{
		FS: files, Output: commit.NewAttempts(files, r.Job.Commit), Scratch: space.Dirs(),
		Slots: granted.Slots, MemoryBytes: granted.MemoryBytes / containerShare, Staging: r.Shuffle,
	})
	if err != nil {
		return err
	}
	defer runner.Close()
	slots := NewSlots(ctx, runner, news)
	defer slots.Wait()

	news.add(func(report *wire.Report) { report.Ready = true })
	for {
		select {
		case <-ctx.Done():
			return nil
		case order := <-orders:
			if order.Kill != nil {
				slots.Kill(*order.Kill)
				continue
			}
			slots.Start(*order.Start)
		}
	}
}
