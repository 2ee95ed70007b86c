package process

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	ioctlUnread = unix.TIOCINQ
	canSplice   = true
)

func newPipe() (read, write int, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return 0, 0, pipeError(err)
	}
	return ends[0], ends[1], nil
}

// growPipe makes a pipe hold size bytes, if size is not zero and the user's quota allows. It returns what the pipe holds.
func growPipe(fd, size int) int {
	if size > 0 {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size)
	}
	size, _ = unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0) // fails only for what is not a pipe
	return size
}

// siginfoStatus is where waitid puts the status in a siginfo_t, counted in int32s.
const siginfoStatus = 4 + unsafe.Sizeof(uintptr(0))/4

// splice lends up to n bytes of a file to a pipe, and returns how many it did.
func splice(pipe, file int, offset int64, n int) (int, error) {
	moved, err := unix.Splice(file, &offset, pipe, nil, n, unix.SPLICE_F_NONBLOCK)
	return int(moved), err
}

// splicePipe moves up to n bytes from one pipe to another without a copy. Like moveUnannounced, it does not tell the Go runtime.
func splicePipe(to, from, n int) (int, error) {
	moved, _, errno := unix.RawSyscall6(unix.SYS_SPLICE, uintptr(from), 0, uintptr(to), 0, uintptr(n), unix.SPLICE_F_NONBLOCK)
	if errno != 0 {
		return 0, errno
	}
	return int(moved), nil
}

func readPipe(fd int, p []byte) (int, error)  { return moveUnannounced(unix.SYS_READ, fd, p) }
func writePipe(fd int, p []byte) (int, error) { return moveUnannounced(unix.SYS_WRITE, fd, p) }

// moveUnannounced reads or writes a pipe that cannot block, without telling the Go runtime of the call.
// After each nap, that would set the runtime's monitor thread polling every 20 microseconds.
func moveUnannounced(call uintptr, fd int, p []byte) (int, error) {
	n, _, errno := unix.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
