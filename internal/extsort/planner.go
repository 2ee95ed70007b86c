package extsort

import (
	"bytes"
	"container/heap"
)

// One merge uses several cores by being cut into batches, each of which covers a stretch of the
// order. Workers merge the batches at the same time, and their output is passed on in turn.
//
// The planner cuts the batches. It knows only the last key of each block, and always takes the next
// block of the segment whose blocks so far end first. All records up to that end are then in the
// blocks taken, in every segment, so a batch may stop there. It does once it has enough bytes.
//
// Take two segments, with the last key of each block shown, and batches that end after two blocks:
//
//	segment 0:  [ ..c ] [ ..h ] [ ..t ]
//	segment 1:  [ ..e ] [ ..p ] [ ..z ]
//
// The blocks end in the order c e h p t z, so the batches are
//
//	up to e          from the blocks  c h  and  e
//	after e, up to p                  h t  and  p
//	after p                           t    and  z
//
// Blocks h and t belong to two batches. Each is read once, and the later batch finds its place in it
// by binary search. Ends are compared by key and then by segment, which is the order of a key's
// records, so even the records of a single key divide into batches.

// fence is a place in the order: after the records with this key in the segments up to this one.
type fence struct {
	key     []byte
	segment int
	block   *block // holds the key, if that lies in a block that would otherwise be freed
}

// precedes reports whether a record of the given segment lies after the fence.
// The fence's own segment has no earlier records left in the blocks that follow it.
func (f *fence) precedes(key []byte, segment int) bool {
	order := bytes.Compare(key, f.key)
	return order > 0 || order == 0 && segment >= f.segment
}

// batch is the part of a merge that one worker does.
type batch struct {
	blocks  [][]*block // by segment
	after   fence
	first   bool // after is the start of the KeyRange, and no record was before it
	covered int  // bytes of the blocks that end in it
	// lastSegment is the segment whose final record here ends the batch.
	// It is -1 in the last batch, which ends with its blocks or before the key until.
	lastSegment int
	bounded     bool
	until       []byte

	chunks   chan mergedChunk // closed by the worker, after it has set groups and err
	groups   groupTally
	err      error
	borrowed bool // its memory comes from the store's spareBatches
}

// release may be called on nil.
func (b *batch) release() {
	if b == nil {
		return
	}
	b.after.block.release()
	for _, blocks := range b.blocks {
		for _, block := range blocks {
			block.release()
		}
	}
}

type planner struct {
	sources    []source
	keys       KeyRange
	batchBytes int
	open       *batch // nil once the last batch has been given out
	started    bool
	ends       []int // a heap of the segments that are not used up, by where their last block ends
	scratch    [frameHeader + maxFrameKey]byte
}

// newPlanner returns a planner, whose open batch the caller must release in the end.
func newPlanner(segments []Segment, keys KeyRange, batchBytes int) *planner {
	p := &planner{sources: make([]source, len(segments)), keys: keys, batchBytes: batchBytes}
	for i, s := range segments {
		p.sources[i] = source{s.run, s.offset, s.end()}
	}
	p.open = &batch{blocks: make([][]*block, len(segments)), after: fence{key: keys.From}, first: true}
	return p
}

// next returns the following batch, which the caller must release. There must be one: open is not nil.
func (p *planner) next() (*batch, error) {
	step := p.takeBlock
	if !p.started {
		step, p.started = p.takeFirstBlocks, true
	}
	for err := step(); ; err = p.takeBlock() {
		if err != nil {
			return nil, err
		}
		if len(p.ends) == 0 {
			return p.finish(), nil
		}
		end := p.last(p.ends[0])
		if p.keys.Bounded && bytes.Compare(end.lastKey, p.keys.Until) >= 0 {
			p.open.bounded, p.open.until = true, p.keys.Until
			return p.finish(), nil
		}
		if p.open.covered += end.size; p.open.covered >= p.batchBytes {
			return p.cutAfter(p.ends[0]), nil
		}
	}
}

func (p *planner) takeFirstBlocks() error {
	for segment := range p.sources {
		b, err := p.sources[segment].first(p.keys.From, p.scratch[:])
		if err != nil {
			return err
		}
		if b != nil {
			p.open.blocks[segment] = []*block{b}
			heap.Push(p, segment)
		}
	}
	return nil
}

// takeBlock adds the next block of the segment that ends first to the open batch.
func (p *planner) takeBlock() error {
	segment := p.ends[0]
	b, err := p.sources[segment].next(p.scratch[:])
	switch {
	case err != nil:
		return err
	case b == nil:
		heap.Pop(p)
	default:
		p.open.blocks[segment] = append(p.open.blocks[segment], b)
		heap.Fix(p, 0)
	}
	return nil
}

// cutAfter ends the open batch with the segment's last block and returns it.
// The next one starts with the last block of each other segment.
func (p *planner) cutAfter(segment int) *batch {
	end := p.last(segment)
	next := &batch{blocks: make([][]*block, len(p.sources)), after: fence{key: end.lastKey, segment: segment}}
	if end.keyInData() {
		next.after.block = end.hold()
	}
	for _, other := range p.ends {
		if other != segment {
			next.blocks[other] = append(make([]*block, 0, 2), p.last(other).hold())
		}
	}
	done := p.open
	done.lastSegment, p.open = segment, next
	return done
}

func (p *planner) finish() *batch {
	done := p.open
	done.lastSegment, p.open = -1, nil
	return done
}

func (p *planner) last(segment int) *block {
	blocks := p.open.blocks[segment]
	return blocks[len(blocks)-1]
}

// These methods are for container/heap.

func (p *planner) Len() int      { return len(p.ends) }
func (p *planner) Swap(i, j int) { p.ends[i], p.ends[j] = p.ends[j], p.ends[i] }
func (p *planner) Push(x any)    { p.ends = append(p.ends, x.(int)) }
func (p *planner) Pop() any      { p.ends = p.ends[:len(p.ends)-1]; return nil }
func (p *planner) Less(i, j int) bool {
	a, b := p.ends[i], p.ends[j]
	order := bytes.Compare(p.last(a).lastKey, p.last(b).lastKey)
	return order < 0 || order == 0 && a < b
}
