package extsort

// minRoundedRun is the size from which a run in memory is rounded up to whole huge pages.
const minRoundedRun = 3 * hugePage

// keptCost returns what a run of the given size takes of the budget.
// One on the Go heap costs more than its size, because the collector lets garbage grow with the heap.
func keptCost(size int) int64 {
	if size < minMappedBytes {
		return int64(size) * 3 / 2
	}
	return int64(size)
}

// keep makes a run in memory of the buffer's sorted records. It returns nil if the budget has no room for it.
// The records are copied in order, so that the merge reads memory in streams.
func (b *Buffer) keep(parts []Sorted) (*Run, error) {
	s, size := b.store, b.keptSize(len(parts))
	if !s.forRuns.take(keptCost(size)) {
		return nil, nil
	}
	mostlyRepeats := b.records > 2*int64(b.entries) // so runs are made slowly: see mapMemory
	run, err := s.allocateRun(size, !mostlyRepeats)
	if err != nil {
		s.forRuns.give(keptCost(size))
		return nil, err
	}
	s.keptRuns.Add(1)

	var table tableWriter
	w := &blockWriter{buf: run.memory[:blockLengthBytes], start: blockLengthBytes, endSegment: table.endSegment}
	w.endBlock = func(block []byte) error {
		le.PutUint32(run.memory[w.start-blockLengthBytes:], uint32(len(block)))
		table.addBlock(len(block), blockLengthBytes+len(block))
		w.start = len(w.buf) + blockLengthBytes
		w.buf = w.buf[:w.start]
		return nil
	}
	err = writeParts(w, parts)
	tableBytes := table.finish(run)
	if checking && int(run.last.end())+len(tableBytes)+slack > size {
		panic("extsort: a run has outgrown the memory that was counted for it")
	}
	copy(run.memory[run.last.end():], tableBytes)
	return run, err
}

// keptSize returns a size that a run in memory of the buffer's records cannot exceed.
func (b *Buffer) keptSize(parts int) int {
	const perBlock = 16 // its length, its last mark, the number of marks, and a mark that rounding adds
	size := b.recordBytes + (b.recordBytes/blockBytes+parts)*perBlock + b.entries/markInterval*4
	size += parts*segmentEntryBytes + size/seekInterval*seekPointBytes + slack
	if size >= minRoundedRun {
		return wholeHugePages(size)
	}
	return size
}

func (s *Store) allocateRun(size int, madeQuickly bool) (*Run, error) {
	if size < minMappedBytes {
		return &Run{store: s, memory: make([]byte, size)}, nil
	}
	memory, err := mapMemory(size)
	if err != nil {
		return nil, err
	}
	if size >= minRoundedRun {
		s.pages.supply(memory)
	} else if madeQuickly {
		askForHugePages(memory)
	}
	run := &Run{store: s, memory: memory}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mapped[run] = struct{}{}
	return run, nil
}
