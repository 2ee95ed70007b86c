package extsort

import (
	"bytes"
	"math/bits"
	"unsafe"
)

const (
	headBytes = 16 // of a record, which are compared as two words
	nearSlots = 3  // how many slots from its home on a record is looked for without a branch
	// burst is how many records' memory is asked for at once. A processor drops the requests that it has no room for.
	burst = 16
	// maxHashedWords makes the hash of a very long key a sample of it. Keys that only this confuses are stored, not counted.
	maxHashedWords = 256
)

// probe is a record that is being looked up.
type probe struct {
	head    [2]uint64 // its first bytes, and whatever follows a shorter one
	lengths uint64    // of key and record, as they lie in a long header
	hash    uint32    // of the key; never zero
}

// lookup finds the repeats in a batch of records. It takes each step for all of them before the next,
// and without a branch that depends on the table, so that the waits for memory overlap.
type lookup struct {
	probes  [lookupBatch]probe
	offsets [lookupBatch]uint32 // of the home slots in the table, then of the candidates in the arena
	rest    [lookupBatch]uint8  // the numbers of the records that were not counted
}

// headMasks[n] keeps the first n bytes of a head.
var headMasks = func() (masks [256][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd6e8feb86659fd93)
	return high ^ low
}

func narrow(hash uint64) uint32 { return uint32(hash*0x9e3779b97f4a7c15>>32) | 1 }

// findHomes fills in the probes, leaves the place of each one's home slot in offsets, and returns the size of all the records.
func (l *lookup) findHomes(data []byte, spans []Span, table []repeatSlot) (sizes int) {
	for from := 0; from < len(spans); from += burst {
		to := min(from+burst, len(spans))
		probes, offsets := l.probes[from:to], l.offsets[from:to]
		sizes += identifyEach(probes, data, spans[from:to])
		for i := range probes {
			offsets[i] = home(table, probes[i].hash) * uint32(repeatSlotBytes)
		}
		prefetchEach((*byte)(unsafe.Pointer(&table[0])), offsets)
	}
	return sizes
}

// identifyEach fills in a probe for each span, and returns the size of all the records.
func identifyEach(probes []probe, data []byte, spans []Span) (sizes int) {
	probes = probes[:len(spans)]
	base, lastHead := unsafe.Pointer(unsafe.SliceData(data)), cap(data)-headBytes
	skipped := false
	for i, s := range spans {
		p := &probes[i]
		keyLen, size := s.KeyEnd-s.Start, s.End-s.Start
		sizes += int(size)
		p.lengths = uint64(size)<<32 | uint64(keyLen)
		if int(s.Start) > lastHead || keyLen > headBytes { // A call here would cost the loop its registers.
			p.hash, skipped = 0, true
			continue
		}
		head, mask := (*[headBytes]byte)(unsafe.Add(base, s.Start)), &headMasks[keyLen]
		first, second := le.Uint64(head[:]), le.Uint64(head[8:])
		p.head[0], p.head[1] = first, second
		p.hash = narrow(mix(first&mask[0], second&mask[1]))
	}
	if skipped {
		for i, s := range spans {
			if probes[i].hash == 0 {
				probes[i].identify(data[s.Start:s.End], int(s.KeyEnd-s.Start))
			}
		}
	}
	return sizes
}

// identify fills in the head and the hash of any record.
func (p *probe) identify(record []byte, keyLen int) {
	head := record
	if len(head) < headBytes {
		var padded [headBytes]byte
		copy(padded[:], record)
		head = padded[:]
	}
	p.head[0], p.head[1] = le.Uint64(head), le.Uint64(head[8:])
	mask := &headMasks[min(keyLen, headBytes)]
	hash := mix(p.head[0]&mask[0], p.head[1]&mask[1])
	for at, step := headBytes, max(16, keyLen/maxHashedWords); at < keyLen; at += step {
		word := (*[16]byte)(record[min(at, keyLen-16):])
		hash = mix(le.Uint64(word[:])^hash, le.Uint64(word[8:]))
	}
	p.hash = narrow(hash)
}

// findCandidates leaves in offsets the place of the record with each probe's hash, or zero if none is near.
// No slot points at zero, because a buffer's first record is never in the table.
func (l *lookup) findCandidates(n int, table []repeatSlot, arena []byte) {
	for from := 0; from < n; from += burst {
		to := min(from+burst, n)
		readNearSlots(l.probes[from:to], l.offsets[from:to], table)
		prefetchEach(&arena[0], l.offsets[from:to])
	}
}

// readNearSlots replaces the offset of each probe's home slot with that of its candidate.
func readNearSlots(probes []probe, offsets []uint32, table []repeatSlot) {
	base, offsets := unsafe.Pointer(&table[0]), offsets[:len(probes)]
	for i := range probes {
		near, hash := (*[nearSlots]repeatSlot)(unsafe.Add(base, offsets[i])), probes[i].hash
		at, first, second, third := uint32(0), near[0].at, near[1].at, near[2].at
		if near[0].hash == hash {
			at = first
		}
		if near[1].hash == hash {
			at = second
		}
		if near[2].hash == hash {
			at = third
		}
		offsets[i] = at
	}
}

// countRepeats counts records into their candidates, and returns the numbers of the others, in order.
// It stops at one that differs from its candidate, since later ones with its key must not pass it.
func (l *lookup) countRepeats(arena, data []byte, spans []Span) []uint8 {
	i, left := l.countShortRepeats(arena, 0, len(spans), 0)
	for i < len(spans) && countRepeat(arena[l.offsets[i]:], data, spans[i]) {
		i, left = l.countShortRepeats(arena, i+1, len(spans), left)
	}
	return l.leave(i, len(spans), left)
}

// countShortRepeats goes from record i to the first that a head cannot show to equal its candidate, or to n.
// It returns that number and the new length of rest.
func (l *lookup) countShortRepeats(arena []byte, i, n, left int) (int, int) {
	base := unsafe.Pointer(&arena[0])
	for ; i < n; i++ {
		p, at := &l.probes[uint8(i)], l.offsets[uint8(i)]
		record := (*[longHeader + headBytes]byte)(unsafe.Add(base, at)) // reaches no further than the slack
		size := p.lengths >> 32
		mask, tooLong := &headMasks[uint8(size)], (size+headBytes-1)/(2*headBytes)
		doubt := tooLong | (le.Uint64(record[4:]) ^ p.lengths) |
			(le.Uint64(record[longHeader:])^p.head[0])&mask[0] | (le.Uint64(record[longHeader+8:])^p.head[1])&mask[1]
		var found uint32
		if at != 0 {
			found = 1
		}
		if doubt&-uint64(found) != 0 {
			break
		}
		addCount(record[:], found)
		l.rest[uint8(left)] = uint8(i)
		left += int(1 - found)
	}
	return i, left
}

// leave adds the records from i to n to the first left of rest, and returns them all.
func (l *lookup) leave(i, n, left int) []uint8 {
	for ; i < n; i, left = i+1, left+1 {
		l.rest[left] = uint8(i)
	}
	return l.rest[:left]
}

// countRepeat raises the count of a record with a long header if it equals the one in data.
func countRepeat(record, data []byte, s Span) bool {
	_, keyLen, size, _ := parseRecord(record)
	if keyLen != s.KeyEnd-s.Start || !bytes.Equal(record[longHeader:][:size], data[s.Start:s.End]) {
		return false
	}
	addCount(record, 1)
	return true
}
