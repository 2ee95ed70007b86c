package input

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/gostream/gostream/internal/format/magic"
)

const (
	pumpChunks     = 4
	pumpChunkBytes = 256 << 10
	// headPatience is how long a pipe that has begun may take to bring the bytes that tell its format.
	headPatience = 200 * time.Millisecond
)

// pump reads ahead on a goroutine of its own, so that its user can give up waiting, and can work while a decoder does.
// After stop, the goroutine ends with its next read. That of a pipe may never come, so nobody waits for it.
type pump struct {
	ctx    context.Context
	stop   context.CancelFunc
	filled chan []byte // closed after err is set
	free   chan []byte
	err    error
	chunk  []byte // the one in use
	unread []byte // its rest
}

func startPump(ctx context.Context, source io.Reader) *pump {
	p := &pump{filled: make(chan []byte, pumpChunks), free: make(chan []byte, pumpChunks)}
	p.ctx, p.stop = context.WithCancel(ctx)
	for range pumpChunks {
		p.free <- nil
	}
	go p.run(source)
	return p
}

func (p *pump) run(source io.Reader) {
	defer close(p.filled)
	for p.err == nil {
		select {
		case <-p.ctx.Done():
			p.err = context.Cause(p.ctx)
		case chunk := <-p.free:
			if chunk == nil {
				chunk = make([]byte, pumpChunkBytes)
			}
			var n int
			n, p.err = source.Read(chunk[:pumpChunkBytes])
			p.filled <- chunk[:n]
		}
	}
}

// wait returns when the goroutine has ended, after stop.
func (p *pump) wait() {
	for range p.filled {
	}
}

// peek returns the next bytes that have come, or none if timeout, which may be nil, comes first.
func (p *pump) peek(timeout <-chan time.Time) ([]byte, error) {
	for len(p.unread) == 0 {
		if p.chunk != nil {
			p.free <- p.chunk
			p.chunk = nil
		}
		select {
		case chunk, open := <-p.filled:
			if !open {
				return nil, p.err
			}
			p.chunk, p.unread = chunk, chunk
		case <-timeout:
			return nil, nil
		case <-p.ctx.Done():
			return nil, context.Cause(p.ctx)
		}
	}
	return p.unread, nil
}

// take uses up n of the bytes that peek returned. They are valid until it is called again.
func (p *pump) take(n int) []byte {
	taken := p.unread[:n]
	p.unread = p.unread[n:]
	return taken
}

// next takes up to limit of the bytes that peek returns.
func (p *pump) next(limit int64, timeout <-chan time.Time) ([]byte, error) {
	b, err := p.peek(timeout)
	return p.take(int(min(int64(len(b)), limit))), err
}

func (p *pump) Read(b []byte) (int, error) {
	taken, err := p.next(int64(len(b)), nil)
	return copy(b, taken), err
}

// head takes the first magic.HeadSize bytes, or fewer from a pipe that has fallen silent after a line.
func (p *pump) head() ([]byte, error) {
	var head []byte
	var timeout <-chan time.Time
	for len(head) < magic.HeadSize {
		taken, err := p.next(int64(magic.HeadSize-len(head)), timeout)
		if err != nil && err != io.EOF {
			return nil, err
		}
		if len(taken) == 0 {
			break
		}
		if head = append(head, taken...); timeout == nil && bytes.IndexByte(head, '\n') >= 0 {
			timeout = time.After(headPatience)
		}
	}
	return head, nil
}
