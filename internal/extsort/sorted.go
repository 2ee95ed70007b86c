package extsort

import (
	"errors"
	"slices"
	"unsafe"
)

// Sorted is a buffer's records in order. It is valid until Flush or Drain returns.
type Sorted struct {
	arena   []byte
	entries []entry
}

// sort orders the entries and returns them by partition. The buffer must be reset afterwards.
func (b *Buffer) sort() []Sorted {
	if checking {
		b.checkLayout()
	}
	entries := b.slots[len(b.slots)-b.entries:]
	scratch := b.scratch()
	slices.Reverse(entries)
	depth := len(b.shared)
	loadPrefixes(b.arena, entries[:b.stale], depth)
	var parts []Sorted
	for _, part := range b.sorter.byPartition(entries, scratch, b.maxPart) {
		b.sorter.byKey(b.arena, part, scratch, depth)
		parts = append(parts, Sorted{b.arena, part})
		if checking {
			parts[len(parts)-1].checkOrder()
		}
	}
	b.repeats.drop()
	return parts
}

// scratch returns room for a copy of the entries. The repeat table's is best, since it has its pages already.
func (b *Buffer) scratch() []entry {
	if table := b.repeats.slots; len(table)*repeatSlotBytes >= b.entries*entryBytes {
		return unsafe.Slice((*entry)(unsafe.Pointer(unsafe.SliceData(table))), b.entries)
	}
	b.repeats.drop()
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
	c := chunker{form: form, chunk: newChunk(), sendInPlace: emit}
	defer recycle(c.chunk)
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

// Drain sorts the records, shows visit those of each partition that has any, and empties the buffer.
// The partitions may be read by several goroutines at once.
func (b *Buffer) Drain(visit func(parts []Sorted) error) error {
	if b.Empty() {
		return nil
	}
	err := visit(b.sort())
	return errors.Join(err, b.reset())
}

// Flush sorts the records into a run and empties the buffer, which must not be empty.
// It also returns about the given number of samples, evenly spaced.
func (b *Buffer) Flush(samples int) (*Run, []Sample, error) {
	parts := b.sort()
	var picked []Sample
	if samples > 0 {
		picked = b.pickSamples(parts, samples)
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
