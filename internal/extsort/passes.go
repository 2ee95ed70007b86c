package extsort

import "context"

// segmentOverhead is what a merge needs for a segment besides its blocks: places in the planner and in each batch.
const segmentOverhead = 1 << 10

// fanIn limits the segments that one pass of a merge reads. Two are always allowed.
type fanIn struct {
	memory  int64
	spilled int // 0 means any number
}

// load is what a set of segments asks of one pass.
type load struct {
	memory            int64
	segments, spilled int
}

// add counts a segment in, or with a sign of -1 out. A pass holds one block of each spilled segment.
func (l *load) add(s Segment, spilled bool, sign int) {
	l.segments += sign
	l.memory += int64(sign * segmentOverhead)
	if spilled {
		l.spilled += sign
		l.memory += int64(sign * bufferCost(s.LargestBlock()+maxFrameKey))
	}
}

func loadOf(segments []Segment) (l load) {
	for _, s := range segments {
		l.add(s, s.spilled(), 1)
	}
	return l
}

func (s Segment) spilled() bool { return s.run.file != nil }

func (f fanIn) allows(l load) bool {
	return l.segments <= 2 || l.memory <= f.memory && (f.spilled == 0 || l.spilled <= max(f.spilled, 2))
}

// nextGroup returns how many of the leading segments to merge into one: as many as a pass allows, or fewer
// if that is enough for the last pass to take the rest. rest is the load of all segments, these among them.
func (f fanIn) nextGroup(segments []Segment, rest load) int {
	var group load
	var result Segment // has the group's largest block, as the merged run will
	for n, s := range segments {
		if group.add(s, s.spilled(), 1); !f.allows(group) {
			return n
		}
		rest.add(s, s.spilled(), -1)
		result.maxBlock = max(result.maxBlock, s.maxBlock, blockBytes)
		lastPass := rest
		if lastPass.add(result, true, 1); n > 0 && f.allows(lastPass) {
			return n + 1
		}
	}
	return len(segments)
}

// fitOnePass merges neighbouring segments into spills until one pass can read all that are left, and returns those.
// Even with an error it returns the runs that it made and that the caller must release.
//
// It sweeps from the first segment to the last, and again if need be. A step's work follows the size of
// its group and not the number of segments, of which a job may have a million.
func (s *Store) fitOnePass(ctx context.Context, segments []Segment, limit fanIn, o MergeOptions) (_ []Segment, made []*Run, _ error) {
	isMade := map[*Run]bool{}
	for all := loadOf(segments); !limit.allows(all); {
		var swept []Segment
		for len(segments) > 1 && !limit.allows(all) {
			group := segments[:limit.nextGroup(segments, all)]
			run, err := s.spill(func(w *frameWriter) error { return s.mergeInto(ctx, w, group, o) })
			if err != nil {
				return nil, made, err
			}
			made, isMade[run] = append(made, run), true
			for _, used := range group {
				all.add(used, used.spilled(), -1)
				if isMade[used.run] {
					if err := used.run.release(); err != nil {
						return nil, made, err
					}
				}
			}
			merged, _ := run.Segments() // at most one, which takes no read
			for _, segment := range merged {
				all.add(segment, true, 1)
			}
			swept, segments = append(swept, merged...), segments[len(group):]
		}
		segments = append(swept, segments...)
	}
	return segments, made, nil
}
