package extsort

import (
	"bytes"
	"cmp"
	"slices"
)

const (
	heaviestKept   = 10
	maxGroupSample = 256
)

// Group is the records of one key.
type Group struct {
	Key, Value     []byte // the start of its first record's
	Records, Bytes int64
}

// MergeStats describe what a merge gave out.
type MergeStats struct {
	Records, Bytes, Groups int64
	Heaviest               []Group // by falling Bytes
}

// groupTally counts the groups of one batch. Its first records may belong to the last group of
// the batch before, and its last group may go on in the next.
type groupTally struct {
	stats          MergeStats // Heaviest leaves out continued and last
	continued      Group
	last           Group
	record         []byte // the first of the open group; nil while that is the continued one
	records, bytes int64  // of the open group
	threshold      int64  // what a group must exceed to be among the heaviest
}

func (t *groupTally) add(size, count uint32) {
	t.records += int64(count)
	t.bytes += int64(size) * int64(count)
}

func (t *groupTally) begin(record []byte) {
	if t.record == nil {
		t.continued = t.open()
	} else if t.bytes > t.threshold {
		t.threshold = t.stats.rank(t.open())
	}
	t.stats.Records += t.records
	t.stats.Bytes += t.bytes
	t.stats.Groups++
	t.record, t.records, t.bytes = record, 0, 0
}

func (t *groupTally) finish() {
	if t.record == nil {
		t.continued = t.open()
	} else {
		t.last = t.open()
	}
	t.stats.Records += t.records
	t.stats.Bytes += t.bytes
	t.record = nil
}

func (t *groupTally) open() Group {
	g := Group{Records: t.records, Bytes: t.bytes}
	if t.record != nil {
		key, value, _, _ := nextRecord(t.record)
		g.Key = bytes.Clone(key[:min(len(key), maxGroupSample)])
		g.Value = bytes.Clone(value[:min(len(value), maxGroupSample)])
	}
	return g
}

// rank enters a whole group among the heaviest and returns what the next must exceed.
func (s *MergeStats) rank(g Group) int64 {
	if g.Records > 0 {
		at, _ := slices.BinarySearchFunc(s.Heaviest, g.Bytes-1, func(h Group, bytes int64) int { return cmp.Compare(bytes, h.Bytes) })
		s.Heaviest = slices.Insert(s.Heaviest, at, g)
	}
	if len(s.Heaviest) < heaviestKept {
		return 0
	}
	s.Heaviest = s.Heaviest[:heaviestKept]
	return s.Heaviest[heaviestKept-1].Bytes
}

// join adds the tally of the next batch. open is the last group so far; join returns the new one.
func (s *MergeStats) join(open Group, t *groupTally) Group {
	s.Records += t.stats.Records
	s.Bytes += t.stats.Bytes
	s.Groups += t.stats.Groups
	open.Records += t.continued.Records
	open.Bytes += t.continued.Bytes
	if t.stats.Groups == 0 {
		return open
	}
	s.rank(open)
	for _, g := range t.stats.Heaviest {
		s.rank(g)
	}
	return t.last
}
