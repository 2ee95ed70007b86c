package extsort

import "time"

// consumer frees the spills that a merge has passed, so that the job's output takes their place: in the
// page cache, where fresh pages are dear (pages.go), and on a disk that is short of room.
type consumer struct {
	segments []Segment
	freedTo  []int64 // for each segment, the offset in its file up to which it has been freed
	holes    chan hole
}

// holeBytes is the unit in which spills are freed.
const holeBytes = 2 << 20

type hole struct {
	file       SpillFile
	start, end int64
}

func (s Segment) canBePunched() bool { return s.spilled() && s.length >= holeBytes }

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
		c.freedTo[i] = (s.run.offset + s.offset + holeBytes - 1) / holeBytes * holeBytes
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
		h := hole{s.run.file, c.freedTo[i], (s.run.offset + blocks[len(blocks)-1].offset) / holeBytes * holeBytes}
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
			began := time.Now()
			if retireRange(h.file, h.start, h.end-h.start); time.Since(began) > slow {
				select {
				case <-ended:
				case <-time.After(slow):
				}
			}
		}
	}
}
