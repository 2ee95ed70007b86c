package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// childGrace is how long a pipe may stay open and silent after the command itself has ended.
	childGrace = 2 * time.Second
	// maxStderrLine is the length at which a line of standard error is cut off.
	maxStderrLine = 64 << 10
)

var longAgo = time.Unix(1, 0)

// Stdin is a command's standard input.
type Stdin struct {
	pipe *pipeEnd
	// farEnd is the command's end. Holding it shows how much is unread, and rules out a broken pipe.
	farEnd   int
	watch    *watch
	noSplice bool
	copied   int    // bytes written without a relay
	relay    *relay // nil until a pipeful has been copied
}

// Write passes p to the command, or drops it if the command has ended.
func (s *Stdin) Write(p []byte) (n int, err error) {
	if len(p) >= minRelayedBytes && s.hasRelay() {
		err = s.spliceOrWrite(p, s.relay.pass)
	} else {
		err = s.write(p)
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// hasRelay makes the relay once the command has had enough input to be worth it.
func (s *Stdin) hasRelay() bool {
	if s.relay == nil && canSplice && !s.noSplice && s.copied > s.pipe.size {
		s.relay, _ = newRelay(s.pipe.size) // without one, writes are only slower
		s.copied = 0
	}
	return s.relay != nil
}

func (s *Stdin) write(p []byte) error {
	s.watch.beginWait()
	defer s.watch.endWait()
	for s.copied += len(p); len(p) > 0; {
		n, err := s.pipe.transfer(len(p), func(fd int) (int, error) { return writePipe(fd, p) })
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			return os.NewSyscallError("write to the command", err)
		}
		p = p[n:]
	}
	return nil
}

// WriteFromFile is Write for bytes that also lie in a file at offset, from where the kernel may lend them without a copy.
func (s *Stdin) WriteFromFile(p []byte, file *os.File, offset int64) error {
	from, end := int(file.Fd()), offset+int64(len(p))
	return s.spliceOrWrite(p, func(fd int, rest []byte) (int, error) { return splice(fd, from, end-int64(len(rest)), len(rest)) })
}

// Lend is Write for bytes whose pages are never written again, so that the kernel may lend them without a copy.
// No time is safe for reusing them, because the command can pass them on to another pipe.
func (s *Stdin) Lend(p []byte) error { return s.spliceOrWrite(p, spliceMemory) }

// spliceOrWrite passes p on with move, or with a copy once the system has refused that.
func (s *Stdin) spliceOrWrite(p []byte, move func(fd int, rest []byte) (int, error)) error {
	for len(p) > 0 && !s.noSplice {
		s.watch.beginWait()
		n, err := s.pipe.transfer(len(p), func(fd int) (int, error) { return move(fd, p) })
		s.watch.endWait()
		p, s.noSplice = p[n:], err != nil || n == 0
	}
	return s.write(p)
}

func (s *Stdin) finish() {
	s.pipe.close()
	s.watch.beginWait()
}

func (s *Stdin) dropRest() { s.pipe.setDeadline(longAgo) }

func (s *Stdin) unread() int {
	n, _ := unix.IoctlGetInt(s.farEnd, ioctlUnread)
	return n
}

// outputPipe is a command's standard output or error.
type outputPipe struct {
	pipe      *pipeEnd
	watch     *watch
	awaited   bool // the task waits for the command while it reads this pipe
	patience  atomic.Int64
	abandoned atomic.Bool
	drained   bool
	held      bool
}

var errAbandoned = errors.New("the command was ended")

func (o *outputPipe) Read(p []byte) (n int, err error) {
	if o.awaited {
		o.watch.beginWait()
		defer o.watch.endWait()
	} else {
		defer o.watch.note()
	}
	if patience := o.patience.Load(); patience > 0 {
		o.pipe.setDeadline(time.Now().Add(time.Duration(patience)))
	}
	read := func(fd int) (int, error) { return readPipe(fd, p) }
	if !o.abandoned.Load() {
		n, err = o.pipe.transfer(len(p), read)
	}
	if o.abandoned.Load() {
		return 0, errAbandoned
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// Look once more, because a deadline also passes while this process is stopped.
		n, err = read(o.pipe.fd)
		o.held = err == syscall.EAGAIN
	}
	if o.drained = o.held || n == 0 && err == nil && len(p) > 0; o.drained {
		return 0, io.EOF
	}
	return max(n, 0), os.NewSyscallError("read from the command", err)
}

func (o *outputPipe) endAfterSilence(d time.Duration) {
	o.patience.Store(int64(d))
	o.pipe.setDeadline(time.Now().Add(d))
}

// writerEnded limits the wait for children that the command left behind.
func (o *outputPipe) writerEnded() { o.endAfterSilence(childGrace) }

// finishSoon lets the reader have what is in the pipe, and stops it even if a writer escaped the kill.
func (o *outputPipe) finishSoon(done <-chan struct{}) {
	o.endAfterSilence(time.Millisecond)
	select {
	case <-done:
	case <-time.After(childGrace / 2):
		o.abandon()
		<-done
	}
}

func (o *outputPipe) abandon() {
	o.abandoned.Store(true)
	o.pipe.setDeadline(longAgo)
}

// EachLine shows visit each line of r that LF, CRLF or CR ends, cut off at maxStderrLine.
func EachLine(r io.Reader, visit func(line []byte)) {
	buf, line := make([]byte, 64), []byte(nil) // most commands print nothing
	afterCR := false
	for {
		n, err := r.Read(buf)
		for rest := buf[:n]; len(rest) > 0; {
			if afterCR && rest[0] == '\n' {
				rest = rest[1:]
			}
			end := bytes.IndexAny(rest, "\r\n")
			if afterCR = end >= 0 && rest[end] == '\r'; end < 0 {
				line = append(line, rest[:min(len(rest), maxStderrLine-len(line))]...)
				break
			}
			line = append(line, rest[:min(end, maxStderrLine-len(line))]...)
			visit(line)
			line, rest = line[:0], rest[end+1:]
		}
		if err != nil {
			break
		}
		if n == len(buf) && n < 4<<10 {
			buf = make([]byte, 4<<10)
		}
	}
	if len(line) > 0 {
		visit(line)
	}
}
