package extsort

import (
	"math/bits"
	"slices"
)

// A buffer is sorted by its entries, each of which holds the next seven bytes of its key as a number: its prefix.
// So most of the work reads only the entries, in order, and not the records, which lie all over the arena.
//
// byPrefix is a stable radix sort, most significant digit first: it counts the entries for each value of a
// digit, moves them into one bucket for each value, and sorts each bucket in the same way. A small bucket
// is sorted by insertion. A digit is the highest bits, up to twelve, in which the prefixes differ at all.
//
// byKey then looks for ties, which are neighbours with equal prefixes whose keys go on. It loads the next
// seven bytes of just those keys and sorts them again. With prefixes of three bytes:
//
//	key          prefix   sorted      next prefix   sorted
//	user/2/b     use      api/9                     api/9
//	api/9        api      user/2/b    r/2           user/1/a
//	user/1/a     use      user/1/a    r/1           user/2/b
//
// If the next bytes are all equal too, it skips at once all that the tied keys share. What all the keys of a
// buffer share, such as "https://", is skipped from the start.
const (
	prefixBytes    = 7
	maxDigitBits   = 12
	insertionLimit = 24
	// maxSkip bounds one search for a shared prefix, so that nested prefixes cost linear time.
	maxSkip = 1 << 10
)

// prefixOf packs seven bytes of key from depth on, and then how many there were, or 8 if more follow.
// Prefixes order as the keys do, and equal prefixes that end below 8 mean equal keys.
func prefixOf(key []byte, depth int) uint64 {
	left := len(key) - depth
	return leadingBytes(key, depth, min(left, prefixBytes)) | uint64(min(left, prefixBytes+1))
}

func keyGoesOn(prefix uint64) bool { return prefix&0xff > prefixBytes }

func loadPrefixes(arena []byte, entries []entry, depth int) {
	for i := range entries {
		if i+lookAhead < len(entries) {
			prefetchKey(&arena[entries[i+lookAhead].at], depth)
		}
		entries[i].prefix = prefixOf(keyAt(arena[entries[i].at:]), depth)
	}
}

// sorter holds what sorts can reuse.
type sorter struct {
	counts []uint32 // a stack of the bucket counts of the passes under way
	ties   []tieScan
}

// tieScan is entries, sorted by their prefixes at depth, that may still hold ties.
type tieScan struct {
	entries []entry
	depth   int
}

// byPartition groups the entries by rising partition.
func (s *sorter) byPartition(entries, scratch []entry, maxPart uint32) [][]entry {
	if maxPart == 0 {
		return [][]entry{entries}
	}
	next := make([]uint32, maxPart+1)
	for i := range entries {
		next[entries[i].part]++
	}
	var parts [][]entry
	var start uint32
	for part, n := range next {
		if n > 0 {
			parts = append(parts, entries[start:start+n])
		}
		next[part], start = start, start+n
	}
	for _, e := range entries {
		scratch[next[e.part]] = e
		next[e.part]++
	}
	copy(entries, scratch)
	return parts
}

// byKey sorts entries whose keys share their first depth bytes and whose prefixes start there.
func (s *sorter) byKey(arena []byte, entries, scratch []entry, depth int) {
	s.byPrefix(entries, scratch)
	s.ties = append(s.ties[:0], tieScan{entries, depth})
	for len(s.ties) > 0 {
		scan := &s.ties[len(s.ties)-1]
		tie := scan.next(arena)
		if tie == nil {
			s.ties = s.ties[:len(s.ties)-1]
			continue
		}
		depth := scan.depth + prefixBytes
		loadPrefixes(arena, tie, depth)
		if varyingBits(tie) == 0 {
			if !keyGoesOn(tie[0].prefix) {
				continue
			}
			depth = sharedLength(arena, tie, depth)
			loadPrefixes(arena, tie, depth)
		}
		s.byPrefix(tie, scratch)
		if len(scan.entries) == 0 {
			s.ties = s.ties[:len(s.ties)-1]
		}
		s.ties = append(s.ties, tieScan{tie, depth})
	}
}

// next takes the next group of entries whose order their prefixes leave open, or returns nil.
func (t *tieScan) next(arena []byte) []entry {
	e := t.entries
	for i := 0; i+1 < len(e); i++ {
		prefix := e[i].prefix
		if prefix != e[i+1].prefix || !keyGoesOn(prefix) {
			continue
		}
		end := i + 2
		for end < len(e) && e[end].prefix == prefix {
			end++
		}
		// Ties come in crowds, and a small one alone would wait for each of its records.
		for _, ahead := range e[min(max(end, lookAhead+i), len(e)):min(end+lookAhead, len(e))] {
			prefetchKey(&arena[ahead.at], t.depth+prefixBytes)
		}
		t.entries = e[end:]
		return e[i:end]
	}
	return nil
}

// sharedLength returns a length, at least depth, up to which all the entries' keys are equal.
func sharedLength(arena []byte, entries []entry, depth int) int {
	shared := keyAt(arena[entries[0].at:])
	shared = shared[:min(len(shared), depth+maxSkip)]
	for _, e := range entries[1:] {
		shared = shared[:commonPrefix(shared, keyAt(arena[e.at:]), depth)]
	}
	return len(shared)
}

func inOrder(entries []entry) bool {
	for i := 1; i < len(entries); i++ {
		if entries[i-1].prefix > entries[i].prefix {
			return false
		}
	}
	return true
}

func varyingBits(entries []entry) uint64 {
	var varying uint64
	first := entries[0].prefix
	for i := range entries {
		varying |= entries[i].prefix ^ first
	}
	return varying
}

// digit picks up to three stretches of a prefix's bits. Taking only bits that vary makes one pass
// over decimal digits or lower-case letters do the work of three.
type digit struct {
	shift [3]uint8
	mask  [3]uint64
}

func newDigit(varying uint64, maxBits int) (d digit, width int) {
	var low, widths [3]int
	for i := 0; i < 3 && varying != 0 && width < maxBits; i++ {
		top := bits.Len64(varying)
		widths[i] = min(bits.LeadingZeros64(^(varying << (64 - top))), maxBits-width)
		low[i] = top - widths[i]
		varying &= 1<<low[i] - 1
		width += widths[i]
	}
	for i, place := 0, width; i < 3; i++ {
		place -= widths[i]
		d.shift[i], d.mask[i] = uint8(low[i]-place), (1<<widths[i]-1)<<place
	}
	return d, width
}

func (s *sorter) byPrefix(entries, scratch []entry) {
	if len(entries) <= insertionLimit {
		insertionSort(entries)
		return
	}
	if inOrder(entries) {
		return
	}
	d, width := newDigit(varyingBits(entries), min(bits.Len(uint(len(entries))), maxDigitBits))
	below := len(s.counts)
	s.counts = slices.Grow(s.counts, 1<<width)[:below+1<<width]
	ends := s.counts[below:]
	clear(ends)
	largest := distribute(entries, scratch[:len(entries)], ends, &d)
	if largest > insertionLimit {
		var start uint32
		for _, end := range ends {
			if end-start > 1 {
				s.byPrefix(entries[start:end], scratch)
			}
			start = end
		}
	} else {
		insertionSort(entries)
	}
	s.counts = s.counts[:below]
}

// distribute orders entries by a digit. It leaves each bucket's end in next, which must be zeros,
// and returns the size of the largest.
func distribute(entries, scratch []entry, next []uint32, d *digit) (largest uint32) {
	s0, s1, s2, m0, m1, m2 := d.shift[0]&63, d.shift[1]&63, d.shift[2]&63, d.mask[0], d.mask[1], d.mask[2]
	for i := range entries {
		p := entries[i].prefix
		next[p>>s0&m0|p>>s1&m1|p>>s2&m2]++
	}
	var start uint32
	for i, n := range next {
		next[i] = start
		start += n
		largest = max(largest, n)
	}
	for _, e := range entries {
		place := &next[e.prefix>>s0&m0|e.prefix>>s1&m1|e.prefix>>s2&m2]
		scratch[*place] = e
		*place++
	}
	copy(entries, scratch)
	return largest
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e := entries[i]
		j := i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
