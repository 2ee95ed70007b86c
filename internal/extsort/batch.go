package extsort

import (
	"bytes"
	"container/heap"
	"slices"

	"github.com/valyala/bytebufferpool"
)

// A merge is cut into batches that cover consecutive ranges of the order, so that several cores
// can work on it. The planner always reads on in the segment whose loaded blocks end first.
// Everything up to that end is then loaded, from every segment, so a batch may stop there.
// Ends are compared by key and then by segment, so even a single key divides into batches.

// fence is a place in the order: after the records with this key in segments up to this one.
type fence struct {
	key     []byte
	segment int
}

func (f *fence) precedes(key []byte, segment int) bool {
	order := bytes.Compare(key, f.key)
	return order > 0 || order == 0 && segment >= f.segment
}

type batch struct {
	blocks  [][]*block // by segment
	after   *fence     // nil at the very start
	first   bool
	covered int // bytes of the blocks that end in it
	// lastSegment is the segment whose final record here ends the batch.
	// It is -1 in the last batch, which ends with its blocks or before the key until.
	lastSegment int
	until       []byte

	chunks chan mergedChunk // closed when the rest is set
	groups groupTally
	err    error
}

type mergedChunk struct {
	records []byte
	pooled  *bytebufferpool.ByteBuffer // nil if they are lent
}

type planner struct {
	sources     []source
	compression Compression
	keys        KeyRange
	batchBytes  int
	open        *batch
	ends        []int // a heap of the segments that are not used up, by where their last block ends
}

func (p *planner) last(segment int) *block {
	blocks := p.open.blocks[segment]
	return blocks[len(blocks)-1]
}

func (p *planner) Len() int      { return len(p.ends) }
func (p *planner) Swap(i, j int) { p.ends[i], p.ends[j] = p.ends[j], p.ends[i] }
func (p *planner) Push(x any)    { p.ends = append(p.ends, x.(int)) }
func (p *planner) Pop() any      { p.ends = p.ends[:len(p.ends)-1]; return nil }
func (p *planner) Less(i, j int) bool {
	a, b := p.ends[i], p.ends[j]
	order := bytes.Compare(p.last(a).lastKey, p.last(b).lastKey)
	return order < 0 || order == 0 && a < b
}

// load adds the segment's next block in the key range to the open batch, and reports whether it had one.
func (p *planner) load(segment int) (bool, error) {
	for {
		b, err := p.sources[segment].next(p.compression)
		if b == nil {
			return false, err
		}
		if bytes.Compare(b.lastKey, p.keys.From) >= 0 {
			p.open.blocks[segment] = append(p.open.blocks[segment], b)
			return true, nil
		}
		b.release()
	}
}

// plan hands the batches to submit in order.
func (p *planner) plan(submit func(*batch) error) error {
	p.open = &batch{blocks: make([][]*block, len(p.sources)), first: true}
	if len(p.keys.From) > 0 {
		p.open.after = &fence{key: withSlack(p.keys.From)}
	}
	for segment := range p.sources {
		if loaded, err := p.load(segment); err != nil {
			return err
		} else if loaded {
			heap.Push(p, segment)
		}
	}
	for len(p.ends) > 0 {
		segment := p.ends[0]
		end := p.last(segment)
		if p.keys.Bounded && bytes.Compare(end.lastKey, p.keys.Until) >= 0 {
			p.open.until = withSlack(p.keys.Until)
			break
		}
		if p.open.covered += end.size; p.open.covered >= p.batchBytes {
			if err := submit(p.cutAfter(segment)); err != nil {
				return err
			}
		}
		if loaded, err := p.load(segment); err != nil {
			return err
		} else if loaded {
			heap.Fix(p, 0)
		} else {
			heap.Pop(p)
		}
	}
	p.open.lastSegment = -1
	return submit(p.open)
}

// cutAfter ends the open batch with the segment's last block and returns it.
// The next one starts with the last block of each other segment.
func (p *planner) cutAfter(segment int) *batch {
	next := &batch{blocks: make([][]*block, len(p.sources)), after: &fence{withSlack(p.last(segment).lastKey), segment}}
	for _, other := range p.ends {
		if other != segment {
			next.blocks[other] = append(make([]*block, 0, 4), p.last(other).hold())
		}
	}
	done := p.open
	done.lastSegment, p.open = segment, next
	return done
}

func withSlack(key []byte) []byte {
	return append(slices.Grow([]byte(nil), len(key)+slack), key...)
}
