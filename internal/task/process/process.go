// Package process runs one of a job's commands: its pipes, its standard error, its timeout and its end.
package process

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Command is a program, or a pipeline of them.
type Command struct {
	Stages [][]string
	Dir    string   // the working folder, by its full name
	Env    []string // with each name once
	// Timeout ends a command that for so long reads nothing and prints nothing. Zero means never.
	Timeout          time.Duration
	AllowNonZeroExit bool
	PipeBytes        int
	// Stderr is given each line, without its end and valid for the call.
	Stderr func(line []byte)
	Guard  *Guard
	Finder *Finder
}

// Outcome is what is known of a command that has ended, well or not.
type Outcome struct {
	CPU time.Duration
	// LeftChild means that a child of the command still held its standard output, and was ended.
	LeftChild bool
}

// ExitError is a stage that ended with a status other than zero, or by a signal.
type ExitError struct {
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

const (
	// aloneTime is how long one goroutine tends a command by itself.
	aloneTime = 10 * time.Millisecond
	// A command that has all its input gets this long to finish before any of its output is read.
	briefMilliseconds = 2
)

// running is a command that has been started.
//
// The goroutine that started it feeds it, collects its output and waits for its stages, one after
// the other, which is all that a brief command needs. Once aloneTime has passed, the input fills its
// pipe or something fails, a crew of goroutines takes up what has not been begun.
type running struct {
	Command
	watch  watch
	stdin  Stdin
	stdout outputPipe
	stderr outputPipe
	pids   []int // each leads a process group
	cpu    atomic.Int64

	ctx  context.Context
	fail context.CancelCauseFunc
	// Each of these does its work once, and returns when that is done.
	collect func()
	waits   []func()

	fed        atomic.Bool
	called     sync.Once
	crew       sync.WaitGroup
	stderrDone chan struct{} // nil without a crew
	cutShort   error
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
	if err := r.start(); err != nil {
		return Outcome{}, err
	}
	defer r.closePipes()
	r.ctx, r.fail = context.WithCancelCause(ctx)
	defer r.fail(nil)
	r.collect = sync.OnceFunc(func() { r.collectWith(collect) })
	for stage := range r.pids {
		r.waits = append(r.waits, sync.OnceFunc(func() { r.check(r.wait(stage)) }))
	}
	r.stdin.pipe.onBusy = r.callCrew
	defer time.AfterFunc(aloneTime, r.callCrew).Stop()

	r.check(feed(r.ctx, &r.stdin))
	if r.ctx.Err() == nil { // a failed input must not look complete
		r.stdin.finish()
		r.fed.Store(true)
	}
	r.collect()
	r.waitForStages()
	err := r.end()
	return Outcome{CPU: time.Duration(r.cpu.Load()), LeftChild: r.stdout.held}, err
}

func (r *running) check(err error) {
	if err != nil {
		r.fail(err)
		r.callCrew()
	}
}

func (r *running) collectWith(collect func(io.Reader) error) {
	if r.fed.Load() {
		r.stdout.pipe.awaitHangUp(briefMilliseconds)
	}
	err := collect(&r.stdout)
	r.watch.beginWait()
	if r.stdout.drained {
		r.cutShort = err // output that stops in mid-record is better explained by a crash, if one follows
	} else {
		r.check(err)
	}
}

func (r *running) waitForStages() {
	for _, wait := range r.waits {
		wait()
	}
}

func (r *running) callCrew() { r.called.Do(r.startCrew) }

func (r *running) startCrew() {
	r.crew.Go(r.collect)
	for _, wait := range r.waits[1:] {
		r.crew.Go(wait)
	}
	r.crew.Go(func() {
		r.waitForStages()
		r.stdout.writerEnded()
		r.stderr.writerEnded()
		r.collect() // a child that still prints may still read
		r.stdin.dropRest()
	})
	r.stderrDone = make(chan struct{})
	go func() {
		defer close(r.stderrDone)
		EachLine(&r.stderr, r.Stderr)
	}()
	r.crew.Go(func() {
		r.check(r.watch.until(r.ctx, r.Timeout, &r.stdin))
		r.kill()
		r.stdin.dropRest()
		r.stdout.abandon()
	})
}

// end follows the end of the stages and their output. It takes the rest of standard error and kills what is left.
func (r *running) end() error {
	err := cmp.Or(context.Cause(r.ctx), r.cutShort)
	r.called.Do(func() {
		if !r.stderr.pipe.awaitHangUp(0) {
			r.startCrew()
		}
	})
	if r.stderrDone == nil {
		r.kill()
		EachLine(&r.stderr, r.Stderr)
		return err
	}
	if err == nil {
		select {
		case <-r.stderrDone:
		case <-r.ctx.Done():
		case <-time.After(childGrace):
		}
	}
	r.fail(nil)
	r.crew.Wait()
	r.stderr.finishSoon(r.stderrDone)
	return err
}

// wait returns when a stage has ended, with an error if that fails the command.
func (r *running) wait(stage int) error {
	status, cpu, err := reap(r.pids[stage])
	r.cpu.Add(int64(cpu))
	exit := &ExitError{r.Stages[stage][0], status}
	switch {
	case err != nil:
		return err
	case status.ExitStatus() == 0, r.AllowNonZeroExit, stage < len(r.pids)-1 && exit.EndedBy(syscall.SIGPIPE):
		return nil
	}
	return exit
}

func reap(pid int) (status syscall.WaitStatus, cpu time.Duration, err error) {
	var usage syscall.Rusage
	for err = syscall.EINTR; err == syscall.EINTR; {
		_, err = syscall.Wait4(pid, &status, 0, &usage)
	}
	return status, time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), os.NewSyscallError("wait", err)
}

func (r *running) kill() {
	for _, pid := range r.pids {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // the group is usually gone
	}
	r.Guard.forget(r.pids)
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
