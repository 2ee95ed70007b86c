package extsort

import (
	"sync/atomic"
	"unsafe"
)

// placedRun is the arena of a run whose records stay where they were gathered. Its segments only list them.
type placedRun struct {
	arena   []byte
	unfreed []atomic.Int32 // for each huge page, how many records with a part in it are still needed
}

// holdsLongRecords reports whether the records would fill a block each, on average.
func (b *Buffer) holdsLongRecords() bool { return b.recordBytes/blockBytes >= b.entries }

// keepInPlace is keep without a copy. The buffer loses its arena.
func (b *Buffer) keepInPlace(parts []Sorted) (*Run, error) {
	size := min(wholeHugePages(b.used+slack), len(b.arena))
	if !b.store.reserve(int64(size)) {
		return nil, nil
	}
	run := &Run{store: b.store, reserved: int64(size), mapped: b.arena[:size], RawBytes: int64(b.recordBytes)}
	b.store.own(run)
	placed := &placedRun{run.mapped, make([]atomic.Int32, wholeHugePages(size)/hugePage)}
	for _, part := range parts {
		segment := Segment{Part: part.Part(), placed: placed, listed: make([][]byte, len(part.entries))}
		for i := range part.entries {
			record := part.record(i)
			header, _, size, _ := parseRecord(record)
			segment.listed[i] = record[:header+size]
			segment.blockBytes += int64(header + size)
			placed.count(segment.listed[i], 1)
		}
		run.Segments = append(run.Segments, segment)
	}
	b.arena = b.arena[size:]
	return run, b.freeArena()
}

// count adds change to the count of each page that a record lies in, and frees those that no record needs.
func (p *placedRun) count(record []byte, change int32) {
	start := int(uintptr(unsafe.Pointer(&record[0])) - uintptr(unsafe.Pointer(&p.arena[0])))
	for page := start / hugePage; page*hugePage < start+len(record); page++ {
		if p.unfreed[page].Add(change) == 0 {
			freeHugePages(p.arena[page*hugePage : min((page+1)*hugePage, len(p.arena))])
		}
	}
}

// freeListed drops the segment's records but for the last left bytes of them.
func (s *Segment) freeListed(left int64) {
	for ; s.blockBytes > left; s.listed = s.listed[1:] {
		s.placed.count(s.listed[0], -1)
		s.blockBytes -= int64(len(s.listed[0]))
	}
}
