package jobstore

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/job"
)

const (
	refreshEvery = time.Second
	staleAfter   = 2 * time.Minute // above the minute for which NFS may cache a file's times

	// The log takes the tasks' stderr up to this size, and other events up to twice that.
	maxStderrBytes = 2 << 20

	killByte, endByte = 'k', 'e'
)

// Job is a job that runs in this process.
type Job interface {
	ID() string
	Status(context.Context) (job.Status, error)
	Watch(context.Context, func(job.Event)) error
	Kill(context.Context) error
}

// Track keeps a local job's files up to date, and kills the job when another process asks.
// The channel is closed once the job has ended and its last record is written.
// Only the first write can fail: after that the job matters more than its record.
func (s *Store) Track(j Job) (<-chan struct{}, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	path := s.path(j.ID(), aliveSuffix)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &fs.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	t := &tracker{store: s, job: j}
	var err error
	if t.alive, err = os.OpenFile(path, os.O_RDWR, 0); err == nil {
		err = t.save()
	}
	if err != nil {
		t.alive.Close()
		os.Remove(path)
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		t.run()
	}()
	return done, nil
}

type tracker struct {
	store   *Store
	job     Job
	alive   *os.File
	log     *os.File // made by the first event
	logSize int
}

func (t *tracker) run() {
	ctx, stop := context.WithCancel(context.Background())
	var helpers sync.WaitGroup
	helpers.Go(func() { t.refresh(ctx) })
	helpers.Go(t.awaitKill)
	t.job.Watch(ctx, t.append)
	stop()
	t.alive.Write([]byte{endByte}) // On macOS, Close does not interrupt a read of a FIFO.
	helpers.Wait()
	t.save()
	t.log.Close()
	os.Remove(t.alive.Name())
	t.alive.Close()
}

func (t *tracker) save() error {
	status, err := t.job.Status(context.Background())
	if err != nil {
		return err
	}
	return t.store.Save(status, nil)
}

func (t *tracker) refresh(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(refreshEvery):
			t.save()
		}
	}
}

func (t *tracker) awaitKill() {
	var order [1]byte
	if _, err := t.alive.Read(order[:]); err == nil && order[0] == killByte {
		t.job.Kill(context.Background())
	}
}

func (t *tracker) append(event job.Event) {
	if t.logSize > 2*maxStderrBytes || t.logSize > maxStderrBytes && event.Kind == job.Stderr {
		return
	}
	if t.log == nil {
		t.log, _ = os.OpenFile(t.store.path(t.job.ID(), logSuffix), os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if line, err := json.Marshal(event); err == nil {
		t.log.Write(append(line, '\n'))
		t.logSize += len(line) + 1
	}
}
