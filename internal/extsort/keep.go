package extsort

// minRoundedRun is the size from which a run in memory is rounded up to whole huge pages.
const minRoundedRun = 4 * hugePage

// keep makes a run in memory of the buffer's sorted records. It returns nil if the budget has no room for it.
//
// Short records are copied in order, so that the merge reads memory in streams. Long ones are streams already.
func (b *Buffer) keep(parts []Sorted) (*Run, error) {
	if b.holdsLongRecords() && b.recordBytes >= minRoundedRun {
		return b.keepInPlace(parts)
	}
	mostlyFolded := b.records > 2*int64(b.entries)
	return b.store.keepCopy(parts, b.recordBytes, !mostlyFolded)
}

func (s *Store) keepCopy(parts []Sorted, recordBytes int, hugePages bool) (*Run, error) {
	const perBlock = 16 // its length, its last mark, the number of marks, and a mark that rounding adds
	size := recordBytes + (recordBytes/blockBytes+len(parts)+1)*perBlock + slack
	for _, part := range parts {
		size += len(part.entries) / markInterval * 4
	}
	mapped := size >= hugePage
	if size >= minRoundedRun {
		size = wholeHugePages(size)
	}
	if !s.reserve(int64(size)) {
		return nil, nil
	}
	s.kept.Add(1)
	run := &Run{store: s, reserved: int64(size)}
	var memory []byte
	if mapped {
		huge := 0
		if hugePages {
			huge = size
		}
		var err error
		if memory, err = mapMemory(size, huge); err != nil {
			s.keepable.Add(run.reserved)
			return nil, err
		}
		run.mapped = memory
		s.own(run)
	} else {
		memory = make([]byte, size)
	}

	w := &blockWriter{buf: memory[:4], start: 4}
	w.endBlock = func(block []byte) error {
		le.PutUint32(memory[w.start-4:], uint32(len(block)))
		w.start = len(w.buf) + 4
		w.buf = w.buf[:w.start]
		return nil
	}
	w.endSegment = func(part int) {
		run.Segments = append(run.Segments, Segment{Part: part, memory: memory[run.RawBytes : w.start-4], mapped: mapped})
		run.RawBytes = int64(w.start - 4)
	}
	return run, writeParts(w, parts)
}
