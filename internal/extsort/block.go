package extsort

import "sort"

// A segment is a series of blocks:
//
//	block = records, uint32 offset of every 16th record, uint32 offset of the last, uint32 number of offsets
//
// In memory each block follows its uint32 length. On disk it lies in a frame.
const (
	blockBytes   = 32 << 10 // a block ends with the record that reaches this size
	markInterval = 16
)

// blockWriter cuts sorted records into blocks, which it appends to buf.
type blockWriter struct {
	buf     []byte
	start   int // of the open block in buf
	last    int // of its last record
	records int // in it
	marks   []uint32
	// endBlock is given each finished block, and may then move buf and start.
	endBlock func(block []byte) error
	// endSegment is called after the last block of a partition.
	endSegment func(part int)
}

func (w *blockWriter) add(record []byte) error {
	w.last = len(w.buf)
	if w.records%markInterval == 0 {
		w.marks = append(w.marks, uint32(w.last-w.start))
	}
	w.records++
	w.buf = append(w.buf, record...)
	if len(w.buf)-w.start >= blockBytes {
		return w.flush()
	}
	return nil
}

func (w *blockWriter) flush() error {
	if w.records == 0 {
		return nil
	}
	w.marks = append(w.marks, uint32(w.last-w.start))
	for _, mark := range w.marks {
		w.buf = le.AppendUint32(w.buf, mark)
	}
	w.buf = le.AppendUint32(w.buf, uint32(len(w.marks)))
	w.marks, w.records = w.marks[:0], 0
	return w.endBlock(w.buf[w.start:])
}

// addChunk adds the records of a Framed chunk.
func (w *blockWriter) addChunk(chunk []byte) error {
	for len(chunk) > 0 {
		header, _, size, _ := parseRecord(chunk)
		if err := w.add(chunk[:header+size]); err != nil {
			return err
		}
		chunk = chunk[header+size:]
	}
	return nil
}

func (w *blockWriter) finishSegment(part int) error {
	err := w.flush()
	if err == nil {
		w.endSegment(part)
	}
	return err
}

func writeParts(w *blockWriter, parts []Sorted) error {
	for _, part := range parts {
		for i := range part.entries {
			record := part.record(i)
			header, _, size, _ := parseRecord(record)
			if err := w.add(record[:header+size]); err != nil {
				return err
			}
		}
		if err := w.finishSegment(part.Part()); err != nil {
			return err
		}
	}
	return nil
}

// keep copies sorted records into a run in memory. It returns nil if the budget has no room for it.
func (s *Store) keep(parts []Sorted, recordBytes int, hugePages bool) (*Run, error) {
	const perBlock = 16 // its length, its last mark, the number of marks, and a mark that rounding adds
	size := recordBytes + (recordBytes/blockBytes+len(parts)+1)*perBlock + slack
	for _, part := range parts {
		size += len(part.entries) / markInterval * 4
	}
	mapped := size >= hugePage
	if size >= 4*hugePage {
		size = (size + hugePage - 1) &^ (hugePage - 1)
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
		s.mu.Lock()
		s.runs[run] = struct{}{}
		s.mu.Unlock()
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

// splitBlock separates a block's records from its marks.
func splitBlock(block []byte) (records, marks []byte) {
	end := len(block) - 4
	start := end - 4*int(le.Uint32(block[end:]))
	return block[:start], block[start:end]
}

func lastKey(block []byte) []byte {
	return keyAt(block[le.Uint32(block[len(block)-8:]):])
}

// recordsFrom returns a block's records from the first whose key is wanted.
// The keys after a wanted one must all be wanted.
func recordsFrom(block []byte, wanted func(key []byte) bool) []byte {
	records, marks := splitBlock(block)
	first := sort.Search(len(marks)/4, func(i int) bool { return wanted(keyAt(records[le.Uint32(marks[4*i:]):])) })
	if first > 0 {
		records = records[le.Uint32(marks[4*(first-1):]):]
	}
	for len(records) > 0 && !wanted(keyAt(records)) {
		header, _, size, _ := parseRecord(records)
		records = records[header+size:]
	}
	return records
}
