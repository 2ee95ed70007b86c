package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

func peakBytes(usage *syscall.Rusage) int64 { return int64(usage.Maxrss) << 10 }

// livePeak returns the highest peak so far among a process and those below it. One that has ended counts as 0.
func livePeak(pid int) (peak int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if _, figure, found := strings.Cut(string(status), "\nVmHWM:"); found {
		kilobytes, _, _ := strings.Cut(figure, " kB")
		peak, _ = strconv.ParseInt(strings.TrimSpace(kilobytes), 10, 64)
		peak <<= 10
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for word := range strings.FieldsSeq(string(children)) {
		if child, err := strconv.Atoi(word); err == nil {
			peak = max(peak, livePeak(child))
		}
	}
	return peak
}
