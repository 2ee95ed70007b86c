package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// A local job lives in the process that submits it, so -background runs the same command line again
// in a session of its own. That child shares standard error until its job has started, and then
// says so with one byte on its standard output.

// startDetached returns once the child's job has started, or with the child's status if it never does.
func startDetached(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, program)
	child.Args = append(slices.Clone(os.Args), "-detached")
	child.Stderr = os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	ready, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return fmt.Errorf("-background: %w", err)
	}
	if n, _ := ready.Read(make([]byte, 1)); n == 1 {
		return nil
	}
	err = child.Wait()
	if status := child.ProcessState.ExitCode(); status > 0 {
		return exitStatus(status)
	}
	return err
}

// releaseParent tells the parent that the job has started. It closes the streams that they share,
// so that a shell's $(...) does not wait for the job.
func releaseParent() error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	if err := unix.Dup2(int(null.Fd()), unix.Stderr); err != nil {
		return err
	}
	_, err = os.Stdout.WriteString("\n")
	return errors.Join(err, unix.Dup2(int(null.Fd()), unix.Stdout))
}
