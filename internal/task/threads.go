package task

import (
	"runtime"
	"sync"

	"github.com/gostream/gostream/internal/plan"
)

// On Linux, ulimit -u and a cgroup's pids.max count threads as well as processes. A command that cannot be
// started is an error like any other, but the Go runtime ends the program if it cannot start a thread.
// So under a tight limit gostream uses fewer cores, starts its threads before any command can take their
// room, and runs only as many tasks at once as the rest allows.
const (
	// roomPerCore is the threads and processes that a core is given: its own thread, and one task's.
	roomPerCore    = 10
	threadsPerCore = 4 // of those
	runtimeThreads = 8 // for signals, timers and the like

	attemptThreads = 2 // that wait for a disk
	stageRoom      = 4 // a thread that waits for it, its process, and two of a script's children
)

// ReserveThreads prepares this process for a tight limit on processes, if there is one.
// It changes GOMAXPROCS, so it is for the command and not for the library.
func ReserveThreads() {
	cores := runtime.GOMAXPROCS(0)
	plenty := 2*roomPerCore*cores + 8*runtimeThreads
	room := processRoom(plenty)
	if room >= plenty {
		return
	}
	cores = max(min(cores, room/roomPerCore), 1)
	runtime.GOMAXPROCS(cores)

	// Each locked goroutine takes a thread of its own. The runtime keeps those when they are unlocked.
	var locked, released sync.WaitGroup
	allLocked := make(chan struct{})
	for range min(threadsPerCore*cores+runtimeThreads, room/2) {
		locked.Add(1)
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			<-allLocked
		})
	}
	locked.Wait()
	close(allLocked)
	released.Wait()
}

// slotsInProcessLimit returns how many of the job's attempts the limit on processes lets run at once.
func slotsInProcessLimit(job *plan.Job) int {
	stages := len(job.Mapper.Stages)
	if job.Combiner != nil {
		stages += len(job.Combiner.Stages)
	}
	perSlot := attemptThreads + stageRoom*max(stages, len(job.Reducer.Stages))
	wanted := max(job.Map.LocalSlots, job.Reduce.LocalSlots, runtime.GOMAXPROCS(0))
	return max(processRoom(wanted*perSlot)/perSlot, 1)
}
