package process

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"syscall"
	"time"
)

// Command is a program, or a pipeline of them.
type Command struct {
	Stages [][]string
	Dir    string   // the working folder, by its full name
	Env    []string // NAME=value, with each name once
	// Timeout ends a command that for so long reads nothing and prints nothing. Zero means never.
	Timeout          time.Duration
	AllowNonZeroExit bool
	// Excuses, if set, reports whether a stage has not failed although its status is not 0.
	Excuses   func(*ExitError) bool
	PipeBytes int // the size to which a busy pipe grows
	// Stderr is given each line of standard error, without the line end. The bytes are valid for the call.
	Stderr func(line []byte)
	Guard  *Guard
	Finder *Finder
}

// Outcome is what is known of a command that has ended, well or not.
type Outcome struct {
	CPU time.Duration
	// PeakMemory is the most bytes that one of its processes held, as far as is known; see peak.go.
	PeakMemory int64
	InputRead  int64 // the bytes that it took from its standard input
	// IdleChild names a program that the command left behind holding its pipes, and that was not waited
	// for because it did nothing. It is empty if there was none.
	IdleChild string
}

// ExitError is a stage that ended with a status other than zero, or by a signal.
type ExitError struct {
	Stage   int
	Program string
	Status  syscall.WaitStatus
}

// Reason spells the status as package os does.
func (e *ExitError) Reason() string {
	if e.Status.Signaled() {
		return "signal: " + e.Status.Signal().String()
	}
	return fmt.Sprintf("exit status %d", e.Status.ExitStatus())
}

func (e *ExitError) Error() string { return e.Program + " ended with " + e.Reason() }

// EndedBy reports whether the stage died of the signal, or is a shell that says that its child did.
func (e *ExitError) EndedBy(signal syscall.Signal) bool {
	return e.Status.Signaled() && e.Status.Signal() == signal || e.Status.ExitStatus() == 128+int(signal)
}

// running is a command that has been started.
type running struct {
	Command
	watch  watch
	stdin  Stdin
	stdout outputPipe
	stderr outputPipe
	peak   peakMeter
	pids   []int // of the stages; each leads a process group

	ctx  context.Context // ends at the first failure, which is its cause
	fail context.CancelCauseFunc

	childrenLeft bool // a pipe was still in use after the stages had exited
	idleChild    string
}

// Run starts the command, lets feed write its input while collect reads its output, and returns
// when all three have ended and no process of the command is left. The error is the first cause.
//
// A command may end without reading all of its input. The rest is dropped and feed goes on.
func (c Command) Run(ctx context.Context, feed func(context.Context, *Stdin) error, collect func(io.Reader) error) (Outcome, error) {
	if ctx.Err() != nil {
		return Outcome{}, context.Cause(ctx)
	}
	r := &running{Command: c}
	r.ctx, r.fail = context.WithCancelCause(ctx)
	defer r.fail(nil)
	if err := r.start(); err != nil {
		return Outcome{}, err
	}
	defer r.closePipes()
	r.peak.start(r.pids)

	var goroutines sync.WaitGroup
	var cutShort error
	collected, stderrRead := make(chan struct{}), make(chan struct{})
	goroutines.Go(func() {
		defer close(collected)
		cutShort = r.collectWith(collect)
	})
	goroutines.Go(func() {
		defer close(stderrRead)
		EachLine(&r.stderr, r.Stderr)
	})
	goroutines.Go(func() { r.supervise(collected, stderrRead) })

	r.check(feed(r.ctx, &r.stdin))
	if r.ctx.Err() == nil { // A failed input must not look complete.
		r.stdin.finish()
	}
	goroutines.Wait()
	r.peak.stop()
	cpu := r.reap()
	inputRead := r.stdin.given - int64(r.stdin.unread())
	return Outcome{CPU: cpu, PeakMemory: r.peak.bytes, InputRead: inputRead, IdleChild: r.idleChild}, cmp.Or(context.Cause(r.ctx), cutShort)
}

func (r *running) check(err error) {
	if err != nil {
		r.fail(err)
	}
}

// collectWith fails the command if collect fails. An error at the end of the output is returned instead,
// because output that stops in mid-record is better explained by a crash, if one follows.
func (r *running) collectWith(collect func(io.Reader) error) (cutShort error) {
	err := collect(&r.stdout)
	r.watch.beginWait()
	if r.stdout.atEnd {
		return err
	}
	r.check(err)
	return nil
}

// supervise waits for the command to finish or fail. Then it kills what is left, and releases
// the goroutines that wait on its pipes.
func (r *running) supervise(collected, stderrRead <-chan struct{}) {
	var stages sync.WaitGroup
	for stage := range r.pids {
		stages.Go(func() { r.check(r.awaitStage(stage)) })
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		stages.Wait()
	}()
	r.check(r.watch.until(r.ctx, exited, r.Timeout, &r.stdin))
	if r.ctx.Err() == nil {
		r.check(r.awaitChildren(collected, stderrRead))
	}

	r.kill(r.childrenLeft || r.ctx.Err() != nil)
	r.stdin.dropRest()
	if r.ctx.Err() != nil {
		r.stdout.abandon()
	} else {
		r.stdout.endAfterUnread()
	}
	<-exited
	r.stderr.endAfterUnread()
}

// awaitStage returns when a stage has exited, with an error if that fails the command.
func (r *running) awaitStage(stage int) error {
	status, err := awaitExit(r.pids[stage])
	exit := &ExitError{stage, r.Stages[stage][0], status}
	switch {
	case err != nil:
		return err
	case status.ExitStatus() == 0, r.AllowNonZeroExit, stage < len(r.pids)-1 && exit.EndedBy(syscall.SIGPIPE):
		return nil
	case r.Excuses != nil && r.Excuses(exit):
		return nil
	}
	return exit
}

// kill ends the stages' process groups. With search it also looks for children that have left those
// groups, as timeout(1) does. That reads the whole table of processes, so a clean end goes without.
func (r *running) kill(search bool) {
	if search {
		for _, child := range r.findChildren() {
			child.kill()
		}
	}
	for _, pid := range r.pids {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // Usually nothing in the group is alive.
	}
	r.Guard.forget(r.pids)
}

// reap frees the stages' process ids, and returns the CPU time that the stages used. It must come after
// kill: a freed id may be given to another program, which a signal to its group would then hit.
func (r *running) reap() (cpu time.Duration) {
	for _, pid := range r.pids {
		usage := reap(pid)
		cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		r.peak.addEnded(&usage)
	}
	return cpu
}

func (r *running) closePipes() {
	r.stdin.pipe.close()
	r.stdin.relay.close()
	if r.stdin.pipe != nil {
		syscall.Close(r.stdin.farEnd)
	}
	r.stdout.pipe.close()
	r.stderr.pipe.close()
}
