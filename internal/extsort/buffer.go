package extsort

import (
	"errors"
	"slices"
	"unsafe"
)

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
// Its arena holds records and fold tables from the front, and entries from the back.
// The sort's scratch space lies before the entries, or in the last fold table.
type Buffer struct {
	store       *Store
	arena       []byte
	slots       []entry // the arena again, as entries
	used        int     // bytes at the front
	entries     int     // entries at the back
	recordBytes int     // of the records and their headers
	records     int64   // with those that were folded
	maxPart     uint32
	shared      []byte // the prefix that all keys share, as part of the first key
	stale       int    // the first entries were made when shared was longer
	folder      folder
	sorter      sorter
}

// NewBuffer returns an empty buffer. With fold, repeats of a record are counted instead of stored
// where that pays; equal records must then always go to the same partition.
func (s *Store) NewBuffer(fold bool) *Buffer {
	b := &Buffer{store: s}
	s.mu.Lock()
	if n := len(s.idle); n > 0 {
		b, s.idle = s.idle[n-1], s.idle[:n-1]
	}
	s.mu.Unlock()
	b.folder.allowed = fold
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
	for taken < len(spans) && b.records < maxCount-foldBatch {
		batch := spans[taken:min(taken+foldBatch, len(spans))]
		var n int
		if b.readyToFold() {
			n = b.fold(data, batch, taken, partOf)
		} else {
			for n < len(batch) && b.put(data, batch[n], taken+n, partOf, false) {
				n++
			}
			b.folder.pause -= n
		}
		taken += n
		b.records += int64(n)
		if n < len(batch) {
			break
		}
	}
	return taken, nil
}

// Ripe reports whether a buffer that is not full had best be flushed all the same.
func (b *Buffer) Ripe() bool {
	return b.recordBytes >= shortRunBytes && b.records == int64(b.entries) && !b.holdsLongRecords() && b.store.wantsShortRun()
}

func (b *Buffer) makeRoomFor(size int) error {
	if size > MaxRecord {
		return errors.New("a record of 2 GB or more cannot be sorted")
	}
	need := max(b.store.bufferBytes, size+recordOverhead+arenaReserve+63) &^ 63
	if len(b.arena) >= need {
		return nil
	}
	if err := b.freeArena(); err != nil {
		return err
	}
	arena, err := mapMemory(need, need/4*3) // The entries at the back are gone through in order.
	if err != nil {
		return err
	}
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

// put stores one record if it fits. A record that may be folded into gets a header with a count.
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
	b.used, b.entries, b.recordBytes, b.records, b.maxPart, b.shared, b.stale = 0, 0, 0, 0, 0, nil, 0
	b.folder.dropTable()
	if len(b.arena) > b.store.bufferBytes {
		return b.freeArena()
	}
	return nil
}

// Sorted is a buffer's records in order. It is valid until Flush or Drain returns.
type Sorted struct {
	arena   []byte
	entries []entry
}

// sort orders the entries and returns them by partition. The buffer must be reset afterwards.
func (b *Buffer) sort() []Sorted {
	entries := b.slots[len(b.slots)-b.entries:]
	scratch := b.scratch()
	slices.Reverse(entries)
	depth := len(b.shared)
	loadPrefixes(b.arena, entries[:b.stale], depth)
	var parts []Sorted
	for _, part := range b.sorter.byPartition(entries, scratch, b.maxPart) {
		b.sorter.byKey(b.arena, part, scratch, depth)
		parts = append(parts, Sorted{b.arena, part})
	}
	b.folder.dropTable()
	return parts
}

// scratch returns room for a copy of the entries. The fold table's is best, since it has its pages already.
func (b *Buffer) scratch() []entry {
	if table := b.folder.table; len(table)*foldSlotBytes >= b.entries*entryBytes {
		return unsafe.Slice((*entry)(unsafe.Pointer(unsafe.SliceData(table))), b.entries)
	}
	b.folder.dropTable()
	return b.slots[len(b.slots)-2*b.entries:][:b.entries]
}

// Part returns the partition of the records.
func (s Sorted) Part() int { return int(s.entries[0].part) }

// lookAhead is how many records early a record's memory is asked for.
const lookAhead = 12

// record returns the arena from the i-th record on.
func (s Sorted) record(i int) []byte {
	if i+lookAhead < len(s.entries) {
		prefetch(&s.arena[s.entries[i+lookAhead].at])
	}
	return s.arena[s.entries[i].at:]
}

// Emit hands the records to emit in chunks, each valid for the call, and returns their number.
func (s Sorted) Emit(form Form, emit func(chunk []byte) error) (int64, error) {
	var records int64
	c := chunker{form: form, chunk: newChunk()}
	defer func() { recycle(&chunkPool, c.chunk) }()
	c.send = func() error { return emit(c.chunk.B) }
	for i := range s.entries {
		record := s.record(i)
		header, keyLen, size, count := parseRecord(record)
		if err := c.add(record, header, keyLen, size, count); err != nil {
			return records, err
		}
		records += int64(count)
	}
	return records, c.flush()
}

// Drain sorts the records, shows each partition that has any to visit, and empties the buffer.
func (b *Buffer) Drain(visit func(Sorted) error) error {
	if b.Empty() {
		return nil
	}
	for _, part := range b.sort() {
		if err := visit(part); err != nil {
			return errors.Join(err, b.reset())
		}
	}
	return b.reset()
}

// Sample is a key that stands for a number of records at and before it.
type Sample struct {
	Key     []byte
	Records int64
}

// maxSampleKey cuts a sample's key. A prefix of a key divides the order as well as the key.
const maxSampleKey = 1 << 10

// Flush sorts the records into a run and empties the buffer, which must not be empty.
// It also returns about the given number of samples, evenly spaced.
func (b *Buffer) Flush(samples int) (*Run, []Sample, error) {
	parts := b.sort()
	var picked []Sample
	if samples > 0 {
		picked = pickSamples(parts, max(b.records/int64(samples), 1))
	}
	run, err := b.keep(parts)
	if run == nil && err == nil {
		run, err = b.store.spill(func(w *frameWriter) error { return writeParts(&w.blocks, parts) })
	}
	if err != nil {
		return nil, nil, errors.Join(err, b.reset())
	}
	run.Records = b.records
	return run, picked, b.reset()
}

func pickSamples(parts []Sorted, step int64) []Sample {
	var samples []Sample
	for _, part := range parts {
		var records int64
		for i := range part.entries {
			record := part.record(i)
			_, _, _, count := parseRecord(record)
			if records += int64(count); records >= step || i == len(part.entries)-1 {
				key := keyAt(record)
				samples = append(samples, Sample{slices.Clone(key[:min(len(key), maxSampleKey)]), records})
				records = 0
			}
		}
	}
	return samples
}
