package input

// hadoop-lzo cuts x.lzo between its blocks, if x.lzo.index lists their offsets as 64-bit numbers.

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/format/codec"
)

const lzoIndexSuffix = ".lzo.index"

func isLzop(name string) bool { return strings.HasSuffix(name, codec.Lzop.Suffix()) }

// lzoTextFormat is hadoop-lzo's DeprecatedLzoTextInputFormat.
type lzoTextFormat struct{ textFormat }

func (lzoTextFormat) traits() traits {
	return traits{valueIsLine: true, readsIndex: true,
		onlySuffix: codec.Lzop.Suffix(), anySuffixProperty: "lzo.text.input.format.ignore.nonlzo", sideSuffix: lzoIndexSuffix}
}

func (l lzoTextFormat) cut(ctx context.Context, k *cutter, f file) error {
	if !isLzop(f.Path.Base()) || f.held != nil {
		return l.textFormat.cut(ctx, k, f)
	}
	blocks, err := readLzoIndex(ctx, k, f)
	if err != nil {
		return err
	}
	start := int64(0)
	for cut, size := int64(0), k.splitSize(f, 1); float64(f.Size-cut)/float64(size) > lastSplitSlack; {
		cut += size
		if next, _ := slices.BinarySearch(blocks, cut); next > 0 && next < len(blocks) && blocks[next] > start {
			if err := k.add(f.piece(start, blocks[next]-start)); err != nil {
				return err
			}
			start = blocks[next]
		}
	}
	return k.add(f.piece(start, f.Size-start))
}

// readLzoIndex returns no offsets for a file without an index.
func readLzoIndex(ctx context.Context, k *cutter, f file) ([]int64, error) {
	path := f.Path
	path.Path = strings.TrimSuffix(path.Path, codec.Lzop.Suffix()) + lzoIndexSuffix
	stream, err := k.fs.Open(ctx, path, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer stream.Close()
	index, err := io.ReadAll(io.LimitReader(stream, f.Size)) // A block takes more bytes than its entry.
	if err != nil {
		return nil, err
	}
	var blocks []int64
	for ; len(index) >= 8; index = index[8:] {
		blocks = append(blocks, int64(binary.BigEndian.Uint64(index)))
	}
	if len(blocks) > 0 && (!slices.IsSorted(blocks) || blocks[0] <= 0 || blocks[len(blocks)-1] >= f.Size) {
		return nil, fmt.Errorf("%s does not fit %s; make the index again, or remove it", path, f.Path.Base())
	}
	return blocks, nil
}

// frameLzop sets the window on a piece of an lzop file.
func (t *TextReader) frameLzop() error {
	p, w := t.file.piece, &t.window
	if err := t.file.seek(0); err != nil {
		return err
	}
	t.lzop = &lzopBlocks{split: codec.NewLzopSplit(&t.file), end: p.Start + p.Length, offset: p.Start, ownedEnd: math.MaxInt64}
	t.lzop.ends = []blockEnd{{text: p.Start, file: p.Start}}
	w.stream, w.end = t.lzop, newBoundary("", func() int64 { return t.lzop.ownedEnd })
	if p.Start == 0 {
		return nil
	}
	w.begin = newBoundary("", at(p.Start))
	return t.lzop.split.SkipTo(p.Start, t.file.seek)
}

// lzopBlocks reads a piece's blocks and then the later ones, and notes where each ends.
type lzopBlocks struct {
	split            *codec.LzopSplit
	end              int64 // of the piece
	offset, ownedEnd int64 // in the text
	unread           []byte
	ends             []blockEnd
}

// blockEnd is the end of a block, in the text and in the file.
type blockEnd struct{ text, file int64 }

func (b *lzopBlocks) Read(p []byte) (n int, err error) {
	if len(b.unread) == 0 {
		if at := b.split.Offset(); at >= b.end && b.ownedEnd == math.MaxInt64 {
			if b.ownedEnd = b.offset; at > b.end {
				return 0, fmt.Errorf("no block starts at byte %d; make its index again, or remove that", b.end)
			}
		}
		if b.unread, err = b.split.NextBlock(); err != nil {
			return 0, err
		}
		b.ends = append(b.ends, blockEnd{b.offset + int64(len(b.unread)), b.split.Offset()})
	}
	n = copy(p, b.unread)
	b.unread, b.offset = b.unread[n:], b.offset+int64(n)
	return n, nil
}

// keyOf returns hadoop-lzo's key for the line at an offset of the text: how far the file had been
// read when the line before it was whole. Offsets must not fall from one call to the next.
func (b *lzopBlocks) keyOf(offset int64) int64 {
	for b.ends[0].text < offset {
		b.ends = b.ends[1:]
	}
	return b.ends[0].file
}
