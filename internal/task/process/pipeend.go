package process

import (
	"cmp"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// pipeEnd is gostream's end of a pipe. One goroutine moves bytes through it and closes it;
// any may set its deadline. The package's comment explains rounds and naps.
type pipeEnd struct {
	fd       int
	writes   bool
	size     int       // what the pipe grows to at the end of the first round
	pace     pace      // its capacity is zero until then
	began    time.Time // when this round began
	moved    int       // bytes in this round
	caughtUp bool      // the last transfer emptied or filled the pipe, which ends a round

	mu sync.Mutex
	// polled holds fd while the runtime's poller watches it. It is nil until the first wait, and during
	// naps, because the kernel would still wake the poller for each of the command's calls.
	polled   *os.File
	timer    *napTimer // nil until the first nap
	deadline time.Time
}

func newPipeEnd(fd int, writes bool, size int) *pipeEnd {
	setNonblocking(fd)
	return &pipeEnd{fd: fd, writes: writes, size: size}
}

// setNonblocking fails only for a descriptor that is not open.
func setNonblocking(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_NONBLOCK) }

// inspect calls look with the descriptor, from any goroutine.
func (e *pipeEnd) inspect(look func(fd int)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	look(e.fd)
}

func (e *pipeEnd) unread() (n int) {
	e.inspect(func(fd int) { n = unreadBytes(fd) })
	return n
}

func unreadBytes(pipe int) int {
	n, _ := unix.IoctlGetInt(pipe, ioctlUnread)
	return n
}

// hasWriter reports whether any process holds the other end of a pipe that gostream reads.
func (e *pipeEnd) hasWriter() (held bool) {
	e.inspect(func(fd int) {
		state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, _ = unix.Poll(state, 0) // After an interruption the pipe counts as held, and is looked at again.
		held = state[0].Revents&unix.POLLHUP == 0
	})
	return held
}

// transfer repeats a system call that moves up to want bytes, until that moves some or fails,
// or the deadline passes.
func (e *pipeEnd) transfer(want int, call func(fd int) (int, error)) (n int, err error) {
	for err = syscall.EAGAIN; err == syscall.EAGAIN || err == syscall.EINTR; {
		if e.caughtUp {
			e.endRound()
		}
		n, err = e.once(call)
		n = max(n, 0)
		e.moved, e.caughtUp = e.moved+n, n < want
	}
	return n, err
}

// endRound prepares to wait for the command: it takes a nap, or hands the pipe to the runtime's poller.
func (e *pipeEnd) endRound() {
	if e.pace.capacity == 0 {
		e.pace.capacity = growPipe(e.fd, e.size)
	}
	now := time.Now()
	nap := e.pace.next(e.moved, now.Sub(e.began))
	e.moved, e.began = 0, now
	var timer *napTimer
	if nap > 0 {
		timer = e.napTimer()
	}
	e.setPolled(timer == nil)
	if timer != nil {
		timer.sleep(nap)
	}
}

// napTimer returns nil if there is to be no nap, because the command has ended or no timer is to be had.
func (e *pipeEnd) napTimer() *napTimer {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.timer == nil && e.deadline.IsZero() {
		e.timer, _ = newNapTimer()
	}
	return e.timer
}

// endNaps must be called with mu held.
func (e *pipeEnd) endNaps() {
	if e.timer != nil {
		e.timer.close()
		e.timer = nil
	}
}

// once makes the call. If the pipe is polled, it waits for the pipe to be ready; if not, it may return EAGAIN.
func (e *pipeEnd) once(call func(fd int) (int, error)) (n int, err error) {
	if e.polled == nil {
		if e.expired() {
			return 0, os.ErrDeadlineExceeded
		}
		return call(e.fd)
	}
	raw, err := e.polled.SyscallConn()
	if err != nil {
		return 0, err
	}
	await := raw.Read
	if e.writes {
		await = raw.Write
	}
	waitErr := await(func(uintptr) bool {
		n, err = call(e.fd)
		return err != syscall.EAGAIN
	})
	return n, cmp.Or(waitErr, err)
}

func (e *pipeEnd) setPolled(polled bool) {
	if polled == (e.polled != nil) {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if polled {
		e.polled = os.NewFile(uintptr(e.fd), "pipe")
		_ = e.polled.SetDeadline(e.deadline)
	} else if fd, err := unix.FcntlInt(uintptr(e.fd), unix.F_DUPFD_CLOEXEC, 0); err == nil { // Else it stays polled.
		e.polled.Close() // the only way out of the poller
		e.fd, e.polled = fd, nil
	}
}

// setDeadline also ends the naps, because a deadline means that the command has ended.
func (e *pipeEnd) setDeadline(t time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.endNaps()
	if e.deadline = t; e.polled != nil {
		_ = e.polled.SetDeadline(t)
	}
}

func (e *pipeEnd) expired() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return !e.deadline.IsZero() && time.Now().After(e.deadline)
}

// close may be called twice, and on nil.
func (e *pipeEnd) close() {
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.endNaps()
	if e.polled != nil {
		e.polled.Close()
	} else if e.fd >= 0 {
		syscall.Close(e.fd)
	}
	e.fd, e.polled = -1, nil
}
