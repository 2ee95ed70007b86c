package input

import (
	"cmp"
	"context"
	"io"

	"github.com/gostream/gostream/internal/format/codec"
)

// textFormat is TextInputFormat, from which the other formats of lines differ little.
type textFormat struct{}

func (textFormat) traits() traits {
	return traits{valueIsLine: true, takesDelimiter: true, cutsPipes: true}
}

func (textFormat) cut(_ context.Context, k *cutter, f file) error {
	if !canSplitLines(f, k.config) {
		return k.add(f.piece(0, f.Size))
	}
	return k.cutBySize(f, 1)
}

// canSplitLines reports whether a reader that starts in mid-file finds the same lines as one that does not.
func canSplitLines(f file, c Config) bool {
	packing := c.packing(f.Path)
	return packing == codec.None || packing == codec.Bzip2 && lookBehind(c.delimiter()) == 0
}

func (textFormat) open(f pieceFile, c Config) (Reader, error) { return openLines(f, c, "") }

// keyValueFormat takes the start of a line for its key.
type keyValueFormat struct{ textFormat }

func (keyValueFormat) traits() traits { return traits{cutsPipes: true} }

func (keyValueFormat) open(f pieceFile, c Config) (Reader, error) {
	return openLines(f, c, cmp.Or(c.KeySeparator, "\t"))
}

func openLines(f pieceFile, c Config, keySeparator string) (Reader, error) {
	text, err := openText(f, c)
	if err != nil {
		return nil, err
	}
	r := newLineReader(text, c)
	r.separator = []byte(keySeparator)
	return r, nil
}

// combineFormat fills each split up to MaxSplit, with as many files as that takes.
type combineFormat struct{ textFormat }

func (combineFormat) traits() traits {
	return traits{valueIsLine: true, takesDelimiter: true, sizeProperty: "mapreduce.input.fileinputformat.split.maxsize"}
}

func (combineFormat) cut(_ context.Context, k *cutter, f file) error {
	size := k.config.MaxSplit
	if !canSplitLines(f, k.config) {
		size = 0
	}
	for start := int64(0); ; {
		length := f.Size - start
		if size > 0 && length > size {
			length = min(size, length/2)
		}
		if err := k.join(f.piece(start, length)); err != nil {
			return err
		}
		if start += length; start == f.Size {
			return nil
		}
	}
}

// join adds a piece to the last split, unless that is full.
func (k *cutter) join(p Piece) error {
	if len(k.splits) == 0 || k.config.MaxSplit > 0 && k.filled >= k.config.MaxSplit {
		return k.add(p)
	}
	last := &k.splits[len(k.splits)-1]
	last.Pieces, k.filled = append(last.Pieces, p), k.filled+p.Length
	return k.count(p)
}

// nLineFormat reads each file once in advance, to give each split LinesPerMap lines.
type nLineFormat struct{ textFormat }

func (nLineFormat) traits() traits {
	return traits{valueIsLine: true, sizeProperty: "mapreduce.input.lineinputformat.linespermap"}
}

func (nLineFormat) cut(ctx context.Context, k *cutter, f file) error {
	text, err := OpenText(ctx, k.fs, k.config, f.piece(0, f.Size), unobserved{})
	if err != nil {
		return err
	}
	return cmp.Or(k.addLines(f, newLineReader(text, Config{MaxRecord: k.config.MaxRecord})), text.Close())
}

func (k *cutter) addLines(f file, lines *lineReader) error {
	packed := k.config.packing(f.Path) != codec.None
	for begin := int64(0); ; begin = lines.offset {
		count := 0
		for ; count < max(k.config.LinesPerMap, 1); count++ {
			if _, _, err := lines.nextLine(); err == io.EOF {
				break
			} else if err != nil {
				return err
			}
		}
		if count == 0 {
			return nil
		}
		// Hadoop starts each range a byte early, which fails after a first line of one byte.
		p := f.piece(begin, lines.offset-begin)
		switch {
		case packed || begin == 1:
			p.Exact = true
		case begin == 0:
			p.Length--
		default:
			p.Start--
		}
		if err := k.add(p); err != nil {
			return err
		}
	}
}
