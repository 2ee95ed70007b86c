package input

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/fsys"
)

// readPipe cuts a pipe into splits as Hadoop would cut a file that held the same bytes.
func (s *Source) readPipe(ctx context.Context, path fsys.Path, isStdin bool) error {
	in, err := s.openPipe(ctx, path, isStdin)
	if err != nil {
		return err
	}
	defer in.stop()
	cut := s.cutAtItsEnd
	if s.config.format().traits().cutsPipes && s.config.delimiter() == "" && s.config.packing(path) == codec.None {
		cut = s.cutAsItArrives
	}
	if err := cut(ctx, in, path); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func (s *Source) cutAsItArrives(ctx context.Context, in *pump, path fsys.Path) error {
	size := max(s.config.MinSplit, cmp.Or(s.config.StdinBlockSize, defaultBlockSize))
	var passed lineEnds
	for start := int64(0); ; {
		if err := s.awaitRoom(ctx, max(s.streams.Ahead, 1)); err != nil {
			return err
		}
		spool := s.newSpool(start)
		var to io.Writer = spool
		if s.config.CountLines {
			to, spool.linesBefore = io.MultiWriter(spool, &passed), passed.count
		}
		length, ended, err := s.spoolLines(to, in, size)
		if err != nil || length == 0 && start > 0 {
			return err
		}
		if err := s.offer(ctx, spool, []Split{{Pieces: []Piece{spool.piece(path, start, length)}, Order: s.order}}); err != nil || ended {
			return err
		}
		start += length
	}
}

// cutAtItsEnd serves the formats whose splits are not runs of plain lines.
func (s *Source) cutAtItsEnd(ctx context.Context, in *pump, path fsys.Path) error {
	spool := s.newSpool(0)
	length, err := io.Copy(spool, in)
	if err != nil {
		return err
	}
	whole := file{fsys.Info{Path: path, Size: length, BlockSize: s.config.StdinBlockSize}, spool}
	splits, err := cutFiles(ctx, s.fs, s.config, []file{whole}, s.order)
	if err != nil {
		return err
	}
	return s.offer(ctx, spool, splits)
}

// spoolLines moves size bytes and the rest of their last line into a spool, or as much as the stream has.
func (s *Source) spoolLines(spool io.Writer, in *pump, size int64) (length int64, ended bool, err error) {
	end := newBoundary("", at(size-1))
	for {
		b, err := in.peek(nil)
		if err == io.EOF {
			return length, true, nil
		} else if err != nil {
			return 0, false, err
		}
		n, found := end.find(b, length)
		if !found {
			n = len(b)
		}
		if _, err := spool.Write(in.take(n)); err != nil {
			return 0, false, err
		}
		if length += int64(n); found {
			return length, false, nil
		}
		if limit := s.config.maxRecord(); length-size > int64(limit) && s.config.MaxLineLength == 0 {
			return 0, false, lines.TooLong(limit)
		}
	}
}
