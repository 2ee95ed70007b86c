package shuffle

import "sync"

// minSpareBufferBytes is the least budget for each slot that leaves room for buffers beyond the slots' own.
const minSpareBufferBytes = 64 << 20

// idleSlots lets a running map use the slots that no map occupies. A slot stands for a sort buffer,
// and for the descriptors and the memory of a command.
type idleSlots struct {
	forCommands int // the slots of the process
	forSorting  int // those, and a second buffer for each as far as cores are left over

	mu                 sync.Mutex
	returned           sync.Cond
	occupied, borrowed int
}

func (s *idleSlots) init(c Config) {
	s.forCommands, s.forSorting, s.returned.L = c.Slots, c.Slots, &s.mu
	if c.Memory >= int64(c.Slots)*minSpareBufferBytes {
		s.forSorting = max(c.Slots, min(2*c.Slots, c.Workers))
	}
}

// occupy takes a slot for a map. If it is on loan, that is for one sort or one combiner, and occupy waits.
func (s *idleSlots) occupy() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.occupied++
	for s.borrowed > 0 && s.occupied+s.borrowed > s.forSorting {
		s.returned.Wait()
	}
}

func (s *idleSlots) vacate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.occupied--
	s.returned.Broadcast()
}

// borrow takes a slot if fewer than limit are in use. The caller then calls giveBack.
func (s *idleSlots) borrow(limit int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.occupied+s.borrowed >= limit {
		return false
	}
	s.borrowed++
	return true
}

func (s *idleSlots) giveBack() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.borrowed--
	s.returned.Broadcast()
}
