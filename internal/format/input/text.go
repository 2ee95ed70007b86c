package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
)

// TextReader gives the bytes of the records that a piece of a text file owns: decompressed, without
// a byte order mark, and otherwise as they stand. The last line may lack its end.
type TextReader struct {
	file    pieceFile
	window  window
	head    []byte      // read from window, and not yet passed on
	offset  int64       // of the first byte of the text
	dropped int64       // the length of the byte order mark before offset
	plain   bool        // the bytes are stored as they are, and cut at line ends
	longest int64       // the limit of a record
	lzop    *lzopBlocks // set under LzoText, whose keys depend on the blocks
}

// OpenText opens a piece that Splits or a Source made under c.
func OpenText(ctx context.Context, fs fsys.FS, c Config, p Piece, o Observer) (*TextReader, error) {
	return openText(pieceFile{ctx: ctx, fs: fs, piece: p, observer: o}, c)
}

func openText(f pieceFile, c Config) (*TextReader, error) {
	t := &TextReader{file: f, longest: int64(c.maxRecord())}
	err := t.frame(c)
	if err == nil {
		err = t.readHead()
	}
	if err != nil {
		t.file.closeStream()
		return nil, t.fail(err)
	}
	return t, nil
}

// fail makes an error name the file, and the way out if there is one.
func (t *TextReader) fail(err error) error {
	if errors.Is(err, codec.ErrWindow) {
		err = fmt.Errorf("%w; raise gostream.input.zstd.window.mb, up to %d", err, codec.LargestWindow>>20)
	}
	return t.file.fail(err)
}

// frame opens the file and sets the window on it.
func (t *TextReader) frame(c Config) error {
	p, w, delimiter := t.file.piece, &t.window, c.delimiter()
	packing, end := c.packing(p.Path), p.Start+p.Length
	t.plain = packing == codec.None && delimiter == ""
	w.stream, w.offset, w.first = &t.file, p.Start, p.Start
	decompress := func() io.Reader {
		return packing.NewParallelReader(&t.file, cmp.Or(c.MaxWindow, codec.DefaultWindow), taskBatchMemory)
	}
	switch {
	case packing == codec.Lzop && c.Format == LzoText:
		return t.frameLzop()
	case packing != codec.None && p.Exact:
		if err := t.file.seek(0); err != nil {
			return err
		}
		w.stream = io.LimitReader(decompress(), end)
		_, err := io.CopyN(io.Discard, w.stream, p.Start)
		return err
	case p.Exact:
		w.stream = io.LimitReader(&t.file, p.Length)
		return t.file.seek(p.Start)
	case packing != codec.None && p.Length == p.FileSize:
		w.stream = decompress()
		return t.file.seek(0)
	case c.format().traits().findsOwnEnd:
		return t.file.seek(p.Start)
	case packing == codec.Bzip2:
		blocks := &bzip2Blocks{split: codec.NewBzip2Split(&t.file, p.Start, end), offset: p.Start, ownedEnd: math.MaxInt64}
		w.stream, w.end = blocks, newBoundary(delimiter, func() int64 { return blocks.ownedEnd })
	default:
		w.offset = max(p.Start-lookBehind(delimiter), 0)
		w.end = newBoundary(delimiter, at(end))
	}
	if p.Start > 0 {
		w.begin = newBoundary(delimiter, at(p.Start))
	}
	return t.file.seek(w.offset)
}

// bzip2Blocks reads a split's blocks and then the later ones, and notes where the former ended.
type bzip2Blocks struct {
	split            *codec.Bzip2Split
	offset, ownedEnd int64
}

func (b *bzip2Blocks) Read(p []byte) (int, error) {
	n, err := b.split.Read(p)
	b.offset += int64(n)
	if err == io.EOF && b.ownedEnd == math.MaxInt64 {
		b.ownedEnd, err = b.offset, nil
		b.split.Continue()
	}
	return n, err
}

// readHead finds where the text starts, and looks at how the file does.
func (t *TextReader) readHead() error {
	head := make([]byte, 4<<10)
	n, err := fill(&t.window, head)
	if err != nil && err != io.EOF {
		return err
	}
	t.head, t.offset = head[:n], t.window.first
	if t.file.piece.Start > 0 {
		return nil
	}
	t.head = bytes.TrimPrefix(t.head, []byte("\xef\xbb\xbf"))
	t.dropped = int64(n - len(t.head))
	t.offset += t.dropped
	if warning := notText(t.file.piece.Path, t.head); warning != "" {
		t.file.observer.Warn(warning)
	}
	return nil
}

func (t *TextReader) Read(p []byte) (n int, err error) {
	if len(t.head) > 0 {
		n = copy(p, t.head)
		t.head = t.head[n:]
		return n, nil
	}
	n, err = t.window.Read(p)
	t.file.report(err == io.EOF)
	return n, t.fail(err)
}

// LocalRange says where the text lies, if that is in an uncompressed local file. Ask before
// the first Read. The file stays open until Close; give offsets when reading it, and leave its
// position alone. The Observer hears nothing of bytes that are taken this way.
func (t *TextReader) LocalRange() (f *os.File, offset, length int64, ok bool) {
	p, shift := t.file.piece, int64(0)
	if p.held != nil {
		f, shift = p.held.file, p.held.shift
	} else {
		f, _ = t.file.stream.(*os.File)
	}
	if f == nil || !t.plain {
		return nil, 0, 0, false
	}
	end := p.Start + p.Length
	switch {
	case t.window.ended || len(t.head) == 0:
		end = t.offset + int64(len(t.head))
	case !p.Exact:
		rest := window{stream: io.NewSectionReader(f, end+shift, p.FileSize-end), end: newBoundary("", at(0))}
		n, err := io.CopyN(io.Discard, &rest, t.longest)
		if err != io.EOF {
			return nil, 0, 0, false // Read will meet the error or the long line
		}
		end += n
	}
	return f, t.offset + shift, end - t.offset, true
}

// Close fails if the file has changed since it was listed.
func (t *TextReader) Close() error { return t.file.Close() }
