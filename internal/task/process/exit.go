package process

import (
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// awaitExit waits for a child to exit, and leaves it unreaped, so that its process id stays taken.
// It makes the call itself, because package unix hides the status on Linux and lacks waitid on macOS.
func awaitExit(pid int) (syscall.WaitStatus, error) {
	const (
		byProcessID            = 1       // P_PID
		siginfoCode            = 2       // where si_code lies, counted in int32s
		exited, killed, dumped = 1, 2, 3 // its values
	)
	for {
		var info [32]int32
		_, _, errno := syscall.Syscall6(syscall.SYS_WAITID, byProcessID, uintptr(pid), uintptr(unsafe.Pointer(&info)), unix.WEXITED|unix.WNOWAIT, 0, 0)
		switch code, status := info[siginfoCode], syscall.WaitStatus(info[siginfoStatus]); {
		case errno == syscall.EINTR:
		case errno != 0:
			return 0, os.NewSyscallError("wait", errno)
		case code == exited:
			return status << 8, nil
		case code == killed || code == dumped:
			return status, nil
		default: // macOS also reports a child that is stopped, again and again.
			time.Sleep(childTick)
		}
	}
}

// reap waits for a child, frees its process id, and returns what it used.
func reap(pid int) (usage syscall.Rusage) {
	for err := error(syscall.EINTR); err == syscall.EINTR; {
		_, err = syscall.Wait4(pid, nil, 0, &usage) // Any other error means that there is no such child.
	}
	return usage
}
