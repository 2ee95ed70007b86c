package commit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
)

func (s *Stream) Open(ctx context.Context, id job.AttemptID, order int) (Attempt, error) {
	if err := s.makeSideDir(); err != nil {
		return nil, err
	}
	return &streamAttempt{stream: s, ctx: ctx, id: id, order: order}, nil
}

type streamAttempt struct {
	stream *Stream
	ctx    context.Context
	id     job.AttemptID
	order  int
	parts  []*streamPart
	ended  bool
}

func (a *streamAttempt) SideDir() string { return a.stream.sideDir().String() }

// Create ignores the name: an attempt's files are sent in the order of their creation.
func (a *streamAttempt) Create(string) (io.WriteCloser, error) {
	p := &streamPart{
		attempt: a,
		path:    a.stream.dir.Join(fmt.Sprintf("%s.%d", a.id, len(a.parts))),
		direct:  a.stream.direct && len(a.parts) == 0,
	}
	a.parts = append(a.parts, p)
	return p, nil
}

func (a *streamAttempt) Finish() (Manifest, error) {
	m := Manifest{Dir: a.stream.dir}
	for _, p := range a.parts {
		if err := p.Close(); err != nil {
			return Manifest{}, errors.Join(err, a.Abort())
		}
		if p.spool != nil {
			m.Entries = append(m.Entries, Entry{Name: p.path.Base()})
		}
	}
	a.ended = true
	return m, nil
}

func (a *streamAttempt) Abort() error {
	if a.ended {
		return nil
	}
	a.ended = true
	var err error
	for _, p := range a.parts {
		if p.sending {
			a.stream.torn.Store(true) // not an error of the Stream, which would hide the attempt's own
		}
		if p.spool != nil {
			err = errors.Join(err, p.spool.file.Abort())
		}
	}
	return err
}

// streamPart goes to a temporary file until its turn comes.
type streamPart struct {
	attempt *streamAttempt
	path    fsys.Path
	direct  bool  // it may take its turn before it is accepted
	sending bool  // it has
	spool   *part // nil while nothing waits
	err     error
}

func (p *streamPart) Write(data []byte) (int, error) {
	if p.err == nil {
		p.err = p.write(data)
	}
	if p.err != nil {
		return 0, p.err
	}
	return len(data), nil
}

func (p *streamPart) write(data []byte) error {
	s, ctx := p.attempt.stream, p.attempt.ctx
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if p.direct && s.turn.Load() == int64(p.attempt.order) {
		p.sending = true
		if err := p.sendSpool(); err != nil {
			return err
		}
		return s.send(ctx, bytes.NewReader(data))
	}
	if p.spool == nil {
		file, err := s.files.Create(ctx, p.path)
		if err != nil {
			return scratch.Explain(err)
		}
		p.spool = &part{file: file}
	}
	_, err := p.spool.Write(data)
	return scratch.Explain(err)
}

func (p *streamPart) sendSpool() error {
	if p.spool == nil {
		return nil
	}
	if err := p.Close(); err != nil {
		return err
	}
	if err := p.attempt.stream.sendFile(p.attempt.ctx, p.path); err != nil {
		return err
	}
	p.spool = nil
	return nil
}

func (p *streamPart) Close() error {
	if p.err == nil && p.spool != nil {
		p.err = scratch.Explain(p.spool.Close())
	}
	return p.err
}
