package extsort

import (
	"bytes"
	"math"
	"slices"
)

// The merge is a tree of losers over offset-value codes. A key's code says where it first differs
// from the key that beat it, counted in columns of six bytes, and what it holds in that column.
// Two codes against the same key order as their keys do, so most matches compare two integers
// however long a prefix the keys share.
//
//	code = 13 bits: lastColumn+1 less the column, 48 bits: its bytes, 3 bits: how many there are
const (
	columnBytes = 6
	lastColumn  = 1<<13 - 2 // stands for all that follows, and has no value
	sameKey     = 0
	exhausted   = math.MaxUint64
)

// codeAt returns the code of a key that shares its first shared bytes with a smaller key.
func codeAt(key []byte, shared int) uint64 {
	column := int(uint(shared) / columnBytes)
	if column >= lastColumn {
		return 1 << 51
	}
	from := column * columnBytes
	n := min(len(key)-from, columnBytes)
	return uint64(lastColumn+1-column)<<51 | leadingBytes(key, from, n)>>13 | uint64(n)
}

// codeAfter returns the code of a key that is not smaller than base.
func codeAfter(base, key []byte) uint64 {
	if shared := commonPrefix(base, key, 0); shared < len(key) {
		return codeAt(key, shared)
	}
	return sameKey
}

// lane is one segment's records in a batch.
type lane struct {
	records                     []byte // the rest of the current block, from the current record on
	header, keyLen, size, count uint32 // of the current record
	blocks                      []*block
	mapped                      bool // they lie in a run's own pages
}

func (l *lane) key() []byte { return l.records[l.header : l.header+l.keyLen] }

type contender struct {
	code uint64
	lane int
}

type loserTree struct {
	lanes       []lane
	losers      []contender // node i has the children 2i and 2i+1; lane j is node len(lanes)+j
	lastLane    int
	compression Compression
}

// start places each lane at its first record in the batch and returns the first winner.
func (t *loserTree) start(b *batch) (contender, error) {
	t.lanes, t.lastLane = t.lanes[:0], -1
	for segment, blocks := range b.blocks {
		if len(blocks) == 0 {
			continue
		}
		records, marks, err := blocks[0].open(t.compression)
		if err != nil {
			return contender{}, err
		}
		l := lane{blocks: blocks[1:], mapped: blocks[0].mapped}
		l.records = recordsFrom(records, marks, func(key []byte) bool { return b.after == nil || b.after.precedes(key, segment) })
		l.header, l.keyLen, l.size, l.count = parseRecord(l.records)
		if segment == b.lastSegment {
			t.lastLane = len(t.lanes)
		}
		t.lanes = append(t.lanes, l)
	}
	if len(t.lanes) == 0 {
		return contender{code: exhausted}, nil
	}
	t.losers = slices.Grow(t.losers[:0], len(t.lanes))[:len(t.lanes)]
	winner := t.build(1)
	if !b.first && bytes.Equal(t.lanes[winner.lane].key(), b.after.key) {
		winner.code = sameKey
	}
	return winner, nil
}

// build plays the matches below a node, on codes against a key before all others, and returns their winner.
func (t *loserTree) build(node int) contender {
	if lane := node - len(t.lanes); lane >= 0 {
		return contender{codeAt(t.lanes[lane].key(), 0), lane}
	}
	a, b := t.build(2*node), t.build(2*node+1)
	if a.code == b.code {
		a, b = t.breakTie(a, b)
	} else if b.code < a.code {
		a, b = b, a
	}
	t.losers[node] = b
	return a
}

// breakTie decides between equal codes, and gives the loser its code against the winner.
func (t *loserTree) breakTie(a, b contender) (winner, loser contender) {
	if a.lane > b.lane {
		a, b = b, a
	}
	if a.code == sameKey || a.code == exhausted {
		return a, b
	}
	keyA, keyB := t.lanes[a.lane].key(), t.lanes[b.lane].key()
	shared := commonPrefix(keyA, keyB, (lastColumn+1-int(a.code>>51))*columnBytes)
	switch {
	case shared == len(keyA) && shared == len(keyB):
		b.code = sameKey
	case shared == len(keyA) || shared < len(keyB) && keyA[shared] < keyB[shared]:
		b.code = codeAt(keyB, shared)
	default:
		a, b = b, contender{codeAt(keyA, shared), a.lane}
	}
	return a, b
}

// replay enters a lane's new record where the last winner stood and returns the next winner.
func (t *loserTree) replay(code uint64, lane int) contender {
	losers := t.losers
	for node := (len(losers) + lane) >> 1; node > 0; node >>= 1 {
		other := &losers[node]
		if other.code == code {
			var winner contender
			winner, *other = t.breakTie(*other, contender{code, lane})
			lane = winner.lane
			continue
		}
		// Who wins is a coin toss, so the swap is done without a branch.
		var swap int
		if other.code < code {
			swap = -1
		}
		codes, lanes := (other.code^code)&uint64(swap), (other.lane^lane)&swap
		other.code ^= codes
		other.lane ^= lanes
		code ^= codes
		lane ^= lanes
	}
	return contender{code, lane}
}

// merge gives the batch's records to out in order.
func (t *loserTree) merge(b *batch, out *chunker) error {
	winner, err := t.start(b)
	if err != nil {
		return err
	}
	groups := &b.groups
	for winner.code != exhausted {
		l := &t.lanes[winner.lane]
		key := l.key()
		if b.until != nil && bytes.Compare(key, b.until) >= 0 {
			break
		}
		if winner.code != sameKey {
			groups.begin(l.records)
		}
		groups.add(l.size, l.count)
		if l.size >= minLentBytes && l.count == 1 && l.mapped && out.lend != nil {
			err = out.addInPlace(l.records[l.header : l.header+l.size])
		} else {
			err = out.add(l.records, l.header, l.keyLen, l.size, l.count)
		}
		if err != nil {
			return err
		}
		if next := int(l.header + l.size); next < len(l.records) {
			l.records = l.records[next:]
		} else if len(l.blocks) > 0 {
			if l.records, _, err = l.blocks[0].open(t.compression); err != nil {
				return err
			}
			l.blocks = l.blocks[1:]
		} else if winner.lane == t.lastLane {
			break
		} else {
			winner = t.replay(exhausted, winner.lane)
			continue
		}
		l.header, l.keyLen, l.size, l.count = parseRecord(l.records)
		if len(l.records) > 256 {
			prefetch(&l.records[256]) // the processor follows only a few streams by itself
		}
		// With the same key the lane wins again, as it has beaten every earlier lane.
		if winner.code = codeAfter(key, l.key()); winner.code != sameKey {
			winner = t.replay(winner.code, winner.lane)
		}
	}
	groups.finish()
	return out.flush()
}
