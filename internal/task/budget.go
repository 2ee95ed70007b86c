package task

import (
	"cmp"
	"context"
	"io"
	"math/bits"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/plan"
)

// A process's memory budget has three parts:
//
//   - Each slot needs buffers to read, feed and write. Up to a quarter of the budget goes to those;
//     where that is too little for all the slots, fewer tasks run at once.
//   - A quarter is a reserve for what only some attempts need: see reserve.
//   - The sort has the rest.
const (
	reserveShare = 4
	slotsShare   = 4
	// plainSlotBytes is a slot's buffers, and the garbage that they leave, while no record is longer than usualRecordBytes.
	plainSlotBytes   = 2 << 20
	usualRecordBytes = 512 << 10
	// freeSlotBytes of the slots' memory count towards the constant by which a process may exceed its budget,
	// so that a tiny budget still runs a few tasks at once.
	freeSlotBytes = 4 * plainSlotBytes
	// recordCopies is how many times its size a long record is taken to need, in all the buffers that it passes.
	recordCopies = 3
)

// budgetOf returns the job's budget in a process whose default is given, or zero to take a quarter of the machine.
func budgetOf(job *plan.Job, standard int64) int64 {
	if job.Run != nil && job.Run.MemoryPercent > 0 {
		return machineMemory() / 100 * int64(job.Run.MemoryPercent)
	}
	if budget := cmp.Or(job.MemoryBytes, standard); budget > 0 {
		return min(budget, mappableMemory()/2) // The Go heap needs room too, and cannot survive a lack of it.
	}
	return machineMemory() / 4
}

func slotBytes(job *plan.Job) int64 {
	return plainSlotBytes + output.EncoderMemory(job.Output.Codec) + output.EncoderMemory(job.SpillCodec)
}

// slotsInBudget returns how many of the job's attempts can run at once in a budget.
func slotsInBudget(job *plan.Job, budget int64) int {
	return int(max((budget/slotsShare+freeSlotBytes)/slotBytes(job), 1))
}

// FitCores keeps the Go runtime to twice as many cores as a budget has slots. The others would find no work,
// and each costs a thread and caches of its own. It changes GOMAXPROCS, so it is for the command and not for the library.
func FitCores(budget int64) {
	if cores := 2 * slotsInBudget(&plan.Job{}, budget); cores < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(cores)
	}
}

// sortBudget returns what the slots and the reserve leave for the sort.
func sortBudget(job *plan.Job, budget int64, slots int) int64 {
	forSlots := min(max(int64(slots)*slotBytes(job)-freeSlotBytes, 0), budget/slotsShare)
	return budget - budget/reserveShare - forSlots
}

// reserve is the memory for long records, decoders' windows and extra encoders. An attempt claims it as the
// need arises, and waits while there is none. It keeps its claim to its end, as it keeps the buffers.
//
// Attempts that each hold a part and wait for more would wait for ever, and one record or window may be
// larger than the whole reserve. So one attempt at a time may overdraw it, and that one never waits.
type reserve struct {
	size int64

	mu        sync.Mutex
	left      int64
	overdrawn *claim
	changed   chan struct{} // closed and replaced when memory comes back
}

func newReserve(size int64) *reserve {
	return &reserve{size: size, left: size, changed: make(chan struct{})}
}

// claim is what one attempt holds of the reserve. It is safe for concurrent use.
type claim struct {
	*reserve
	held      int64
	forRecord int64 // the part of held that is for its longest record
}

// tryMore adds to the claim if the reserve has enough.
func (c *claim) tryMore(bytes int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.take(bytes, false)
}

func (c *claim) take(bytes int64, mayOverdraw bool) bool {
	if bytes > max(c.left, 0) {
		if !mayOverdraw || c.overdrawn != nil && c.overdrawn != c {
			return false
		}
		c.overdrawn = c
	}
	c.left, c.held = c.left-bytes, c.held+bytes
	return true
}

// await calls try, with the reserve locked, each time that memory has come back, until it succeeds.
func (c *claim) await(ctx context.Context, try func() bool) error {
	for {
		c.mu.Lock()
		succeeded, changed := try(), c.changed
		c.mu.Unlock()
		if succeeded {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// needDecoder waits until there is room to decode the attempt's input. It must be the attempt's first claim.
// A decoder that is larger than the reserve waits until it is alone.
func (c *claim) needDecoder(ctx context.Context, bytes int64) error {
	return c.await(ctx, func() bool { return c.take(bytes, c.left == c.size) })
}

// needRecord waits until the attempt may hold a record of the given size.
func (c *claim) needRecord(ctx context.Context, size int) error {
	if size <= usualRecordBytes {
		return nil
	}
	wanted, tight := int64(recordCopies)<<bits.Len(uint(size)), false
	err := c.await(ctx, func() bool {
		if wanted <= c.forRecord {
			return true
		}
		if !c.take(wanted-c.forRecord, true) {
			return false
		}
		c.forRecord, tight = wanted, c.overdrawn == c
		return true
	})
	if tight {
		debug.FreeOSMemory() // the smaller buffers that the record has outgrown
	}
	return err
}

// release gives the claim back. Nothing may refer to the attempt's buffers any more.
func (c *claim) release() {
	if c.held == 0 {
		return
	}
	if c.held > max(c.size/8, freeSlotBytes) {
		debug.FreeOSMemory() // or the next attempt's buffers would come on top of this one's garbage
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.left += c.held
	if c.overdrawn == c {
		c.overdrawn = nil
	}
	close(c.changed)
	c.changed = make(chan struct{})
}

// recordMeter stands between a command's output and whatever cuts it into records. It claims memory
// for a long record while that arrives, before all of it is held.
type recordMeter struct {
	source io.Reader
	need   func(size int) error
	unused int // bytes read since the last whole record
}

// passed notes that a whole record has been read.
func (m *recordMeter) passed(size int) error {
	if m.unused = 0; size <= usualRecordBytes {
		return nil
	}
	return m.need(size)
}

func (m *recordMeter) Read(p []byte) (int, error) {
	if err := m.need(m.unused); err != nil {
		return 0, err
	}
	n, err := m.source.Read(p)
	m.unused += n
	return n, err
}
