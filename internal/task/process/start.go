package process

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/conf/backoff"
)

// start makes the pipes and starts every stage, or leaves nothing behind.
func (r *running) start() (err error) {
	var theirs []int // the ends that only the stages keep
	defer func() {
		for _, fd := range theirs {
			syscall.Close(fd)
		}
		if err != nil {
			r.kill(len(r.pids) > 0)
			r.reap()
			r.closePipes()
		}
	}()
	in, feed, err := newPipe()
	if err != nil {
		return err
	}
	r.stdin = Stdin{pipe: newPipeEnd(feed, true, r.PipeBytes), farEnd: in, watch: &r.watch}
	listen, stderr, err := newPipe()
	if err != nil {
		return err
	}
	r.stderr.pipe, r.stderr.watch, theirs = newPipeEnd(listen, false, 0), &r.watch, append(theirs, stderr)
	for i, words := range r.Stages {
		next, out, err := newPipe()
		if err != nil {
			return err
		}
		if theirs = append(theirs, out); i < len(r.Stages)-1 {
			theirs = append(theirs, next)
			growPipe(next, r.PipeBytes)
		} else {
			r.stdout.pipe, r.stdout.watch, r.stdout.awaited = newPipeEnd(next, false, r.PipeBytes), &r.watch, true
		}
		pid, err := r.spawn(words, []uintptr{uintptr(in), uintptr(out), uintptr(stderr)})
		if err != nil {
			return fmt.Errorf("cannot start %s: %w", words[0], err)
		}
		r.Guard.remember(pid)
		r.pids, in = append(r.pids, pid), next
	}
	return nil
}

func (r *running) spawn(words []string, files []uintptr) (int, error) {
	program, err := r.Finder.find(words[0], r.Dir, r.Env)
	if err != nil {
		return 0, err
	}
	attributes := &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Files: files, Sys: &syscall.SysProcAttr{Setpgid: true}}
	// As on Hadoop, the program sees its full name, from which an interpreter finds its libraries.
	argv := append([]string{program}, words[1:]...)
	var pid int
	// A file that was just copied stays busy while a child forked at that moment has not yet run its program.
	const busyRetries = 10
	for try := range backoff.Tries(r.ctx, time.Millisecond, time.Second) {
		if pid, err = syscall.ForkExec(program, argv, attributes); err != syscall.ETXTBSY || try == busyRetries {
			break
		}
	}
	switch err {
	case syscall.ENOEXEC: // Java, like a shell, takes a file with no #! line for a shell script
		return syscall.ForkExec("/bin/sh", append([]string{"/bin/sh"}, argv...), attributes)
	case syscall.ENOENT:
		return 0, errors.New("the interpreter that its first line names is missing, or that line ends with CRLF")
	case syscall.EACCES:
		if info, statErr := os.Stat(program); statErr == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return 0, fmt.Errorf("%w, though it is executable: its disk may be mounted noexec. "+
				"Shipped files are copied to mapreduce.cluster.local.dir, or else TMPDIR, which must allow programs", err)
		}
	case syscall.EMFILE:
		return 0, fmt.Errorf("%w; raise ulimit -n, or %s", err, fewerTasksAdvice)
	case syscall.EAGAIN:
		return 0, fmt.Errorf("%w; raise ulimit -u, or %s", err, fewerTasksAdvice)
	case syscall.E2BIG:
		return 0, fmt.Errorf("%w; stream.jobconf.truncate.limit shortens the properties in the environment", err)
	}
	return pid, err
}

const fewerTasksAdvice = "lower mapreduce.local.map.tasks.maximum and mapreduce.local.reduce.tasks.maximum"

func pipeError(err error) error {
	if err == syscall.EMFILE {
		return fmt.Errorf("make a pipe: %w; raise ulimit -n, or %s", err, fewerTasksAdvice)
	}
	return os.NewSyscallError("pipe", err)
}
