package fsshell

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"

	"github.com/gostream/gostream/internal/format/avro"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/seqfile"
)

const (
	gzipMagic   = "\x1f\x8b"
	maxRecord   = 256 << 20
	batchMemory = 128 << 20 // for decoding on several cores
)

// text tells gzip, SequenceFiles and Avro by their first bytes, and other codecs by the file's suffix.
func (s *shell) text(args []string) error {
	return s.each(args, func(file item) error {
		return s.read(file, 0, func(r io.Reader) error {
			if err := s.decode(file, bufio.NewReader(r)); err != nil {
				return fmt.Errorf("`%s': %w", file.shown, err)
			}
			return nil
		})
	})
}

func (s *shell) decode(file item, r *bufio.Reader) error {
	start, err := r.Peek(len(seqfile.Magic) + 1)
	if err != nil && err != io.EOF {
		return err
	}
	packing := codec.ForName(file.Path.Base(), s.addedCodecs...)
	switch {
	case bytes.HasPrefix(start, []byte(gzipMagic)):
		packing = codec.Gzip
	case err == nil && bytes.HasPrefix(start, []byte(seqfile.Magic)) && start[len(seqfile.Magic)] < '\t': // a version, not text
		return s.printRecords(file)
	case bytes.HasPrefix(start, []byte(avro.Magic)):
		return s.printAvro(r)
	}
	if packing == codec.None {
		return s.pour(s.output(), r)
	}
	return s.pour(s.output(), packing.NewParallelReader(r, codec.LargestWindow, batchMemory))
}

func (s *shell) printAvro(file io.Reader) error {
	open := func(int64) (io.ReadCloser, error) { return io.NopCloser(file), nil }
	records, err := avro.OpenJava(open, 0, math.MaxInt64, avro.AsJSON, maxRecord)
	for line := []byte(nil); err == nil && !s.stopped(); {
		if line, err = records.Append(line[:0]); err == nil {
			s.stdout.Write(append(line, '\n'))
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func (s *shell) printRecords(file item) error {
	open := func(offset int64) (io.ReadCloser, error) { return s.files.Open(s.ctx, file.Path, offset) }
	records, err := seqfile.Open(open, 0, math.MaxInt64, maxRecord)
	if err != nil {
		return err
	}
	defer records.Close()
	for line := []byte(nil); !s.stopped(); {
		key, value, err := records.Next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
		line = append(key.AppendText(line[:0]), '\t')
		line = append(value.AppendText(line), '\n')
		s.stdout.Write(line)
	}
	return nil
}
