package jobstore

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/job"
)

const pollEvery = 50 * time.Millisecond

// Attached is a local job as seen through its files, from any process.
type Attached struct {
	store *Store
	id    string
}

// Attach returns the local job that has this id.
func (s *Store) Attach(id string) *Attached { return &Attached{store: s, id: id} }

// openAlive opens a job's FIFO, which succeeds only while the job's process holds it.
func (s *Store) openAlive(id string) (*os.File, error) {
	return os.OpenFile(s.path(id, aliveSuffix), os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

func (s *Store) held(id string) bool {
	alive, err := s.openAlive(id)
	alive.Close()
	return err == nil
}

func (a *Attached) ID() string { return a.id }

func (a *Attached) Close() error { return nil }

// Status is at most a second old.
func (a *Attached) Status(context.Context) (job.Status, error) {
	record, err := a.store.Load(a.id)
	return record.Status, err
}

// Watch passes on the job's logged events, if each is not nil, and returns when the job has ended.
func (a *Attached) Watch(ctx context.Context, each func(job.Event)) error {
	var offset int64
	for {
		status, err := a.Status(ctx)
		if err == nil && each != nil {
			offset, err = a.readLog(offset, each)
		}
		if err != nil || status.State.Ended() {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

// readLog passes on the whole lines that follow offset, and returns where they end.
func (a *Attached) readLog(offset int64, each func(job.Event)) (int64, error) {
	log, err := os.Open(a.store.path(a.id, logSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return offset, nil
	} else if err != nil {
		return offset, err
	}
	defer log.Close()
	lines := bufio.NewReader(io.NewSectionReader(log, offset, math.MaxInt64-offset))
	for {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return offset, nil
		}
		var event job.Event
		if err == nil {
			err = json.Unmarshal(line, &event)
		}
		if err != nil {
			return offset, fmt.Errorf("%s: %w", log.Name(), err)
		}
		each(event)
		offset += int64(len(line))
	}
}

// Kill asks the job's process to kill it, and returns when it has ended.
func (a *Attached) Kill(ctx context.Context) error {
	record, err := a.store.Load(a.id)
	if err != nil || record.Status.State.Ended() {
		return err
	}
	if record.Host != a.store.host {
		return fmt.Errorf("%s runs on %s, and can be killed only from there", a.id, record.Host)
	}
	// If the FIFO has no reader, the job has just ended by itself.
	if alive, err := a.store.openAlive(a.id); err == nil {
		alive.Write([]byte{killByte})
		alive.Close()
	}
	return a.Watch(ctx, nil)
}
