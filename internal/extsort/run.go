package extsort

import (
	"errors"
	"fmt"
	"io"
)

// A run is its segments, by rising partition, and then a table. It lies in memory or in a spill file.
// The table lies with the data so that a job with many runs and many reducers does not hold
// runs × reducers entries in memory. Numbers are little-endian, and offsets count from the run's start.
//
// With several segments, the table has an entry for each, by which a reducer finds its partition:
//
//	entry = uint32 partition, uint32 size of the largest block, uint64 offset, uint64 length,
//	        uint64 size of all blocks, uint32 CRC-32C of all that
//
// A run with one segment needs no such entry. Its table holds a uint64 offset of a block for every
// seekInterval bytes, by which a reducer that has a range of keys finds the start of that range.
const (
	segmentEntryBytes = 36
	seekPointBytes    = 8
	seekInterval      = 128 << 10
)

// Run is a sorted set of records, in memory or in a spill file.
type Run struct {
	Records   int64
	RawBytes  int64 // of its blocks
	DiskBytes int64 // zero if it is in memory

	store  *Store
	memory []byte    // all of the run, if it is in memory
	file   SpillFile // or else the file in which it starts at offset
	offset int64

	last       extent // of its last segment, which the table follows
	segments   int32
	seekPoints int32
}

// extent says where in a run a segment lies.
type extent struct {
	part, maxBlock uint32
	offset, length int64
	blockBytes     int64
}

func (e extent) end() int64 { return e.offset + e.length }

// Segment is the records of one partition in one run.
type Segment struct {
	run *Run
	extent
}

// Part returns the partition of the segment's records.
func (s Segment) Part() int { return int(s.part) }

// Bytes returns the size of the segment's blocks.
func (s Segment) Bytes() int64 { return s.blockBytes }

// LargestBlock returns a size that none of the segment's records exceeds.
func (s Segment) LargestBlock() int { return int(s.maxBlock) }

// Segment returns the run's records of one partition, and whether it has any.
func (r *Run) Segment(part int) (Segment, bool, error) {
	if r.segments == 0 || part >= int(r.last.part) {
		return Segment{r, r.last}, r.segments > 0 && part == int(r.last.part), nil
	}
	// The entry's number is the partition's, less the empty partitions before it. So the search takes
	// one read where no partition is empty.
	empty := int(r.last.part) + 1 - int(r.segments)
	var entry [segmentEntryBytes]byte
	for low, high := max(part-empty, 0), min(part, int(r.segments)-2); low <= high; {
		middle := (low + high) / 2
		if err := r.readAt(entry[:], r.last.end()+int64(middle)*segmentEntryBytes); err != nil {
			return Segment{}, false, err
		}
		switch s, err := r.parseEntry(entry[:]); {
		case err != nil || s.Part() == part:
			return s, err == nil, err
		case s.Part() < part:
			low = middle + 1
		default:
			high = middle - 1
		}
	}
	return Segment{}, false, nil
}

// Segments returns all the run's segments, by rising partition.
func (r *Run) Segments() ([]Segment, error) {
	if r.segments <= 1 {
		return []Segment{{r, r.last}}[:r.segments], nil
	}
	table := make([]byte, int(r.segments)*segmentEntryBytes)
	err := r.readAt(table, r.last.end())
	segments := make([]Segment, r.segments)
	for i := 0; i < len(segments) && err == nil; i++ {
		segments[i], err = r.parseEntry(table[i*segmentEntryBytes:])
	}
	return segments, err
}

func (r *Run) parseEntry(b []byte) (Segment, error) {
	if checksum(b[:32]) != le.Uint32(b[32:]) {
		return Segment{}, r.readError(fmt.Errorf("%w: a run's table has a wrong checksum", ErrDamaged))
	}
	return Segment{r, extent{le.Uint32(b), le.Uint32(b[4:]), int64(le.Uint64(b[8:])), int64(le.Uint64(b[16:])), int64(le.Uint64(b[24:]))}}, nil
}

// seekPoint returns the offset of a block. It has no checksum, since the header at that offset has one.
func (r *Run) seekPoint(i int) (int64, error) {
	var b [seekPointBytes]byte
	if err := r.readAt(b[:], r.last.end()+int64(i)*seekPointBytes); err != nil {
		return 0, err
	}
	offset := le.Uint64(b[:])
	if offset >= uint64(r.last.end()) {
		return 0, r.readError(fmt.Errorf("%w: a run's table points past its end", ErrDamaged))
	}
	return int64(offset), nil
}

func (r *Run) readAt(p []byte, offset int64) error {
	if r.file == nil {
		copy(p, r.memory[offset:][:len(p)])
		return nil
	}
	_, err := r.file.ReadAt(p, r.offset+offset)
	if err == io.EOF {
		err = fmt.Errorf("%w: it is cut short", ErrDamaged)
	}
	return r.readError(err)
}

// readError adds the name of the run's file to an error that is not nil.
func (r *Run) readError(err error) error {
	if err == nil || r.file == nil {
		return err
	}
	return &SpillError{fmt.Errorf("%s: %w", r.file.Name(), err)}
}

// Release gives back the memory or disk space of runs that no merge is reading.
func Release(runs []*Run) error {
	var err error
	for _, run := range runs {
		err = errors.Join(err, run.release())
	}
	return err
}

func (r *Run) release() error {
	s, memory := r.store, r.memory
	s.forRuns.give(keptCost(len(memory)))
	if r.file != nil {
		discardRange(r.file, r.offset, r.DiskBytes)
	}
	*r = Run{store: s}
	if len(memory) < minMappedBytes {
		return nil
	}
	s.mu.Lock()
	delete(s.mapped, r)
	s.mu.Unlock()
	return unmap(memory)
}

// tableWriter builds a run's table while its blocks are written.
type tableWriter struct {
	open, last extent
	segments   int32
	entries    []byte
	seekPoints []byte
	nextSeek   int64
	rawBytes   int64
}

// addBlock notes the next block, which takes up stored bytes in the run.
func (t *tableWriter) addBlock(size, stored int) {
	if at := t.open.end(); at >= t.nextSeek+seekInterval {
		t.seekPoints, t.nextSeek = le.AppendUint64(t.seekPoints, uint64(at)), at
	}
	t.open.length += int64(stored)
	t.open.blockBytes += int64(size)
	t.open.maxBlock = max(t.open.maxBlock, uint32(size))
	t.rawBytes += int64(size)
}

// endSegment makes a segment of the blocks since the last one, if there are any.
func (t *tableWriter) endSegment(part int) {
	if t.open.length == 0 {
		return
	}
	t.last, t.open = t.open, extent{offset: t.open.end()}
	t.last.part = uint32(part)
	t.segments++
	b := le.AppendUint32(le.AppendUint32(t.entries, t.last.part), t.last.maxBlock)
	for _, n := range [...]int64{t.last.offset, t.last.length, t.last.blockBytes} {
		b = le.AppendUint64(b, uint64(n))
	}
	t.entries = le.AppendUint32(b, checksum(b[len(t.entries):]))
}

// finish tells run of its segments, and returns the table that must follow them.
func (t *tableWriter) finish(run *Run) []byte {
	run.last, run.segments, run.RawBytes = t.last, t.segments, t.rawBytes
	if t.segments > 1 {
		return t.entries
	}
	run.seekPoints = int32(len(t.seekPoints) / seekPointBytes)
	return t.seekPoints
}
