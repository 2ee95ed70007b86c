package task

import (
	"context"
	"io"

	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/job"
)

// partSink writes records to the attempt's part of the output.
type partSink struct {
	*attempt
	writer         output.Writer
	lines          output.LineWriter // nil unless the output is plain text
	records, bytes int64
}

// writePart lets fill write the part, and counts its records under the given name.
func (a *attempt) writePart(ctx context.Context, counter string, fill func(*partSink) error) (err error) {
	part := &partSink{attempt: a}
	config := a.job.Output
	config.SpoolDir, config.Reserve = a.scratchDir(), a.claim.tryMore
	config.Name = a.job.PartName(a.spec.Split)
	part.writer, err = output.New(config, a.spec.ID.Task, func(name string) (io.WriteCloser, error) {
		if ctx.Err() != nil { // -outputByKey may have a great many files to make.
			return nil, context.Cause(ctx)
		}
		file, err := a.output.Create(name)
		if err == nil {
			a.recording.notePart(name)
		}
		return countedFile{file, &part.bytes}, err
	})
	if err != nil {
		return err
	}
	defer part.writer.Abort()
	if config.Format == output.Text {
		part.lines = part.writer.(output.LineWriter)
	}
	if err = fill(part); err == nil {
		err = part.writer.Close()
	}
	a.countFramework(counter, part.records)
	a.count(job.FileOutputGroup, job.BytesWritten, part.bytes)
	return err
}

type countedFile struct {
	io.WriteCloser
	bytes *int64
}

func (f countedFile) Write(p []byte) (int, error) {
	n, err := f.WriteCloser.Write(p)
	*f.bytes += int64(n)
	return n, err
}

func (p *partSink) Write(key, value writable.Value) error {
	p.records++
	return asOwnError(p.writer.Write(key, value))
}

func (p *partSink) collect(stdout io.Reader, out protocol.Config) error {
	if p.job.Run != nil {
		return p.copyBytes(stdout)
	}
	if p.lines == nil || out.Kind != protocol.Text {
		return p.collectRecords(p, stdout, out)
	}
	format := lineFormat{p.job.Output.Separator, p.job.Output.BareKeys}
	index := lines.NewIndexer([]byte(out.Separator), out.KeyFields)
	rewritten := lines.NewBuffer()
	defer rewritten.Release()
	var long *longLine // the line that has begun in an earlier block
	return p.eachBlock(stdout, len(out.Separator) == 1, func(block lines.Block) error {
		if isPiece := block.Text[len(block.Text)-1] != '\n'; isPiece || long != nil {
			if long == nil {
				long = &longLine{format: format, separator: out.Separator[0], fieldsLeft: max(out.KeyFields, 1), write: p.lines.WriteLines}
				p.records++
			}
			var piece []byte
			piece, block = block.CutFirst()
			if err := long.add(piece); err != nil || isPiece {
				return asOwnError(err)
			}
			long = nil
		}
		if format.keeps(out) {
			if count := index.CountSeparated(block); count > 0 {
				p.records += int64(count)
				return asOwnError(p.lines.WriteLines(block.Text))
			}
		}
		// The block goes out as it is, up to the first line that must be changed.
		if err := makeRoomToRewrite(rewritten, block); err != nil {
			return err
		}
		index.Reset(block)
		unchanged, changed := 0, rewritten.B[:0]
		for spans, separated := index.Next(); len(spans) > 0; spans, separated = index.Next() {
			p.records += int64(len(spans))
			if separated && format.keeps(out) && len(changed) == 0 {
				unchanged = int(spans[len(spans)-1].End)
				continue
			}
			for _, s := range spans {
				key, value := cutLine(block.Text, s, out)
				changed = format.appendLine(changed, key, value)
			}
		}
		rewritten.B = changed
		for _, text := range [][]byte{block.Text[:unchanged], changed} {
			if len(text) > 0 {
				if err := p.lines.WriteLines(text); err != nil {
					return asOwnError(err)
				}
			}
		}
		return nil
	})
}
