package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

// maxStderrLine is the length at which a line of standard error is cut off.
const maxStderrLine = 64 << 10

var longAgo = time.Unix(1, 0)

// Stdin is a command's standard input.
type Stdin struct {
	pipe *pipeEnd
	// farEnd is the command's end. Holding it shows how much is unread, and rules out a broken pipe.
	farEnd   int
	watch    *watch
	noSplice bool
	given    int64  // bytes that have entered the pipe
	copied   int    // bytes written without a relay
	relay    *relay // nil until a pipeful has been copied
	finished atomic.Bool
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
		p, s.given = p[n:], s.given+int64(n)
	}
	return nil
}

// WriteFromFile is Write for bytes that also lie in a file at offset, from where the kernel may lend them without a copy.
func (s *Stdin) WriteFromFile(p []byte, file *os.File, offset int64) error {
	from, end := int(file.Fd()), offset+int64(len(p))
	return s.spliceOrWrite(p, func(fd int, rest []byte) (int, error) { return splice(fd, from, end-int64(len(rest)), len(rest)) })
}

// spliceOrWrite passes p on with move, or with a copy once the system has refused that.
func (s *Stdin) spliceOrWrite(p []byte, move func(fd int, rest []byte) (int, error)) error {
	for len(p) > 0 && !s.noSplice {
		s.watch.beginWait()
		n, err := s.pipe.transfer(len(p), func(fd int) (int, error) { return move(fd, p) })
		s.watch.endWait()
		p, s.noSplice, s.given = p[n:], err != nil || n == 0, s.given+int64(n)
	}
	return s.write(p)
}

func (s *Stdin) finish() {
	s.finished.Store(true)
	s.pipe.close()
	s.watch.beginWait()
}

// dropRest makes the present Write and all later ones return at once.
func (s *Stdin) dropRest() { s.pipe.setDeadline(longAgo) }

func (s *Stdin) unread() int { return unreadBytes(s.farEnd) }

// hasMore reports whether there is input that the command has not read, in the pipe or still to come.
func (s *Stdin) hasMore() bool { return !s.finished.Load() || s.unread() > 0 }

// outputPipe is a command's standard output or error.
type outputPipe struct {
	pipe      *pipeEnd
	watch     *watch
	awaited   bool // the task waits for the command while it reads this pipe
	bytesRead atomic.Int64
	abandoned atomic.Bool
	last      int  // bytes left to read after endAfterUnread
	ending    bool // last is set
	atEnd     bool // Read has returned io.EOF
}

var errAbandoned = errors.New("the command was ended")

func (o *outputPipe) Read(p []byte) (n int, err error) {
	if o.awaited {
		o.watch.beginWait()
		defer o.watch.endWait()
	} else {
		defer o.watch.note()
	}
	if !o.ending {
		n, err = o.pipe.transfer(len(p), func(fd int) (int, error) { return readPipe(fd, p) })
		if errors.Is(err, os.ErrDeadlineExceeded) {
			o.ending, o.last = true, o.pipe.unread()
		}
	}
	if o.abandoned.Load() {
		return 0, errAbandoned
	}
	if o.ending {
		n, err = readPipe(o.pipe.fd, p[:min(len(p), o.last)])
		o.last -= max(n, 0)
	}
	if o.atEnd = n <= 0 && (err == nil || err == syscall.EAGAIN) && len(p) > 0; o.atEnd {
		return 0, io.EOF
	}
	o.bytesRead.Add(int64(max(n, 0)))
	return max(n, 0), os.NewSyscallError("read from the command", err)
}

// endAfterUnread lets the reader have what the pipe holds and then io.EOF, even if a writer escaped the kill.
func (o *outputPipe) endAfterUnread() { o.pipe.setDeadline(longAgo) }

// abandon makes the present Read and all later ones fail.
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
