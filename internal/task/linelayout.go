package task

import (
	"context"
	"errors"
	"io"
	"math/bits"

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

// lineLayout stores each record as the line that the reducer will read, so the merge has only to copy it.
// The sort's key is the start of that line. With sort options such as -k2,2n, it is a sort key that
// is put before the line, and that the merge leaves out.
//
// Only commands make and take such records. The exception is a job with no reducer command, whose
// sorted lines go straight into the output.
type lineLayout struct {
	format    lineFormat
	order     *keyfield.Spec
	keyFields protocol.Config
}

var errOnlyCommands = errors.New("a built-in class was given the lines that are meant for a command")

func (l *lineLayout) boundaries(samples []shuffle.Sample) []shuffle.Sample { return samples }

func (l *lineLayout) heavyKeys(groups []extsort.Group) []job.HeavyKey {
	var keys []job.HeavyKey
	for _, g := range groups {
		if l.order != nil {
			fields := 1
			if l.format.separator == l.keyFields.Separator {
				fields = l.keyFields.KeyFields
			}
			line := extsort.WholeValue(g.Key, g.Value)
			g.Bytes += g.Records * int64(len(line)-len(g.Value)-len(g.Key))
			g.Key, _ = lines.Cut(line, []byte(l.format.separator), fields)
		}
		keys = append(keys, job.HeavyKey{Key: string(g.Key), Records: g.Records, Bytes: g.Bytes})
	}
	return keys
}

type lineSink struct {
	*lineLayout
	attempt  *attempt
	to       shuffle.Sink
	partOf   func(i int) int // of printed[i]
	shortcut *keyfield.WholeFields
	watched  watchedOrder
	made     tally

	block   []byte
	printed []lines.Span
	spans   []extsort.Span
	line    []byte
}

func (l *lineLayout) newSink(a *attempt, to shuffle.Sink, partOf func(writable.Value) int) sortSink {
	s := &lineSink{lineLayout: l, attempt: a, to: to}
	if l.order != nil {
		s.shortcut, s.watched = l.order.WholeFields(), watchedOrder{spec: l.order, monitor: a.monitor}
	}
	if partOf != nil {
		s.partOf = func(i int) int { return partOf(writable.TextOf(s.block[s.printed[i].Start:s.printed[i].KeyEnd])) }
	}
	return s
}

func (s *lineSink) Write(_, _ writable.Value) error { return errOnlyCommands }
func (s *lineSink) finish() (tally, error)          { return s.made, nil }

func (s *lineSink) collect(stdout io.Reader, out protocol.Config) error {
	index := lines.NewIndexer([]byte(out.Separator), out.KeyFields)
	rewritten := lines.NewBuffer()
	defer rewritten.Release()
	return s.attempt.eachBlock(stdout, false, func(block lines.Block) error {
		if err := makeRoomToRewrite(rewritten, block); err != nil {
			return err
		}
		s.block = block.Text
		index.Reset(block)
		for printed, separated := index.Next(); len(printed) > 0; printed, separated = index.Next() {
			s.printed = printed
			s.count(out, separated)
			data, spans := block.Text, printed
			if asIs := separated && s.format.keeps(out); !asIs || s.order != nil {
				rewritten.B = s.rewrite(rewritten.B[:0], out, asIs)
				data, spans = rewritten.B, s.spans
			}
			if err := s.to.Add(data, spans, s.partOf); err != nil {
				return asOwnError(err)
			}
		}
		return nil
	})
}

// rewrite appends the printed lines as records and leaves their places in spans.
func (s *lineSink) rewrite(data []byte, out protocol.Config, linesAsIs bool) []byte {
	spans := s.spans[:0]
	for _, line := range s.printed {
		key, value := cutLine(s.block, line, out)
		start, keyEnd := len(data), len(data)+len(key)
		if s.order == nil {
			data = s.format.appendLine(data, key, value)
		} else {
			text := s.block[line.Start:line.End]
			if !linesAsIs {
				s.line = s.format.appendLine(s.line[:0], key, value)
				text = s.line
			}
			if sortKey, ok := s.shortcut.Append(data, key); ok {
				data = sortKey
			} else {
				data = s.watched.appendSortKey(data, key)
			}
			keyEnd = len(data)
			data = extsort.AppendValue(data, data[start:], text)
		}
		spans = append(spans, extsort.Span{Start: uint32(start), KeyEnd: uint32(keyEnd), End: uint32(len(data))})
	}
	s.spans = spans
	return data
}

// count adds the printed lines to the tally, for the counter "Map output bytes". Hadoop counts a key and a value
// each with its length before it. Up to 127 that takes one byte, so a batch of short lines is summed in one step.
func (s *lineSink) count(out protocol.Config, separated bool) {
	s.made.records += int64(len(s.printed))
	var lengths uint32
	for _, line := range s.printed {
		lengths |= line.End - line.Start
	}
	if separated && lengths < 128 {
		s.made.bytes += int64(s.printed[len(s.printed)-1].End-s.printed[0].Start) + int64(len(s.printed)*(1-len(out.Separator)))
		return
	}
	for _, line := range s.printed {
		key, value := cutLine(s.block, line, out)
		s.made.bytes += serializedText(len(key)) + serializedText(len(value))
	}
}

func serializedText(length int) int64 {
	if length < 128 {
		return int64(1 + length)
	}
	return int64(1 + (bits.Len(uint(length))+7)/8 + length)
}

type lineSource struct {
	from sorted
	form extsort.Form
}

func (l *lineLayout) newSource(from sorted) sortedSource {
	if l.order != nil {
		return &lineSource{from, extsort.Values}
	}
	return &lineSource{from, extsort.Joined}
}

func (s *lineSource) pour(ctx context.Context, write func(lines []byte) error) error {
	return s.from(ctx, s.form, write)
}

func (s *lineSource) feed(ctx context.Context, stdin *process.Stdin, _ protocol.Config) error {
	return s.from(ctx, s.form, func(lines []byte) error {
		_, err := stdin.Write(lines)
		return err
	})
}

func (s *lineSource) each(context.Context, builtin.Reducer) error { return errOnlyCommands }
func (s *lineSource) groups(merged extsort.MergeStats) int64      { return merged.Groups }
