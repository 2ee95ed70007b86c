package process

import (
	"errors"
	"syscall"
)

const (
	// minRelayedBytes is the size from which a write holds a command up for longer than a relay's extra call takes.
	minRelayedBytes = 32 << 10
	relayShare      = 4 // a relay holds this many times less than the pipe that it serves
)

// relay is a pipe of gostream's own in front of a command's input.
//
// Linux locks a pipe for the whole of a copy into it, and a command that reads meanwhile spins on the lock.
// So the copy goes into the relay, and only the filled pages move on.
type relay struct {
	out, in int
	held    int // bytes that were copied in and have not moved on
}

// newRelay returns a relay for a pipe of the given size.
func newRelay(pipeBytes int) (*relay, error) {
	out, in, err := newPipe()
	if err != nil {
		return nil, err
	}
	setNonblocking(in)
	r := &relay{out: out, in: in}
	if growPipe(in, pipeBytes/relayShare) < minRelayedBytes {
		r.close()
		return nil, errors.New("the user's quota of pipes is used up")
	}
	return r, nil
}

// pass moves as much of p as the pipe takes. It may have copied more, so the next call must be given the rest of p.
func (r *relay) pass(pipe int, p []byte) (passed int, err error) {
	for passed < len(p) && err == nil {
		var n int
		if r.held == 0 {
			r.held, err = writePipe(r.in, p[passed:])
		} else if n, err = splicePipe(pipe, r.out, r.held); err == nil {
			r.held, passed = r.held-n, passed+n
		}
	}
	if passed > 0 {
		return passed, nil
	}
	return 0, err
}

// close may be called on nil.
func (r *relay) close() {
	if r != nil {
		syscall.Close(r.out)
		syscall.Close(r.in)
	}
}
