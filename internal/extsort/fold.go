package extsort

import (
	"math/bits"
	"unsafe"
)

// Folding counts the repeats of a record instead of storing them, so that a word count sorts each
// word once. A hash table holds, for each hash of a key, the latest record with that hash.
// A record that equals that one raises its count; any other takes its place. No record with the
// same key can therefore lie between two that were folded, and the order of values is kept.
//
// Where few records repeat, folding pauses, for longer each time.
const (
	foldBatch      = 256 // records that are looked up together; a byte numbers them
	firstFoldSlots = 1 << 10
	foldTrial      = 1 << 15 // records between two looks at the share of repeats
	minRepeatShare = 10      // one in this many
	maxFoldPause   = 64 * foldTrial
)

// foldSlot is small, because the kernel can take longer to supply a table's pages than all lookups in it take.
type foldSlot struct {
	hash uint32 // of the key; zero in a free slot
	at   uint32 // the record's place in the arena; its long header holds the count
}

const foldSlotBytes = int(unsafe.Sizeof(foldSlot{}))

type folder struct {
	allowed       bool
	table         []foldSlot
	filled        int
	lastFilled    int // in the table before, which sizes the next
	seen, repeats int // in this trial
	pause         int // records to store unfolded before the next trial
	lastPause     int
	lookup        lookup
}

func (f *folder) dropTable() {
	if f.table != nil {
		freeSlice(f.table)
		f.table, f.lastFilled, f.filled = nil, f.filled, 0
	}
}

// readyToFold reports whether the next batch is to be folded, and then has room for it in the table.
func (b *Buffer) readyToFold() bool {
	f := &b.folder
	if !f.allowed || f.pause > 0 || b.Empty() {
		return false
	}
	if f.seen >= foldTrial {
		pays := f.repeats*minRepeatShare >= f.seen
		f.seen, f.repeats = 0, 0
		if !pays {
			return b.pauseFolding()
		}
		f.lastPause = 0
	}
	if f.filled+foldBatch <= len(f.table)/8*5 || b.growTable() {
		return true
	}
	if f.table == nil {
		return b.pauseFolding()
	}
	clear(f.table)
	f.filled = 0
	return true
}

func (b *Buffer) pauseFolding() bool {
	f := &b.folder
	f.dropTable() // it would not know the records stored during the pause
	f.lastPause = min(max(4*f.lastPause, 4*foldTrial), maxFoldPause)
	f.pause = f.lastPause
	return false
}

// growTable moves the table to a larger place in the arena, if that leaves room for records.
func (b *Buffer) growTable() bool {
	f := &b.folder
	size := max(4*len(f.table), firstFoldSlots)
	if f.table == nil {
		size = max(size, 1<<bits.Len(uint(f.lastFilled/5*8)))
	}
	for size*foldSlotBytes > b.free()/2 {
		size /= 2
	}
	if size <= len(f.table) || size < firstFoldSlots/4 {
		return false
	}
	start := (b.used + slack + 63) &^ 63
	b.used = start + size*foldSlotBytes
	old := f.table
	f.table = unsafe.Slice((*foldSlot)(unsafe.Pointer(&b.arena[start])), size)
	clear(f.table)
	for _, slot := range old {
		if slot.hash != 0 {
			*findSlot(f.table, slot.hash) = slot
		}
	}
	freeSlice(old)
	return true
}

// home is where the search for a hash starts. It leaves room for nearSlots.
func home(table []foldSlot, hash uint32) uint32 {
	return uint32(uint64(hash) * uint64(len(table)-nearSlots) >> 32)
}

// findSlot returns the slot of a hash, or the free one where it belongs.
func findSlot(table []foldSlot, hash uint32) *foldSlot {
	for i := int(home(table, hash)); ; i++ {
		if slot := &table[i&(len(table)-1)]; slot.hash == hash || slot.hash == 0 {
			return slot
		}
	}
}

// fold adds one batch, whose first span has the number first, and returns how many records fitted.
func (b *Buffer) fold(data []byte, spans []Span, first int, partOf func(int) int) int {
	f, l := &b.folder, &b.folder.lookup
	var rest []uint8
	if l.findHomes(data, spans, f.table)+len(spans)*recordOverhead <= b.free() {
		l.findCandidates(len(spans), f.table, b.arena)
		rest = l.countRepeats(b.arena, data, spans)
	} else { // No record may be counted that follows one that does not fit.
		rest = l.leave(0, len(spans), 0)
	}
	stored, n := b.entries, len(spans)
	for _, i := range rest {
		s, hash := spans[i], l.probes[i].hash
		slot := findSlot(f.table, hash)
		if slot.hash != 0 && countRepeat(b.arena[slot.at:], data, s) {
			continue
		}
		at := uint32(b.used)
		if !b.put(data, s, first+int(i), partOf, true) {
			n = int(i)
			break
		}
		if slot.hash == 0 {
			f.filled++
		}
		*slot = foldSlot{hash, at}
	}
	f.seen += n
	f.repeats += n - (b.entries - stored)
	return n
}
