package process

import (
	"errors"
	"syscall"
)

const (
	ioctlUnread = 0x4004667f // FIONREAD
	canSplice   = false
)

func newPipe() (read, write int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		return 0, 0, pipeError(err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return ends[0], ends[1], nil
}

// growPipe returns the system's one size of a pipe.
func growPipe(_, _ int) int { return 64 << 10 }

// siginfoStatus is where waitid puts the status in a siginfo_t, counted in int32s.
const siginfoStatus = 5

func splice(_, _ int, _ int64, _ int) (int, error) { return 0, errors.ErrUnsupported }

func splicePipe(_, _, _ int) (int, error) { return 0, errors.ErrUnsupported }

func readPipe(fd int, p []byte) (int, error)  { return syscall.Read(fd, p) }
func writePipe(fd int, p []byte) (int, error) { return syscall.Write(fd, p) }
