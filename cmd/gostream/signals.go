package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// untilSignal returns a context that SIGINT, SIGQUIT, SIGTERM or SIGHUP ends, with the exitStatus as its cause.
// A later SIGINT or SIGQUIT, as from a terminal, ends the process without waiting for the clean-up.
func untilSignal() context.Context {
	// With SIGPIPE caught, a write to a closed standard output returns an error, and the job cleans up.
	// Ignoring the signal would do that too, but the commands would inherit the setting.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		status := signalled((<-signals).(syscall.Signal))
		cancel(status)
		// Slurm and timeout(1) send a signal twice in quick succession, which must not skip the clean-up.
		first := time.Now()
		for again := range signals {
			if (again == syscall.SIGINT || again == syscall.SIGQUIT) && time.Since(first) >= time.Second {
				os.Exit(int(status))
			}
		}
	}()
	return ctx
}

// exitOnSignal lets ctx's signal end the process at once, until stop is called.
// It is for work that may block, and that leaves nothing to clean up.
func exitOnSignal(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		if status, ok := context.Cause(ctx).(exitStatus); ok {
			os.Exit(int(status))
		}
	})
}

// exitSoonOnSignal is exitOnSignal for the commands that run no job, and so have at most a half-written file to remove.
// They get a moment for that. Any of them may be blocked on a pipe, as in `fs -cat FILE | less`.
func exitSoonOnSignal(ctx context.Context) (stop func() bool) {
	const timeToCleanUp = 3 * time.Second
	return context.AfterFunc(ctx, func() {
		time.Sleep(timeToCleanUp)
		exitOnSignal(ctx)
	})
}

// exitIfStalled is called once a job has cleaned up after a signal. It ends the process unless finished is closed
// within a second, because the last messages would wait for ever if nobody reads standard error.
func exitIfStalled(ctx context.Context, finished <-chan struct{}) {
	select {
	case <-finished:
	case <-time.After(time.Second):
		if status, ok := context.Cause(ctx).(exitStatus); ok {
			os.Exit(int(status))
		}
	}
}

// interruptible is a reader, such as a terminal, whose Read gives up when ctx ends.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	own := make([]byte, min(len(p), 64<<10)) // A read that is given up may still fill it.
	go func() {
		var err error
		n, err = r.source.Read(own)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, own[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
