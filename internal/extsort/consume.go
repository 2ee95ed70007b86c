package extsort

import (
	"time"
	"unsafe"
)

// consumer frees the runs that a merge has passed, so that the job's output takes their place: in
// memory, where fresh pages are dear (pages.go), and on a disk that is short of room.
type consumer struct {
	segments []Segment
	freedTo  []int64 // for each segment, the offset in its run up to which it has been freed
	holes    chan hole
}

// holeBytes is the unit in which runs are freed.
const holeBytes = hugePage

// hole is a part of a run, between two offsets in it.
type hole struct {
	run        *Run
	start, end int64
}

func (s Segment) canBePunched() bool { return s.length >= holeBytes }

// origin returns where the run starts in its file or in the address space. Holes are aligned there.
func (r *Run) origin() int64 {
	if r.file != nil {
		return r.offset
	}
	return int64(uintptr(unsafe.Pointer(&r.memory[0])) % holeBytes)
}

// holeEdgeUpTo returns the last offset, not after the given one, at which a hole may start or end.
func (r *Run) holeEdgeUpTo(offset int64) int64 { return offset - (r.origin()+offset)%holeBytes }

// newConsumer returns nil if no segment can be punched.
func newConsumer(segments []Segment) *consumer {
	var c *consumer
	for i, s := range segments {
		if !s.canBePunched() {
			continue
		}
		if c == nil {
			c = &consumer{segments, make([]int64, len(segments)), make(chan hole, len(segments))}
		}
		c.freedTo[i] = s.run.holeEdgeUpTo(s.offset + holeBytes - 1)
	}
	return c
}

// free drops what lies before each segment's last block in a batch that has been passed on.
func (c *consumer) free(b *batch) {
	for i, blocks := range b.blocks {
		s := &c.segments[i]
		if len(blocks) == 0 || !s.canBePunched() {
			continue
		}
		h := hole{s.run, c.freedTo[i], s.run.holeEdgeUpTo(blocks[len(blocks)-1].offset)}
		if h.end <= h.start {
			continue
		}
		select {
		case c.holes <- h:
			c.freedTo[i] = h.end
		default: // It joins the segment's next hole.
		}
	}
}

// punch frees the holes until ended is closed. That may wait for the disk, so it has a goroutine of its own.
// After a slow one it rests, because some file systems keep readers out meanwhile.
func (c *consumer) punch(ended <-chan struct{}) {
	const slow = 10 * time.Millisecond
	for {
		select {
		case <-ended:
			return
		case h := <-c.holes:
			if h.run.file == nil {
				freeSlice(h.run.memory[h.start:h.end])
				continue
			}
			began := time.Now()
			if retireRange(h.run.file, h.run.offset+h.start, h.end-h.start); time.Since(began) > slow {
				select {
				case <-ended:
				case <-time.After(slow):
				}
			}
		}
	}
}
