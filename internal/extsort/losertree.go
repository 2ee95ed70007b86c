package extsort

import (
	"bytes"
	"math"
)

// A worker merges its batch with a tree of losers. Each segment is a lane, and each inner node holds the
// lane that lost the match there. When the winner's lane moves on, its new record replays only the matches
// on the way from that lane to the root.
//
// The matches compare offset-value codes instead of keys. A key's code is relative to a base, a key that is
// not greater. It says at which offset the key first differs from the base, and what value it has there.
// Of two keys with the same base, the one that differs later is the smaller; at the same offset, the one with
// the smaller value. With one letter to a column, and the base "apple":
//
//	apply    differs at 4, with y    the smallest, as it agrees longest
//	apricot  differs at 2, with r
//	apron    differs at 2, with r    a tie: only now are the keys read, from that offset on
//	banana   differs at 0, with b    the greatest
//
// A loser's code is relative to the key that beat it. All the losers on the last winner's way were beaten by
// that winner, and its lane's next key is coded against it too, so every match has a common base. If the codes
// differ, the loser's code holds against the new winner as well. After a tie the loser gets a new one: here
// "apron" differs from "apricot" at 3, with o. So most matches compare two integers, however long a prefix the
// keys share, and a code of sameKey shows where a group goes on with no comparison at all.
//
// The real columns are six bytes wide, and a smaller code means a smaller key:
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
}

func (l *lane) key() []byte { return l.records[l.header : l.header+l.keyLen] }

type contender struct {
	code uint64
	lane int
}

type loserTree struct {
	lanes    []lane
	losers   []contender // node i has the children 2i and 2i+1; lane j is node len(lanes)+j
	lastLane int
}

// start places each lane at its first record in the batch and returns the first winner.
func (t *loserTree) start(b *batch) (contender, error) {
	t.lanes, t.lastLane = make([]lane, 0, len(b.blocks)), -1
	for segment, blocks := range b.blocks {
		if len(blocks) == 0 {
			continue
		}
		records, marks, err := blocks[0].open()
		if err != nil {
			return contender{}, err
		}
		l := lane{blocks: blocks[1:]}
		l.records = recordsFrom(records, marks, func(key []byte) bool { return b.after.precedes(key, segment) })
		l.header, l.keyLen, l.size, l.count = parseRecord(l.records)
		if segment == b.lastSegment {
			t.lastLane = len(t.lanes)
		}
		t.lanes = append(t.lanes, l)
	}
	if len(t.lanes) == 0 {
		return contender{code: exhausted}, nil
	}
	t.losers = make([]contender, len(t.lanes))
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
		if b.bounded && bytes.Compare(key, b.until) >= 0 {
			break
		}
		if winner.code != sameKey {
			groups.begin(l.records)
		}
		groups.add(l.size, l.count)
		if err := out.add(l.records, l.header, l.keyLen, l.size, l.count); err != nil {
			return err
		}
		if next := int(l.header + l.size); next < len(l.records) {
			l.records = l.records[next:]
		} else if len(l.blocks) > 0 {
			if l.records, _, err = l.blocks[0].open(); err != nil {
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
