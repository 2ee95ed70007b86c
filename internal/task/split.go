package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task/process"
)

// splitSource is the source of a map's records. It is also the input.Observer that hears how reading goes.
type splitSource struct {
	*attempt
	records, skipped int64
	// lent lists the pieces whose pages went into the pipe by reference. The mapper would see a change
	// to such a file even after feed has finished, so they are checked again when it has ended.
	lent []input.Piece
}

// mapTo runs the mapper on the split.
func (s *splitSource) mapTo(ctx context.Context, to sink) error {
	if s.withoutBad != nil {
		return s.mapWithoutBadTo(ctx, to)
	}
	if s.reused != nil {
		return s.replayMapper(ctx, to)
	}
	to = s.recording.tee(mapperStep, 0, to)
	if s.job.Run != nil {
		return s.mapBytesTo(ctx, to)
	}
	if err := s.runStep(ctx, mapperStep, &s.job.Mapper, s, to); err != nil {
		return err
	}
	for _, piece := range s.lent {
		if err := input.CheckUnchanged(ctx, s.options.FS, piece); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitSource) Read(fileBytes int64)    { s.monitor.advance(fileBytes) }
func (s *splitSource) SkippedLine()            { s.skipped++ }
func (s *splitSource) WillHold(size int) error { return s.needRecord(size) }
func (s *splitSource) Warn(message string)     { s.monitor.warn(message) }

func (s *splitSource) report() {
	s.countFramework(job.MapInputRecords, s.records)
	s.count(job.FileInputGroup, job.BytesRead, s.spec.Split.Length())
	if s.skipped > 0 {
		s.countFramework(job.SkippedLongLines, s.skipped)
		s.Warn(fmt.Sprintf("skipped %d lines of %s that reach mapreduce.input.linerecordreader.line.maxlength", s.skipped, s.spec.Split.Pieces[0].Path))
	}
}

func (s *splitSource) each(ctx context.Context, to builtin.Reducer) error {
	reader, err := input.Open(ctx, s.options.FS, s.job.Input, s.spec.Split, s)
	if err != nil {
		return err
	}
	s.records, err = copyRecords(ctx, to, reader, &recordMeter{need: s.needRecord})
	return cmp.Or(err, reader.Close())
}

func (s *splitSource) feed(ctx context.Context, stdin *process.Stdin, in protocol.Config) error {
	if in.Kind != protocol.Text || !in.IgnoreKey || !s.job.Input.PlainLines() {
		return feedRecords(ctx, s, stdin, in)
	}
	for _, piece := range s.spec.Split.Pieces {
		text, err := input.OpenText(ctx, s.options.FS, s.job.Input, piece, s)
		if err != nil {
			return err
		}
		if err := cmp.Or(s.feedLines(ctx, stdin, text, piece), text.Close()); err != nil {
			return err
		}
	}
	return nil
}

// minLentBytes is the size of a piece below which copying it into the pipe is cheaper than lending its pages.
const minLentBytes = 16 << 10

// feedLines passes text on in blocks, with no work for each line but to count it.
func (s *splitSource) feedLines(ctx context.Context, stdin *process.Stdin, text *input.TextReader, piece input.Piece) error {
	var source io.Reader = text
	file, offset, length, local := text.LocalRange()
	if local = local && length >= minLentBytes; local {
		source, s.lent = io.NewSectionReader(file, offset, length), append(s.lent, piece)
	}
	reader := lines.NewReader(source, s.job.MaxRecord)
	defer reader.Release()
	for ctx.Err() == nil {
		block, ends, err := reader.NextPiece()
		if err == io.EOF {
			if reader.StrayCR() {
				s.Warn(input.LoneCR(piece.Path))
			}
			return nil
		} else if errors.Is(err, lines.ErrTooLong) {
			return fmt.Errorf("%s: %w", piece.Path, err)
		} else if err != nil {
			return err
		}
		s.records += int64(ends)
		if local {
			s.Read(int64(len(block)))
		}
		if local && reader.Verbatim() {
			err = stdin.WriteFromFile(block, file, offset)
			offset += int64(len(block))
		} else {
			_, err = stdin.Write(block)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
