package output

// A fanOut writes lines to any number of files, in any order, with two
// descriptors. Lines gather in memory by file. When memory is full, each file's
// lines go to one spool as a chunk:
//
//	chunk = int64 offset and int64 size of the file's chunk before, lines
//
// Close makes the files one at a time, each from its chain of chunks.

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gostream/gostream/internal/fsys/scratch"
)

const (
	fanOutMemory    = 4 << 20
	chunkHeaderSize = 16
)

type fanOut struct {
	config  Config
	create  createFunc
	targets []*target
	held    int // bytes of lines in memory

	spool     *os.File
	spoolSize int64
}

// A target is one output file.
type target struct {
	name  string
	lines []byte
	last  chunk
}

// A chunk of size 0 ends a chain. The size does not count the header.
type chunk struct{ offset, size int64 }

func newFanOut(c Config, create createFunc) fanOut { return fanOut{config: c, create: create} }

func (f *fanOut) newTarget(name string) *target {
	t := &target{name: name + f.config.Codec.Suffix()}
	f.targets = append(f.targets, t)
	return t
}

func (f *fanOut) add(t *target, line []byte) error {
	t.lines = append(t.lines, line...)
	if f.held += len(line); f.held < fanOutMemory {
		return nil
	}
	if err := f.spill(); err != nil {
		return fmt.Errorf("keeping output in %s (mapreduce.cluster.local.dir): %w", f.config.SpoolDir, err)
	}
	return nil
}

func (f *fanOut) spill() (err error) {
	if f.spool == nil {
		if f.spool, err = scratch.CreateUnlinked(f.config.SpoolDir, "output-"); err != nil {
			return err
		}
	}
	out := bufio.NewWriterSize(f.spool, bufferSize) // its first error comes back from Flush
	for _, t := range f.targets {
		if len(t.lines) == 0 {
			continue
		}
		header := binary.BigEndian.AppendUint64(out.AvailableBuffer(), uint64(t.last.offset))
		out.Write(binary.BigEndian.AppendUint64(header, uint64(t.last.size)))
		out.Write(t.lines)
		t.last, t.lines = chunk{f.spoolSize, int64(len(t.lines))}, nil
		f.spoolSize += chunkHeaderSize + t.last.size
	}
	f.held = 0
	return out.Flush()
}

func (f *fanOut) Close() error {
	defer f.Abort()
	var out compressor
	defer out.abort()
	buffer := make([]byte, min(bufferSize, f.spoolSize))
	for _, t := range f.targets {
		file := partFile{name: t.name, create: f.create}
		if err := file.open(); err != nil {
			return err
		}
		out.start(&f.config, file.out)
		err := f.copyLines(&out, t, buffer)
		if err == nil {
			err = out.finish()
		}
		if err = file.close(err); err != nil {
			return err
		}
	}
	return nil
}

func (f *fanOut) copyLines(out io.Writer, t *target, buffer []byte) error {
	var chain []chunk
	for c := t.last; c.size > 0; {
		chain = append(chain, c)
		header := buffer[:chunkHeaderSize]
		if _, err := f.spool.ReadAt(header, c.offset); err != nil {
			return fmt.Errorf("reading %s: %w", f.spool.Name(), err)
		}
		c = chunk{int64(binary.BigEndian.Uint64(header)), int64(binary.BigEndian.Uint64(header[8:]))}
	}
	for _, c := range slices.Backward(chain) {
		n, err := io.CopyBuffer(out, io.NewSectionReader(f.spool, c.offset+chunkHeaderSize, c.size), buffer)
		if err != nil {
			return err
		}
		if n != c.size {
			return errors.New(f.spool.Name() + " is truncated")
		}
	}
	_, err := out.Write(t.lines)
	return err
}

func (f *fanOut) Abort() {
	if f.spool != nil {
		f.spool.Close() // nothing more is read from it
	}
	f.spool, f.targets = nil, nil
}
