package process

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// napTimer is a timer of the kernel's that the runtime's poller watches. One of the runtime's own
// would wake several threads for each nap.
type napTimer struct{ file *os.File }

func newNapTimer() (*napTimer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	if err != nil {
		return nil, err
	}
	return &napTimer{os.NewFile(uintptr(fd), "timer")}, nil
}

// sleep waits for d, which is above zero, or until the timer is closed.
func (t *napTimer) sleep(d time.Duration) {
	raw, _ := t.file.SyscallConn() // fails only for a nil file
	once, set := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, false
	_ = raw.Read(func(fd uintptr) (done bool) {
		if set {
			return true
		}
		_, _, errno := unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, fd, 0, uintptr(unsafe.Pointer(&once)), 0, 0, 0) // see moveUnannounced
		set = true
		return errno != 0
	})
}

func (t *napTimer) close() { t.file.Close() }
