package extsort

import "unsafe"

// Span locates a record: the key is data[Start:KeyEnd] and the value data[KeyEnd:End].
type Span = struct{ Start, KeyEnd, End uint32 }

// entry is what gets sorted in place of a record.
type entry struct {
	prefix uint64 // see prefixOf
	at     uint32 // the record's place in the arena
	part   uint32
}

const (
	entryBytes = int(unsafe.Sizeof(entry{}))
	// recordOverhead is the most that a record takes beyond its size: header, entry and the sort's copy of it.
	recordOverhead = longHeader + 2*entryBytes
	// arenaReserve covers the slack after the records and the alignment of what follows them.
	arenaReserve = 128
)

// Buffer gathers records and sorts them. One goroutine uses it at a time.
//
// All of it lies in one arena outside the Go heap, so a record costs no allocation and the collector has
// nothing to scan. Records fill the arena from the front and their entries from the back, so it is full at
// the same point whether records are long or short. After "pear", "fig" and "plum":
//
//	| pear | fig | plum | ...free... | scratch | entry of plum | of fig | of pear |
//	0                   used
//
// Only the entries are sorted (radix.go), for which the scratch space holds a copy of them. The records
// are then copied out in that order, into a run, and the arena is used again. The repeat table
// (repeats.go) lies among the records, and moves to a new place there each time that it grows.
type Buffer struct {
	store       *Store
	arena       []byte
	slots       []entry // the arena again, as entries
	used        int     // bytes at the front
	entries     int     // entries at the back
	recordBytes int     // of the records and their headers
	records     int64   // with the repeats that were counted
	maxPart     uint32
	shared      []byte // the prefix that all keys share, as part of the first key
	stale       int    // the first entries were made when shared was longer
	repeats     repeatTable
	sorter      sorter
}

// NewBuffer returns an empty buffer. With countRepeats, repeats of a record are counted instead of stored
// where that pays; equal records must then always go to the same partition.
func (s *Store) NewBuffer(countRepeats bool) *Buffer {
	var b *Buffer
	s.mu.Lock()
	if n := len(s.idle); n > 0 {
		b, s.idle = s.idle[n-1], s.idle[:n-1]
	} else {
		b = &Buffer{store: s}
	}
	s.mu.Unlock()
	b.repeats.allowed = countRepeats
	return b
}

// Close drops the buffer's records and keeps its memory for the next buffer.
func (b *Buffer) Close() error {
	err := b.reset()
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	b.store.idle = append(b.store.idle, b)
	return err
}

// Empty reports whether the buffer has no records.
func (b *Buffer) Empty() bool { return b.entries == 0 }

// Add copies records from data and returns how many. It takes fewer than all when it is full,
// but an empty buffer takes at least one, of any size up to MaxRecord.
// partOf gives the partition of spans[i]; nil means partition 0.
func (b *Buffer) Add(data []byte, spans []Span, partOf func(i int) int) (int, error) {
	if len(spans) == 0 {
		return 0, nil
	}
	if b.Empty() {
		if err := b.makeRoomFor(int(spans[0].End - spans[0].Start)); err != nil {
			return 0, err
		}
	}
	taken := 0
	for taken < len(spans) && b.records < maxCount-lookupBatch {
		batch := spans[taken:min(taken+lookupBatch, len(spans))]
		var n int
		if b.readyToCount() {
			n = b.addCounting(data, batch, taken, partOf)
		} else {
			for n < len(batch) && b.put(data, batch[n], taken+n, partOf, false) {
				n++
			}
			b.repeats.pause -= n
		}
		taken += n
		b.records += int64(n)
		if n < len(batch) {
			break
		}
	}
	return taken, nil
}

// ShouldFlush reports whether a buffer that is not full had best be flushed all the same.
// One that counts many repeats is better left to grow.
func (b *Buffer) ShouldFlush() bool {
	return b.recordBytes >= shortRunBytes && b.records < int64(b.entries)*9/8 && b.store.wantsShortRun()
}

// IsOversize reports whether the buffer has grown past its share of the budget, to take one long record.
func (b *Buffer) IsOversize() bool { return len(b.arena) > b.store.bufferBytes }

func (b *Buffer) makeRoomFor(size int) error {
	if size > MaxRecord {
		return errRecordTooLong
	}
	need := max(b.store.bufferBytes, size+recordOverhead+arenaReserve+63) &^ 63
	if len(b.arena) >= need {
		return nil
	}
	if err := b.freeArena(); err != nil {
		return err
	}
	arena, err := mapMemory(need)
	if err != nil {
		return err
	}
	// The entries at the back are gone through in order, and a tiny job is spared the clearing of a huge page.
	askForHugePages(arena[min(hugePage/2, need/4*3) : need/4*3])
	b.arena, b.slots = arena, unsafe.Slice((*entry)(unsafe.Pointer(&arena[0])), need/entryBytes)
	return nil
}

func (b *Buffer) freeArena() error {
	arena := b.arena
	b.arena, b.slots = nil, nil
	return unmap(arena)
}

func (b *Buffer) free() int {
	return len(b.arena) - arenaReserve - b.used - 2*entryBytes*b.entries
}

// put stores one record if it fits. A record that enters the repeat table gets a header with a count.
func (b *Buffer) put(data []byte, s Span, i int, partOf func(int) int, counted bool) bool {
	keyLen, size := s.KeyEnd-s.Start, s.End-s.Start
	if b.free() < int(size)+recordOverhead {
		return false
	}
	at, header := b.used, shortHeader
	if counted || size > maxShortSize {
		header = longHeader
		putLongHeader(b.arena[at:], keyLen, size, 1)
	} else {
		le.PutUint32(b.arena[at:], size<<16|keyLen<<1)
	}
	body := b.arena[at+header:]
	copy(body, data[s.Start:s.End])
	b.used += header + int(size)
	b.recordBytes += header + int(size)

	// Reading the key from data spares a wait for the stores of the copy.
	key := data[s.Start:s.KeyEnd]
	if cap(key)-len(key) < slack {
		key = body[:keyLen]
	}
	if b.entries == 0 {
		b.shared = body[:keyLen]
	} else if n := commonPrefix(b.shared, key, 0); n < len(b.shared) {
		b.shared, b.stale = b.shared[:n], b.entries
	}
	e := entry{prefix: prefixOf(key, len(b.shared)), at: uint32(at)}
	if partOf != nil {
		e.part = uint32(partOf(i))
		b.maxPart = max(b.maxPart, e.part)
	}
	b.entries++
	b.slots[len(b.slots)-b.entries] = e
	return true
}

func (b *Buffer) reset() error {
	if checking {
		poison(b.arena[:b.used])
	}
	b.used, b.entries, b.recordBytes, b.records, b.maxPart, b.shared, b.stale = 0, 0, 0, 0, 0, nil, 0
	b.repeats.drop()
	if b.IsOversize() {
		return b.freeArena()
	}
	return nil
}
