package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
)

const (
	streamBufferSize = 256 << 10
	// maxQueuedParts is how far tasks may run ahead of a slow reader before Accept waits.
	maxQueuedParts = 16
	// stalledAfter is how long the end of a Stream waits for a write to return, before it takes the reader for stalled.
	stalledAfter = 500 * time.Millisecond
)

// Stream is the Job and the Attempts of standard output, which gets the parts in order, each whole.
// A part that is finished before its turn waits in a temporary file. Side files are dropped.
type Stream struct {
	files  fsys.FS
	out    io.Writer
	dir    fsys.Path
	direct bool

	ctx         context.Context // ends at the first error, which is its cause
	fail        context.CancelCauseFunc
	makeSideDir func() error

	// An accepted part waits in early until all before it are accepted, and then in queue until drain has sent it.
	early  map[int]Manifest // by order
	queued int              // the order that goes into queue next
	queue  chan Manifest
	idle   chan struct{} // closed when drain has returned

	torn   atomic.Bool  // an attempt failed after it had written some of its part to out
	turn   atomic.Int64 // the order of the part that may write to out: all before it have
	buffer []byte       // belongs to whoever has the turn

	writing     chan struct{} // holds a token from before a write to out begins until it has returned
	awaitWrites func()        // takes that token for good, once the Stream has ended
}

// ToStream returns the output of a job that writes to out, with temporary files in the existing folder dir.
// With direct, which needs that no task is run twice or may fail, the part whose turn it is skips its
// temporary file. End the Stream with Commit or Abort.
func ToStream(files fsys.FS, out io.Writer, dir fsys.Path, direct bool) *Stream {
	s := &Stream{
		files: files, out: out, dir: dir.Join("stdout"), direct: direct,
		early: map[int]Manifest{}, queue: make(chan Manifest, maxQueuedParts), idle: make(chan struct{}),
		writing: make(chan struct{}, 1),
	}
	s.awaitWrites = sync.OnceFunc(func() {
		select {
		case s.writing <- struct{}{}:
		case <-time.After(stalledAfter):
		}
	})
	s.ctx, s.fail = context.WithCancelCause(context.Background())
	s.makeSideDir = sync.OnceValue(func() error { return scratch.Explain(files.MkdirAll(s.ctx, s.sideDir())) })
	go s.drain()
	return s
}

// Err returns what has broken or ended the Stream, or nil.
func (s *Stream) Err() error { return context.Cause(s.ctx) }

func (s *Stream) sideDir() fsys.Path { return s.dir.Join("side") }

func (s *Stream) Accept(ctx context.Context, order int, m Manifest) error {
	if order < 0 {
		return s.Discard(ctx, m)
	}
	s.early[order] = m
	for s.ctx.Err() == nil {
		next, ready := s.early[s.queued]
		if !ready {
			return nil
		}
		select {
		case s.queue <- next:
			delete(s.early, s.queued)
			s.queued++
		case <-s.ctx.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return context.Cause(s.ctx)
}

func (s *Stream) Discard(ctx context.Context, m Manifest) error {
	var err error
	for _, entry := range m.Entries {
		err = errors.Join(err, s.files.Remove(ctx, m.Dir.Join(entry.Name)))
	}
	return err
}

// errEnded is the cause that ends a Stream that has not failed.
var errEnded = errors.New("the job's output has ended")

func (s *Stream) Commit(ctx context.Context) error {
	if len(s.early) > 0 || s.torn.Load() {
		s.fail(fmt.Errorf("part %d of the output is missing", s.queued))
	}
	if s.ctx.Err() == nil {
		close(s.queue)
		select {
		case <-s.idle:
		case <-ctx.Done():
			s.fail(ctx.Err())
		}
	}
	return errors.Join(context.Cause(s.ctx), s.Abort(ctx))
}

// Abort cannot take back what has been written. No write begins after it has returned,
// but one that is blocked, because the reader has stalled, is left behind and may still complete.
func (s *Stream) Abort(ctx context.Context) error {
	s.fail(errEnded)
	<-s.idle
	s.awaitWrites()
	return s.files.RemoveAll(context.WithoutCancel(ctx), s.dir)
}

// drain sends the queued parts.
func (s *Stream) drain() {
	defer close(s.idle)
	for {
		select {
		case m, open := <-s.queue:
			if !open {
				return
			}
			for _, entry := range m.Entries {
				if err := s.sendFile(s.ctx, m.Dir.Join(entry.Name)); err != nil {
					s.fail(err)
					return
				}
			}
			s.turn.Add(1)
		case <-s.ctx.Done():
			return
		}
	}
}

// sendFile sends a temporary file and removes it.
func (s *Stream) sendFile(ctx context.Context, p fsys.Path) error {
	r, err := s.files.Open(ctx, p, 0)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := s.send(ctx, r); err != nil {
		return err
	}
	return s.files.Remove(ctx, p)
}

// send copies r to the output, for the holder of the turn. A write cannot be interrupted, so it runs in a
// goroutine and from the Stream's own buffer: a killed job can then end while its reader has stalled.
func (s *Stream) send(ctx context.Context, r io.Reader) error {
	if s.buffer == nil {
		s.buffer = make([]byte, streamBufferSize)
	}
	written := make(chan struct{}, 1)
	for s.ctx.Err() == nil {
		n, err := r.Read(s.buffer)
		if n > 0 {
			go func() {
				s.write(s.buffer[:n])
				written <- struct{}{}
			}()
			select {
			case <-written:
			case <-s.ctx.Done():
			case <-ctx.Done():
				s.fail(context.Cause(ctx))
			}
		}
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(s.ctx)
}

func (s *Stream) write(data []byte) {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-s.ctx.Done():
	}
	if s.ctx.Err() != nil {
		return
	}
	_, err := s.out.Write(data)
	switch {
	case errors.Is(err, syscall.EPIPE), errors.Is(err, io.ErrClosedPipe):
		s.fail(job.ErrReaderGone)
	case err != nil:
		s.fail(fmt.Errorf("cannot write to standard output: %w", err))
	}
}
