package task

import (
	"math"

	"golang.org/x/sys/unix"
)

// machineMemory returns the memory of the machine.
func machineMemory() int64 {
	n, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return 4 << 30
	}
	return int64(n)
}

// mappableMemory is unlimited, because macOS does not enforce ulimit -v.
func mappableMemory() int64 { return math.MaxInt64 }
