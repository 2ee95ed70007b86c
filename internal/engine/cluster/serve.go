package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/engine/wire"
	"github.com/gostream/gostream/internal/engine/worker"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
)

const (
	// triesPerCoordinator keeps the attempt ids of a restarted coordinator apart from the earlier ones, as Hadoop does.
	triesPerCoordinator = 1000
	// lastUpdateWait is how long clients have to take the last update. The others read the history.
	lastUpdateWait = 2 * time.Second
)

// load reads a job file on a node.
func load(ctx context.Context, jobFile string, engines Engines) (*stagedJob, Engine, Node, error) {
	name, err := filepath.Abs(jobFile)
	if err != nil {
		return nil, nil, Node{}, err
	}
	staged, err := mustReadGob[stagedJob](ctx, mount.New(mount.Config{}), fsys.Local(name))
	if err != nil {
		return nil, nil, Node{}, err
	}
	staged.Job.Files = staged.Job.Files.OnNode()
	engine := engines[staged.Job.Engine]
	node, err := engine.Node()
	return staged, engine, node, errors.Join(err, useStagedTokens(name))
}

// Work is the process that WorkerArgs starts. args follow the word "worker". End ctx on SIGTERM.
func Work(ctx context.Context, args []string, engines Engines, log io.Writer) error {
	if len(args) != 3 {
		return errors.New("usage: worker JOBFILE ADDRESS ID; a cluster job starts this itself")
	}
	staged, _, node, err := load(ctx, args[0], engines)
	if err != nil {
		return err
	}
	if len(staged.Job.LocalDirs) == 0 || node.CleansLocalDirs {
		staged.Job.LocalDirs = node.LocalDirs
	}
	if node.CleansLocalDirs {
		staged.Job.Cluster.NodeDir = node.LocalDirs[0]
	}
	return worker.Remote{
		Job: staged.Job, ID: args[2], Address: args[1], Key: staged.Key,
		Shuffle: staged.Data.Join(shuffleName), Log: log,
	}.Serve(ctx)
}

// Coordinate is the process that CoordinatorArgs starts, as Work is a worker's. It returns nil if the job succeeded.
func Coordinate(ctx context.Context, args []string, engines Engines) error {
	if len(args) != 1 {
		return errors.New("usage: coordinator JOBFILE; a cluster job starts this itself")
	}
	if args[0] == formatQuery {
		_, err := fmt.Print(stagingHeader())
		return err
	}
	staged, engine, node, err := load(ctx, args[0], engines)
	if err != nil {
		return err
	}
	staged.Submitted.ClusterID = node.ClusterID
	files := mount.New(staged.Job.Files)
	defer files.Close()
	host, err := engine.Host(ctx)
	if err != nil {
		return err
	}
	port, err := wire.Listen(host, staged.Job.Cluster.Listener, staged.Key)
	if err != nil {
		return err
	}
	defer port.Close()
	launch := staged.launch(files)
	launch.Address = port.Address()
	allocation, err := engine.Join(ctx, launch)
	if err != nil {
		return err
	}
	defer allocation.Close()

	s := &server{staged: staged, node: node, files: files, allocation: allocation, port: port, ended: make(chan struct{})}
	running, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	s.cancel, s.log.Redact = cancel, staged.Job.Redact
	defer context.AfterFunc(ctx, func() { cancel(schedule.ErrHandedOver) })()
	return s.serve(running)
}

// server is a cluster job's coordinator process.
type server struct {
	staged     *stagedJob
	node       Node
	files      fsys.FS
	allocation Allocation
	port       *wire.Server
	cancel     context.CancelCauseFunc
	log        job.Log

	coordinator *schedule.Coordinator
	final       job.Status
	ended       chan struct{} // closed once final is set and the job is cleaned up
	clients     sync.RWMutex  // read-locked for each client that is being served
}

func (s *server) serve(ctx context.Context) error {
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	var connections sync.WaitGroup
	defer connections.Wait()
	defer stopServing()

	record, err := s.run(ctx, func(workers *pool) {
		connections.Go(func() {
			s.port.Serve(serving, func(conn *wire.Conn, hello wire.Hello) {
				if hello.Worker != "" {
					workers.serveWorker(conn, hello.Worker)
				} else {
					s.serveClient(serving, conn, hello)
				}
			})
		})
	})
	if err != nil {
		return err
	}
	// Staging goes last: until the cluster knows of the end, it may need the files to start another coordinator.
	ctx = context.WithoutCancel(ctx)
	historyErr := writeGob(ctx, s.files, s.staged.Home.history(s.staged.Job.ID), record)
	err = errors.Join(historyErr, s.allocation.Finish(ctx, record.Job))
	if err == nil && !s.staged.awaitsPrinting(record.Job.State) {
		// This must not change the exit status, which Slurm takes for the job's. A client tries again.
		if err := s.staged.remove(ctx, s.files); err != nil {
			fmt.Fprintln(os.Stderr, "cannot remove the staging folder:", err)
		}
	}
	s.final = record.Job
	close(s.ended)
	s.log.Close()
	defer time.AfterFunc(lastUpdateWait, stopServing).Stop()
	s.clients.Lock() // waits for the clients
	defer s.clients.Unlock()
	if record.Job.State != job.Succeeded {
		err = errors.Join(errors.New(record.Job.Error), err)
	}
	return err
}

// run takes the job to its end. It fails only if the end is left to another coordinator.
func (s *server) run(ctx context.Context, open func(*pool)) (*history, error) {
	planned, restarts := s.staged.Job, s.allocation.Restarts()
	if record, err := readGob[history](ctx, s.files, s.staged.Home.history(planned.ID)); record != nil || err != nil {
		return record, err
	}
	output, committed, err := takeOverOutput(ctx, s.files, s.staged, restarts > 0)
	switch {
	case errors.Is(err, commit.ErrNotOurs):
		return s.history(schedule.EndedBy(s.staged.Submitted, err)), nil
	case committed != nil || err != nil:
		return committed, err
	}
	splits, err := mustReadGob[[]input.Split](ctx, s.files, s.staged.control().Join(splitsName))
	if err != nil {
		return nil, err
	}
	s.coordinator = schedule.NewCoordinator(s.staged.Submitted, schedule.Config{
		Job: planned, Splits: *splits, Output: announcedCommit{output, s}, Log: &s.log,
		Staging: s.staged.shuffle(s.files), Elastic: true, FirstTry: restarts * triesPerCoordinator,
	})
	workers := newPool(s.allocation, &s.log, s.cancel)
	defer workers.stop()
	open(workers)
	if err := writeGob(ctx, s.files, s.staged.control().Join(addressName), contact{s.port.Address(), restarts}); err != nil {
		s.cancel(cmp.Or(context.Cause(ctx), err))
	}
	if err = s.coordinator.Run(ctx, workers); errors.Is(err, schedule.ErrHandedOver) {
		ctx = context.WithoutCancel(ctx)
		if s.node.TermEndsJob == nil || !s.node.TermEndsJob(ctx) {
			return nil, err
		}
		err = errors.Join(fmt.Errorf("%w by the cluster: it was cancelled, preempted or out of time", schedule.ErrKilled), output.Abort(ctx))
	}
	return s.history(s.coordinator.Outcome(err)), nil
}

func (s *server) history(final job.Status) *history {
	events, first := s.log.Kept()
	return &history{Job: final, Events: events, FirstEvent: first, Restarts: s.allocation.Restarts()}
}

// announcedCommit leaves word before it commits. If the coordinator then dies, its successor can tell
// this job's finished output from that of another.
type announcedCommit struct {
	commit.Job
	server *server
}

func (c announcedCommit) Commit(ctx context.Context) error {
	s := c.server
	outcome := s.staged.control().Join(outcomeName)
	if err := writeGob(ctx, s.files, outcome, s.history(s.coordinator.Outcome(nil))); err != nil {
		return err
	}
	err := c.Job.Commit(ctx)
	if err != nil {
		err = errors.Join(err, s.files.RemoveAll(context.WithoutCancel(ctx), outcome))
	}
	return err
}

// serveClient sends events as they come, the status at each heartbeat, and the final status last.
func (s *server) serveClient(ctx context.Context, conn *wire.Conn, hello wire.Hello) {
	s.clients.RLock()
	defer s.clients.RUnlock()
	if hello.Kill {
		s.cancel(schedule.ErrKilled)
		conn.Send(wire.Update{})
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var forwarding sync.WaitGroup
	defer forwarding.Wait()
	defer cancel()
	forwarding.Go(func() {
		err := s.log.Follow(ctx, hello.NextEvent, func(events []job.Event, first int) error {
			return conn.Send(wire.Update{Events: events, FirstEvent: first})
		})
		if err != nil {
			conn.Close()
		}
	})
	for heartbeat := time.Tick(wire.Heartbeat); ; {
		if status := s.coordinator.Status(); conn.Send(wire.Update{Job: &status}) != nil {
			return
		}
		select {
		case <-heartbeat:
		case <-s.ended:
			forwarding.Wait()
			conn.Send(wire.Update{Job: &s.final})
			return
		}
	}
}
