package task

import (
	"math"
	"math/bits"
	"syscall"

	"github.com/gostream/gostream/internal/plan"
)

// The most files that are open at one moment.
const (
	processDescriptors = 24 // standard streams, locks, the job's record, the Go runtime's own
	attemptDescriptors = 3  // input, output and a spool
	commandDescriptors = 10 // its standard input and error, a relay, and the pipe of a fork or the timers of naps
	stageDescriptors   = 2  // its standard output
)

const (
	maxPipeBytes = 1 << 20
	// Linux gives a user 64 MB of pipes, and only tiny ones beyond that.
	allPipesBytes = 32 << 20
)

// pipeBytes returns the size of a command's input and output pipes. It is a power of two, to which Linux would round it up.
func pipeBytes(slots int) int {
	return min(maxPipeBytes, 1<<bits.Len(uint(allPipesBytes/2/slots))/2)
}

// MaxSlots returns how many of the job's attempts can run at once in this process, within its memory budget
// and its limits on open files and on processes.
func MaxSlots(job *plan.Job) int {
	return min(slotsInBudget(job, budgetOf(job, 0)), slotsInDescriptors(job), slotsInProcessLimit(job))
}

func slotsInDescriptors(job *plan.Job) int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt
	}
	dirs := max(len(job.LocalDirs), 1) // each has a lock, and a spill file for each attempt
	perAttempt := attemptDescriptors + dirs + max(descriptors(&job.Mapper)+descriptors(job.Combiner), descriptors(&job.Reducer))
	if job.Cache != nil { // an entry's draft
		perAttempt++
	}
	return max((int(min(limit.Cur, math.MaxInt32))-processDescriptors-dirs)/perAttempt, 1)
}

func descriptors(step *plan.Step) int {
	if step == nil || step.Stages == nil {
		return 0
	}
	return commandDescriptors + stageDescriptors*len(step.Stages)
}
