package task

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math/rand/v2"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
	"github.com/gostream/gostream/internal/task/process"
)

// pairLayout sorts records of any type. The sort's key is the record's sort key, and
//
//	value = byte key type<<4 | value type, uvarint n, the key's data, the value's data
//
// where n is the length of the key's data plus 1, or 0 if that data is the sort key itself and so is left out.
//
// With a seed (gostream.values.shuffle), each sort key gets an end mark and then a random number,
// which puts the values of one key in random order.
type pairLayout struct {
	order *keyfield.Spec
	seed  *int64
}

const (
	randomBytes    = 8
	pairBatchBytes = 16 << 10
)

func decodePair(sortKey, pair []byte) (key, value writable.Value) {
	key.Type, value.Type = writable.Type(pair[0]>>4), writable.Type(pair[0]&15)
	n, width := binary.Uvarint(pair[1:])
	key.Data, value.Data = sortKey, pair[1+width:]
	if n > 0 {
		cut := min(int(n-1), len(value.Data)) // a heavy key's sample is cut short
		key.Data, value.Data = value.Data[:cut], value.Data[cut:]
	}
	return key, value
}

// boundaries drops the random numbers, which would divide a key between two reducers.
func (l *pairLayout) boundaries(samples []shuffle.Sample) []shuffle.Sample {
	if l.seed != nil {
		for i, s := range samples {
			samples[i].Key = s.Key[:len(s.Key)-randomBytes]
		}
	}
	return samples
}

func (l *pairLayout) heavyKeys(groups []extsort.Group) []job.HeavyKey {
	if l.seed != nil {
		return nil // the merge saw each record as a group
	}
	var keys []job.HeavyKey
	for _, g := range groups {
		key, _ := decodePair(g.Key, g.Value)
		if _, err := writable.Parse(key.Type, key.AppendSerialized(nil)); err != nil {
			key.Type = writable.Bytes
		}
		keys = append(keys, job.HeavyKey{Key: string(key.AppendText(nil)), Records: g.Records, Bytes: g.Bytes})
	}
	return keys
}

type pairSink struct {
	*attempt
	to      shuffle.Sink
	sortKey func(dst []byte, key writable.Value) []byte
	partOf  func(i int) int
	random  *rand.PCG
	made    tally

	data  []byte
	spans []extsort.Span
}

func (l *pairLayout) newSink(a *attempt, to shuffle.Sink, partOf func(writable.Value) int) sortSink {
	s := &pairSink{attempt: a, to: to, sortKey: keyOrder(nil)}
	if l.order != nil {
		order, text := watchedOrder{spec: l.order, monitor: a.monitor}, []byte(nil)
		s.sortKey = func(dst []byte, key writable.Value) []byte { return order.appendSortKey(dst, key.TextIn(&text)) }
	}
	if partOf != nil {
		s.partOf = func(i int) int {
			span := s.spans[i]
			key, _ := decodePair(s.data[span.Start:span.KeyEnd], s.data[span.KeyEnd:span.End])
			return partOf(key)
		}
	}
	if l.seed != nil {
		s.random = rand.NewPCG(uint64(*l.seed), uint64(a.spec.ID.Task))
	}
	return s
}

func (s *pairSink) collect(stdout io.Reader, out protocol.Config) error {
	return s.collectRecords(s, stdout, out)
}

func (s *pairSink) Write(key, value writable.Value) error {
	if size := len(key.Data) + len(value.Data); size > usualRecordBytes {
		return s.writeLong(key, value, size)
	}
	return s.add(key, value)
}

// writeLong builds a long record in a buffer that is freed as soon as the sort has the record.
func (s *pairSink) writeLong(key, value writable.Value, size int) error {
	usual, long := s.data, lines.NewBuffer()
	defer long.Release()
	defer func() { s.data = usual[:0] }()
	if err := long.Grow(len(usual) + 3*size); err != nil {
		return asOwnError(err)
	}
	s.data = append(long.B, usual...)
	return s.add(key, value)
}

func (s *pairSink) add(key, value writable.Value) error {
	s.made.records++
	s.made.bytes += serializedSize(key) + serializedSize(value)
	start := len(s.data)
	data := s.sortKey(s.data, key)
	if s.random != nil {
		ended := append(bytes.ReplaceAll(data[start:], []byte{0}, []byte{0, 1}), 0, 0)
		data = binary.BigEndian.AppendUint64(append(data[:start], ended...), s.random.Uint64())
	}
	keyEnd := len(data)
	data = append(data, byte(key.Type)<<4|byte(value.Type))
	if bytes.Equal(data[start:keyEnd], key.Data) {
		data = append(data, 0)
	} else {
		data = append(binary.AppendUvarint(data, uint64(len(key.Data)+1)), key.Data...)
	}
	s.data = append(data, value.Data...)
	s.spans = append(s.spans, extsort.Span{Start: uint32(start), KeyEnd: uint32(keyEnd), End: uint32(len(s.data))})
	if len(s.data) < pairBatchBytes {
		return nil
	}
	_, err := s.finish()
	return err
}

func serializedSize(v writable.Value) int64 {
	switch {
	case v.Type == writable.Text:
		return serializedText(len(v.Data))
	case v.Type.HoldsBytes():
		return int64(4 + len(v.Data))
	}
	return int64(len(v.Data))
}

func (s *pairSink) finish() (tally, error) {
	err := s.to.Add(s.data, s.spans, s.partOf)
	s.data, s.spans = s.data[:0], s.spans[:0]
	return s.made, asOwnError(err)
}

type pairSource struct {
	*pairLayout
	from       sorted
	groupCount int64
}

func (l *pairLayout) newSource(from sorted) sortedSource {
	return &pairSource{pairLayout: l, from: from}
}

func (s *pairSource) groups(extsort.MergeStats) int64 { return s.groupCount }

func (s *pairSource) feed(ctx context.Context, stdin *process.Stdin, in protocol.Config) error {
	return feedRecords(ctx, s, stdin, in)
}

func (s *pairSource) each(ctx context.Context, to builtin.Reducer) error {
	groupKey := keyOrder(nil)
	var group, scratch []byte
	visit := func(sortKey, pair []byte) error {
		key, value := decodePair(sortKey, pair)
		if s.order != nil { // as on Hadoop, keys that only sort alike are not one group
			scratch = groupKey(scratch[:0], key)
			sortKey = scratch
		} else if s.seed != nil {
			sortKey = sortKey[:len(sortKey)-randomBytes]
		}
		if s.groupCount == 0 || !bytes.Equal(sortKey, group) {
			if s.groupCount > 0 {
				if err := to.EndGroup(); err != nil {
					return err
				}
			}
			s.groupCount++
			group = append(group[:0], sortKey...)
		}
		return to.Write(key, value)
	}
	err := s.from(ctx, extsort.Framed, func(chunk []byte) error { return extsort.EachRecord(chunk, visit) })
	if err != nil || s.groupCount == 0 {
		return err
	}
	return to.EndGroup()
}
