package extsort

import (
	"math/bits"
	"unsafe"
)

// A word count's mapper prints the same few records over and over. The buffer counts such repeats instead of
// storing them, so that each is sorted once, and they are written out again only for the reducer.
//
// The repeat table is a hash table that holds, for each hash of a key, the latest record with that hash.
// A new record that equals that one, in key and value, raises its count. Any other is stored and takes its
// place in the table:
//
//	arrives   the arena afterwards     the table has for "a"
//	a 1       a 1                      the first record
//	b 1       a 1, b 1                 the first
//	a 1       a 1 ×2, b 1              the first
//	a 2       a 1 ×2, b 1, a 2         the third
//	a 1       a 1 ×2, b 1, a 2, a 1    the fourth
//
// The last record is not counted into the first, since "a 2" came between them. So a key's values keep
// their order. Two keys with the same hash only displace each other.
//
// The look-ups cost time where nothing repeats. So the table is judged after each trial of some thousand
// records, and if too few were repeats it is dropped for a pause, which is longer each time.
const (
	lookupBatch      = 256 // records that are looked up together; a byte numbers them
	firstRepeatSlots = 1 << 10
	trialRecords     = 1 << 15 // records between two looks at the share of repeats
	minRepeatShare   = 10      // one in this many
	maxPause         = 64 * trialRecords
)

// repeatSlot is small, because the kernel can take longer to supply a table's pages than all lookups in it take.
type repeatSlot struct {
	hash uint32 // of the key; zero in a free slot
	at   uint32 // the record's place in the arena; its long header holds the count
}

const repeatSlotBytes = int(unsafe.Sizeof(repeatSlot{}))

// repeatTable is the table and the state of its trials.
type repeatTable struct {
	allowed       bool
	slots         []repeatSlot // in the arena; nil during a pause
	filled        int
	lastFilled    int // in the table before, which sizes the next
	seen, counted int // records in this trial
	pause         int // records to store without a look-up before the next trial
	lastPause     int
	lookup        lookup
}

func (t *repeatTable) drop() {
	if t.slots != nil {
		freeSlice(t.slots)
		t.slots, t.lastFilled, t.filled = nil, t.filled, 0
	}
}

// readyToCount reports whether the next batch is to be looked up, and then has room for it in the table.
func (b *Buffer) readyToCount() bool {
	t := &b.repeats
	if !t.allowed || t.pause > 0 || b.Empty() {
		return false
	}
	if t.seen >= trialRecords {
		pays := t.counted*minRepeatShare >= t.seen
		t.seen, t.counted = 0, 0
		if !pays {
			return b.pauseCounting()
		}
		t.lastPause = 0
	}
	if t.filled+lookupBatch <= len(t.slots)/8*5 || b.growTable() {
		return true
	}
	if t.slots == nil {
		return b.pauseCounting()
	}
	clear(t.slots)
	t.filled = 0
	return true
}

func (b *Buffer) pauseCounting() bool {
	t := &b.repeats
	t.drop() // it would not know the records stored during the pause
	t.lastPause = min(max(4*t.lastPause, 4*trialRecords), maxPause)
	t.pause = t.lastPause
	return false
}

// growTable moves the table to a larger place in the arena, if that leaves room for records.
func (b *Buffer) growTable() bool {
	t := &b.repeats
	size := max(4*len(t.slots), firstRepeatSlots)
	if t.slots == nil {
		size = max(size, 1<<bits.Len(uint(t.lastFilled/5*8)))
	}
	for size*repeatSlotBytes > b.free()/2 {
		size /= 2
	}
	if size <= len(t.slots) || size < firstRepeatSlots/4 {
		return false
	}
	start := (b.used + slack + 63) &^ 63
	b.used = start + size*repeatSlotBytes
	old := t.slots
	t.slots = unsafe.Slice((*repeatSlot)(unsafe.Pointer(&b.arena[start])), size)
	clear(t.slots)
	for _, slot := range old {
		if slot.hash != 0 {
			*findSlot(t.slots, slot.hash) = slot
		}
	}
	freeSlice(old)
	return true
}

// home is where the search for a hash starts. It leaves room for nearSlots.
func home(table []repeatSlot, hash uint32) uint32 {
	return uint32(uint64(hash) * uint64(len(table)-nearSlots) >> 32)
}

// findSlot returns the slot of a hash, or the free one where it belongs.
func findSlot(table []repeatSlot, hash uint32) *repeatSlot {
	for i := int(home(table, hash)); ; i++ {
		if slot := &table[i&(len(table)-1)]; slot.hash == hash || slot.hash == 0 {
			return slot
		}
	}
}

// addCounting adds one batch, whose first span has the number first, and returns how many records fitted.
func (b *Buffer) addCounting(data []byte, spans []Span, first int, partOf func(int) int) int {
	t, l := &b.repeats, &b.repeats.lookup
	var rest []uint8
	if l.findHomes(data, spans, t.slots)+len(spans)*recordOverhead <= b.free() {
		l.findCandidates(len(spans), t.slots, b.arena)
		rest = l.countRepeats(b.arena, data, spans)
	} else { // No record may be counted that follows one that does not fit.
		rest = l.leave(0, len(spans), 0)
	}
	stored, n := b.entries, len(spans)
	for _, i := range rest {
		s, hash := spans[i], l.probes[i].hash
		slot := findSlot(t.slots, hash)
		if slot.hash != 0 && countRepeat(b.arena[slot.at:], data, s) {
			continue
		}
		at := uint32(b.used)
		if !b.put(data, s, first+int(i), partOf, true) {
			n = int(i)
			break
		}
		if slot.hash == 0 {
			t.filled++
		}
		*slot = repeatSlot{hash, at}
	}
	t.seen += n
	t.counted += n - (b.entries - stored)
	return n
}
