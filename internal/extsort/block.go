package extsort

import "sort"

// A segment is a series of blocks, and a block is the unit in which a merge reads, checks and divides its work:
//
//	block = records, marks, uint32 number of marks
//	marks = uint32 offset of every 16th record, uint32 offset of the last
//
// The marks allow a binary search. In memory each block follows its uint32 length. On disk it lies in a frame.
const (
	blockBytes       = 32 << 10 // a block ends with the record that reaches this size
	markInterval     = 16
	blockLengthBytes = 4
	// longRecordBytes is the size from which a record is spilled as a block of its own, and not compressed.
	// So no copy of it is made on the way to the disk, and only one on the way back.
	longRecordBytes = 256 << 10
	// loneRecordEnd ends a block of one record: it is the first and the last, which makes two marks.
	loneRecordEnd = "\x00\x00\x00\x00" + "\x00\x00\x00\x00" + "\x02\x00\x00\x00"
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
	// addLong, if set, makes a block of one record of longRecordBytes or more.
	addLong func(header, body []byte) error
	// endSegment is called after the last block of a partition.
	endSegment func(part int)
}

func (w *blockWriter) add(record []byte) error {
	if len(record) >= longRecordBytes && w.addLong != nil {
		if err := w.flush(); err != nil {
			return err
		}
		return w.addLong(record[:longHeader], record[longHeader:])
	}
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
func recordsFrom(records, marks []byte, wanted func(key []byte) bool) []byte {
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
