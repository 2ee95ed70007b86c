package extsort

import (
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A run that stays in memory takes fresh pages, and which kind is cheaper depends on the machine and the moment.
// Huge pages usually cost a quarter of what small ones do. But many virtual machines hand their free huge pages
// back to the host after a few seconds, and getting those again costs five times as much as small pages,
// which the guest keeps. That can be a third of a sort's time.
//
// So each large run's pages are taken at once and timed, and the next run takes the kind that cost less when it
// was last used. Now and then the other kind is tried again, as either supply may have changed.
type pageKind int

const (
	hugePages pageKind = iota
	smallPages
)

const (
	retryInterval = 16 // runs
	// Small pages also cost more to read and to free, which the timing does not see.
	smallPagesPercent = 150
)

// pageChooser is safe for concurrent use. The zero value tries huge pages first, and then small ones.
type pageChooser struct {
	mu      sync.Mutex
	cost    [2]time.Duration // by kind, of a megabyte
	choices int
}

func (c *pageChooser) choose() pageKind {
	c.mu.Lock()
	defer c.mu.Unlock()
	cheaper, dearer := hugePages, smallPages
	if c.cost[smallPages]*smallPagesPercent < c.cost[hugePages]*100 {
		cheaper, dearer = dearer, cheaper
	}
	if c.choices++; c.choices%retryInterval == 0 {
		return dearer
	}
	return cheaper
}

func (c *pageChooser) note(kind pageKind, perMegabyte time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cost[kind] = perMegabyte
}

// supply gives pages to what mapMemory has just returned.
func (c *pageChooser) supply(memory []byte) {
	runtime.LockOSThread() // for threadTime
	defer runtime.UnlockOSThread()
	kind, start := c.choose(), threadTime()
	if kind == hugePages {
		askForHugePages(memory)
		for i := 0; i < len(memory); i += hugePage {
			memory[i] = 0
		}
	} else if !takeSmallPages(memory) {
		c.note(smallPages, time.Hour)
		return
	}
	c.note(kind, (threadTime()-start)/time.Duration(len(memory)>>20))
}

// threadTime returns the CPU time of this thread, which leaves out its waits for a core.
func threadTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // If it fails, all costs are zero and huge pages are used.
	return time.Duration(t.Nano())
}
