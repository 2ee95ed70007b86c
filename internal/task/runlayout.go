package task

import (
	"bytes"
	"io"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
)

// runLayout sorts the lines of `gostream run` and changes none. Where the key is the start of the line,
// or all of it, the line is sorted as it is. Otherwise a sort key precedes it.
type runLayout struct{ order *keyfield.LineOrder }

func (l runLayout) needsSortKey() bool { return len(l.order.Keys) > 0 && l.order.LeadingFields() == 0 }

func (l runLayout) newSource(from sorted) sortedSource {
	if l.needsSortKey() {
		return &lineSource{from, extsort.Values}
	}
	return &lineSource{from, extsort.Joined}
}

// boundaries keeps the lines that agree in the first key with one reducer.
func (l runLayout) boundaries(samples []shuffle.Sample) []shuffle.Sample {
	for i := range samples {
		samples[i].Key = l.order.GroupStart(samples[i].Key)
	}
	return samples
}

func (l runLayout) heavyKeys(groups []extsort.Group) []job.HeavyKey {
	var keys []job.HeavyKey
	for _, g := range groups {
		if l.needsSortKey() { // which means nothing to the user, so the group's first line stands for it
			line := extsort.WholeValue(g.Key, g.Value)
			g.Bytes += g.Records * int64(len(line)-len(g.Value)-len(g.Key))
			g.Key = bytes.TrimSuffix(line, []byte{'\n'})
		}
		keys = append(keys, job.HeavyKey{Key: string(g.Key), Records: g.Records, Bytes: g.Bytes})
	}
	return keys
}

// runSink adds the lines of a mapper or combiner to the sort.
type runSink struct {
	runLayout
	attempt *attempt
	to      shuffle.Sink
	made    tally
	// awaitedField is the latest field in which a key starts, until a line has had it; then 0.
	awaitedField int

	keys  *keyfield.LineKeyMaker
	spans []extsort.Span
}

// newSink takes no partOf, since the reducers divide the keys by ranges.
func (l runLayout) newSink(a *attempt, to shuffle.Sink, _ func(writable.Value) int) sortSink {
	s := &runSink{runLayout: l, attempt: a, to: to, keys: l.order.NewKeyMaker()}
	if len(l.order.Keys) > 0 {
		s.awaitedField = l.order.LastStarting().Begin.Field
	}
	return s
}

func (s *runSink) Write(_, _ writable.Value) error { return errOnlyCommands }
func (s *runSink) finish() (tally, error)          { return s.made, nil }

func (s *runSink) collect(stdout io.Reader, _ protocol.Config) error {
	// With LF for a separator, the key that the index finds is the whole line.
	index := lines.NewIndexer([]byte{'\n'}, 1)
	if fields := s.order.LeadingFields(); fields > 0 {
		index = lines.NewIndexer([]byte{s.order.Separator}, fields)
	}
	rewritten := lines.NewBuffer()
	defer rewritten.Release()
	return s.attempt.eachBlock(stdout, false, func(block lines.Block) error {
		s.made.bytes += int64(len(block.Text))
		if err := makeRoomToRewrite(rewritten, block); err != nil {
			return err
		}
		index.Reset(block)
		for spans, _ := index.Next(); len(spans) > 0; spans, _ = index.Next() {
			s.made.records += int64(len(spans))
			s.lookForField(block.Text, spans)
			data := block.Text
			if s.needsSortKey() {
				rewritten.B = s.withSortKeys(rewritten.B[:0], data, spans)
				data, spans = rewritten.B, s.spans
			}
			if err := s.to.Add(data, spans, nil); err != nil {
				return asOwnError(err)
			}
		}
		return nil
	})
}

// withSortKeys appends each line behind its sort key, and leaves their places in s.spans.
func (s *runSink) withSortKeys(data, block []byte, printed []lines.Span) []byte {
	spans := s.spans[:0]
	for _, line := range printed {
		start := len(data)
		data = s.keys.Append(data, block[line.Start:line.End-1])
		keyEnd := len(data)
		data = extsort.AppendValue(data, data[start:], block[line.Start:line.End])
		spans = append(spans, extsort.Span{Start: uint32(start), KeyEnd: uint32(keyEnd), End: uint32(len(data))})
	}
	s.spans = spans
	return data
}

// lookForField counts the sink once it meets a line that has every key's field. A job in which none does has a wrong -k or -t.
func (s *runSink) lookForField(block []byte, printed []lines.Span) {
	for i := 0; s.awaitedField > 0 && i < len(printed); i++ {
		if bytes.Count(block[printed[i].Start:printed[i].End], []byte{s.order.Separator}) >= s.awaitedField-1 {
			s.awaitedField = 0
			s.attempt.count(job.ShuffleGroup, job.OutputsWithKeyFields, 1)
		}
	}
}
