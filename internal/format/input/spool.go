package input

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/scratch"
)

const spoolInMemory = 256 << 10

// held is where the bytes of a Streamed piece lie.
type held struct {
	data     []byte // if there is no file
	file     *os.File
	shift    int64 // from an offset in the stream to one in data or file
	borrowed bool  // file is standard input itself
	shared   bool  // by all the splits of a stream
}

func (h *held) reader(offset int64) io.Reader {
	var source io.ReaderAt = bytes.NewReader(h.data)
	if h.file != nil {
		source = h.file
	}
	return io.NewSectionReader(source, offset+h.shift, math.MaxInt64)
}

func (h *held) write(b []byte, dir string) (err error) {
	if h.file == nil {
		if h.data = append(h.data, b...); len(h.data) <= spoolInMemory {
			return nil
		}
		if h.file, err = scratch.CreateUnlinked(dir, "input-"); err != nil {
			return err
		}
		b, h.data = h.data, nil
	}
	_, err = h.file.Write(b)
	return err
}

func (h *held) release() {
	if h.file != nil {
		h.file.Close() // unlinked, and no longer wanted
	}
}

func (s *Source) readPipes(ctx context.Context) {
	defer close(s.arrivals)
	for _, p := range s.pipes {
		if s.err = s.readPipe(ctx, p); s.err != nil {
			return
		}
	}
	s.err = io.EOF
}

func (s *Source) readPipe(ctx context.Context, p pipe) error {
	r, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	defer context.AfterFunc(ctx, func() { r.Close() })() // ends a read that waits
	in := bufio.NewReaderSize(r, 1<<20)
	c := s.config
	if c.format().traits().cutsPipes && c.delimiter() == "" && codec.ForName(p.path.Base()) == codec.None {
		return s.cutAsItArrives(ctx, in, p.path)
	}
	return s.cutAtItsEnd(ctx, in, p.path)
}

func (s *Source) cutAsItArrives(ctx context.Context, in *bufio.Reader, path fsys.Path) error {
	size := max(s.config.MinSplit, cmp.Or(s.config.StdinBlockSize, defaultBlockSize))
	for start := int64(0); ; {
		select {
		case s.room <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		h := &held{shift: -start}
		length, ended, err := s.spool(ctx, h, in, path, size)
		if err != nil {
			return err
		}
		if length == 0 && start > 0 {
			<-s.room
			return nil
		}
		s.keep(h)
		p := file{fsys.Info{Path: path, Size: start + length}, h}.piece(start, length)
		p.Exact = true
		if err := s.deliver(ctx, Split{Pieces: []Piece{p}, Order: s.order}); err != nil || ended {
			return err
		}
		start += length
	}
}

// cutAtItsEnd serves the formats whose splits are not runs of plain lines.
func (s *Source) cutAtItsEnd(ctx context.Context, in *bufio.Reader, path fsys.Path) error {
	h := &held{shared: true}
	length, _, err := s.spool(ctx, h, in, path, math.MaxInt64)
	if err != nil {
		return err
	}
	s.keep(h)
	whole := file{fsys.Info{Path: path, Size: length, BlockSize: s.config.StdinBlockSize}, h}
	splits, err := cutFiles(ctx, s.fs, s.config, []file{whole}, s.order)
	if err != nil {
		return err
	}
	for _, split := range splits {
		if err := s.deliver(ctx, split); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) deliver(ctx context.Context, split Split) error {
	select {
	case s.arrivals <- split:
		s.order++
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// spool moves size bytes and the rest of their last line into h, or as much as the stream has.
func (s *Source) spool(ctx context.Context, h *held, in *bufio.Reader, path fsys.Path, size int64) (length int64, ended bool, err error) {
	defer func() {
		if err != nil {
			h.release()
		}
	}()
	end := newBoundary("", at(size-1))
	for ctx.Err() == nil {
		if _, err := in.Peek(1); err == io.EOF {
			return length, true, nil
		} else if err != nil {
			return 0, false, fmt.Errorf("read %s: %w", path, err)
		}
		b, _ := in.Peek(in.Buffered())
		n, found := end.find(b, length)
		if !found {
			n = len(b)
		}
		if err := h.write(b[:n], s.streams.Dir); err != nil {
			return 0, false, fmt.Errorf("spool %s: %w (mapreduce.cluster.local.dir names the folder)", path, err)
		}
		in.Discard(n)
		if length += int64(n); found {
			return length, false, nil
		}
		if limit := s.config.maxRecord(); length-size > int64(limit) && s.config.MaxLineLength == 0 {
			return 0, false, fmt.Errorf("read %s: %w", path, lines.TooLong(limit))
		}
	}
	return 0, false, ctx.Err()
}
