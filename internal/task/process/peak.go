package process

// The kernel gives a child's peak memory when the child is reaped. On Linux that figure starts from
// the parent's own peak, so it says nothing of a command that is smaller than gostream. Such a
// command is looked at a few times while it runs, and one that ends before the first look counts as 0.

import (
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	firstPeakLook   = 100 * time.Millisecond
	longestPeakWait = time.Second
)

// peakMeter finds the most memory that any one process of a command has held.
type peakMeter struct {
	inherited int64 // no less than the figure that the stages started from

	mu      sync.Mutex
	bytes   int64 // may be read after stop
	timer   *time.Timer
	stopped bool
}

// start must follow the start of the stages, and stop must come before they are reaped.
func (m *peakMeter) start(stages []int) {
	if runtime.GOOS != "linux" {
		return
	}
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // fails only for wrong arguments
	m.inherited = peakBytes(&own)

	m.mu.Lock()
	defer m.mu.Unlock()
	wait := firstPeakLook
	m.timer = time.AfterFunc(wait, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.stopped {
			return
		}
		for _, pid := range stages {
			m.bytes = max(m.bytes, livePeak(pid))
		}
		wait = min(2*wait, longestPeakWait)
		m.timer.Reset(wait)
	})
}

func (m *peakMeter) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopped = true
	if m.timer != nil {
		m.timer.Stop()
	}
}

// addEnded counts a stage that has been reaped, with the children that it waited for.
func (m *peakMeter) addEnded(usage *syscall.Rusage) {
	if peak := peakBytes(usage); peak > m.inherited {
		m.bytes = max(m.bytes, peak)
	}
}
