package extsort

import (
	"slices"
	"time"
)

// consumer frees what a merge has passed, so that the job's output takes the place of its sorted runs
// in memory, and on a disk that is short of room.
type consumer struct {
	unfreed []Segment
	holes   chan hole
}

// hole is whole huge pages of a spill file.
type hole struct {
	file       SpillFile
	start, end int64
}

func newConsumer(segments []Segment) *consumer {
	return &consumer{unfreed: slices.Clone(segments), holes: make(chan hole, len(segments))}
}

// free drops what lies before each segment's last block in a batch that has been emitted.
func (c *consumer) free(b *batch) {
	for i := range c.unfreed {
		s, blocks := &c.unfreed[i], b.blocks[i]
		if len(blocks) == 0 {
			continue
		}
		left := blocks[len(blocks)-1].left
		if s.placed != nil {
			s.freeListed(left)
			continue
		}
		if s.mapped {
			s.memory = s.memory[freeHugePages(s.memory[:len(s.memory)-int(left)]):]
			continue
		}
		h := hole{s.file, (s.offset + hugePage - 1) / hugePage * hugePage, (s.offset + s.length - left) / hugePage * hugePage}
		if s.file == nil || h.end <= h.start {
			continue
		}
		select {
		case c.holes <- h:
			s.offset, s.length = h.end, s.offset+s.length-h.end
		default: // It joins the segment's next hole.
		}
	}
}

// punch retires the holes until the merge ends. That may wait for the disk, so it has a goroutine of its own.
// After a slow one it rests, because some file systems keep readers out meanwhile.
func (c *consumer) punch(ended <-chan struct{}) {
	for {
		select {
		case <-ended:
			return
		case h := <-c.holes:
			began := time.Now()
			retireRange(h.file, h.start, h.end-h.start)
			if time.Since(began) > 10*time.Millisecond {
				select {
				case <-ended:
					return
				case <-time.After(10 * time.Millisecond):
				}
			}
		}
	}
}
