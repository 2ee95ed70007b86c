package process

import "syscall"

func peakBytes(usage *syscall.Rusage) int64 { return usage.Maxrss }

// livePeak is not known on macOS, which has no /proc.
func livePeak(int) int64 { return 0 }
