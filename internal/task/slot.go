package task

import (
	"slices"
	"strconv"
	"sync"
)

// slotVariable tells a command a number that no other running command of the job has on its machine.
const slotVariable = "GOSTREAM_SLOT"

// withSlot returns a copy of env that has this slot number, and not that of a job that started this one.
func withSlot(env []string, number int) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return nameOf(variable) == slotVariable })
	return append(env, slotVariable+"="+strconv.Itoa(number))
}

// slotNumbers hands out the values of slotVariable, always the lowest that is free.
type slotNumbers struct {
	// machineName is set where other processes of the job may run on this machine. It starts the names
	// by which they agree on who has which number.
	machineName string

	mu    sync.Mutex
	taken map[int]bool
}

// take returns a number that is at least least, and what frees it.
func (s *slotNumbers) take(least int) (number int, free func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == nil {
		s.taken = map[int]bool{}
	}
	for number = least; ; number++ {
		if s.taken[number] {
			continue
		}
		release, ok := func() {}, true
		if s.machineName != "" {
			release, ok = reserveName(s.machineName + "/" + strconv.Itoa(number))
		}
		if ok {
			s.taken[number] = true
			return number, func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				release()
				delete(s.taken, number)
			}
		}
	}
}
