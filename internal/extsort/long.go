package extsort

import (
	"bytes"
	"errors"
)

var errRecordTooLong = errors.New("a record of 2 GB or more cannot be sorted")

// CanHold reports whether a record of the given size fits a buffer, or a run in memory, within the budget.
// A Buffer takes one that does not, but SpillRecord spares the copy.
func (s *Store) CanHold(size int) bool {
	return size < max(s.bufferBytes, longRecordBytes) || int64(size) < s.forRuns.left.Load()/2
}

// SpillRecord makes a run on disk of one record, straight from where it lies, and returns its sample too.
func (s *Store) SpillRecord(data []byte, record Span, part int) (*Run, Sample, error) {
	key, body := data[record.Start:record.KeyEnd], data[record.Start:record.End]
	if len(body) > MaxRecord {
		return nil, Sample{}, errRecordTooLong
	}
	var header [longHeader]byte
	putLongHeader(header[:], uint32(len(key)), uint32(len(body)), 1)
	run, err := s.spill(func(w *frameWriter) error {
		if err := w.writeLongRecord(header[:], body); err != nil {
			return err
		}
		return w.blocks.finishSegment(part)
	})
	if err != nil {
		return nil, Sample{}, err
	}
	run.Records = 1
	return run, Sample{bytes.Clone(key[:min(len(key), maxSampleKey)]), 1}, nil
}
