package extsort

// consumer frees the spills that a merge has passed, if their disk is short of room, so that the job's
// output can take their place. On a disk with room that gains nothing, and can hold the merge up.
type consumer struct {
	freedTo   []int64 // for each segment, the offset in its file up to which it has been freed
	untilLook int     // bytes to pass before the disks are looked at again
}

// holeBytes is the unit in which spills are freed.
const holeBytes = 2 << 20

// free drops what lies before each segment's last block in a batch that has been passed on.
func (c *consumer) free(segments []Segment, b *batch) {
	if c.untilLook -= b.covered; c.untilLook > 0 {
		return
	}
	c.untilLook = holeBytes
	if c.freedTo == nil {
		c.freedTo = make([]int64, len(segments))
		for i, s := range segments {
			c.freedTo[i] = (s.run.offset + s.offset + holeBytes - 1) / holeBytes * holeBytes
		}
	}
	isShort := map[SpillFile]bool{}
	for i, blocks := range b.blocks {
		run := segments[i].run
		if len(blocks) == 0 || run.file == nil {
			continue
		}
		start, end := c.freedTo[i], (run.offset+blocks[len(blocks)-1].offset)/holeBytes*holeBytes
		if end <= start {
			continue
		}
		if _, known := isShort[run.file]; !known {
			isShort[run.file] = run.store.shortOfRoom(run.file)
		}
		if isShort[run.file] {
			discardRange(run.file, start, end-start)
			c.freedTo[i] = end
		}
	}
}
