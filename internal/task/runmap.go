package task

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/valyala/bytebufferpool"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/task/process"
)

// mapBytesTo is mapTo for `gostream run`, whose mappers get bytes and not keys and values.
func (s *splitSource) mapBytesTo(ctx context.Context, to sink) error {
	from := &byteSource{reader: input.OpenCat(ctx, s.options.FS, s.job.Input, s.spec.Split, s), lines: &s.records}
	mapper := s.job.MapperOf(s.spec.Split)
	if mapper.Stages == nil {
		return cmp.Or(to.collect(from, mapper.Out), from.reader.Close())
	}
	return cmp.Or(s.runStep(ctx, mapperStep, mapper, from, to), from.reader.Close())
}

// byteSource gives the bytes of a split, and counts their lines.
type byteSource struct {
	reader *input.CatReader
	lines  *int64
}

func (s *byteSource) Read(p []byte) (int, error) {
	n, err := s.reader.Read(p)
	*s.lines += int64(bytes.Count(p[:n], []byte{'\n'}))
	return n, err
}

func (s *byteSource) each(context.Context, builtin.Reducer) error { return errOnlyCommands }

// feed gathers small files into one write, and lets the kernel lend the pages of large ones.
func (s *byteSource) feed(_ context.Context, stdin *process.Stdin, _ protocol.Config) error {
	block, release := borrowBlock()
	defer release()
	for gathered := 0; ; {
		n, readErr := s.Read(block[gathered:])
		if readErr != nil && readErr != io.EOF {
			return readErr
		}
		file, offset, canLend := s.reader.Origin()
		fresh := block[gathered : gathered+n]
		if !canLend {
			gathered += n
		}
		var err error
		if canLend || readErr == io.EOF || gathered > len(block)/2 {
			_, err = stdin.Write(block[:gathered])
			gathered = 0
		}
		if canLend && err == nil {
			err = stdin.WriteFromFile(fresh, file, offset)
		}
		if err != nil || readErr == io.EOF {
			return err
		}
	}
}

// borrowBlock returns a buffer of lines.BlockSize bytes, and what gives it back.
func borrowBlock() (block []byte, release func()) {
	pooled := blocks.Get()
	if cap(pooled.B) < lines.BlockSize {
		pooled.B = make([]byte, lines.BlockSize)
	}
	pooled.B = pooled.B[:lines.BlockSize]
	return pooled.B, func() { blocks.Put(pooled) }
}

var blocks bytebufferpool.Pool

// copyBytes writes what a command of `gostream run` prints to the part as it is, which need not be text.
func (p *partSink) copyBytes(stdout io.Reader) error {
	block, release := borrowBlock()
	defer release()
	for {
		n, readErr := stdout.Read(block)
		p.records += int64(bytes.Count(block[:n], []byte{'\n'}))
		if err := p.lines.WriteLines(block[:n]); err != nil {
			return asOwnError(err)
		}
		if readErr == io.EOF {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}
