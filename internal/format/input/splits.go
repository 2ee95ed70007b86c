package input

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
)

const (
	maxPieces            = 2_000_000
	minSequenceFileSplit = 100 << 10 // the distance between sync marks
	lastSplitSlack       = 1.1
)

// Splits lists the files of c.Paths and returns their splits in task order, the longest first.
// It leaves out standard input and refuses pipes, which only a Source reads.
func Splits(ctx context.Context, fs fsys.FS, c Config) ([]Split, error) {
	files, pipes, err := list(ctx, fs, c)
	if err != nil {
		return nil, err
	}
	if len(pipes) > 0 {
		return nil, fmt.Errorf("input %s is a pipe or device, which only a local run can read; "+
			"send it to standard input or save it to a file", pipes[0])
	}
	return cutFiles(ctx, fs, c, listedFiles(files), 0)
}

// file is something to cut into splits.
type file struct {
	fsys.Info
	held *held
}

func listedFiles(infos []fsys.Info) []file {
	files := make([]file, len(infos))
	for i, info := range infos {
		files[i].Info = info
	}
	return files
}

func (f file) piece(start, length int64) Piece {
	return Piece{Path: f.Path, Start: start, Length: length, FileSize: f.Size, ModTime: f.ModTime,
		Streamed: f.held != nil, held: f.held}
}

// cutter makes the splits of files, in input order.
type cutter struct {
	fs     fsys.FS
	config Config
	goal   int64 // the size that would give config.Maps splits
	splits []Split
	pieces int
	filled int64        // CombineText: the length of the last split
	blocks []fsys.Block // of the file being cut
}

func cutFiles(ctx context.Context, fs fsys.FS, c Config, files []file, firstOrder int) ([]Split, error) {
	k := cutter{fs: fs, config: c}
	for _, f := range files {
		k.goal += f.Size
	}
	k.goal /= int64(max(c.Maps, 1))
	for _, f := range files {
		if err := k.cut(ctx, f); err != nil {
			return nil, err
		}
	}
	for i := range k.splits {
		k.splits[i].Order = firstOrder + i
	}
	slices.SortStableFunc(k.splits, func(a, b Split) int { return cmp.Compare(b.Length(), a.Length()) })
	return k.splits, nil
}

func (k *cutter) cut(ctx context.Context, f file) (err error) {
	k.blocks = nil
	if locator, ok := k.fs.(fsys.Locator); ok && f.held == nil {
		if k.blocks, err = locator.Blocks(ctx, f.Info); err != nil {
			return err
		}
	}
	switch {
	case k.config.Format == NLine:
		return k.cutByLines(ctx, f)
	case !k.config.canSplit(f.Path):
		return k.add(f.piece(0, f.Size))
	case k.config.Format == CombineText:
		return k.cutToCombine(f)
	default:
		return k.cutBySize(f)
	}
}

// canSplit reports whether a reader that starts in mid-file finds the same records as one that does not.
func (c Config) canSplit(p fsys.Path) bool {
	packing := codec.ForName(p.Base())
	switch {
	case c.isSequenceFile():
		return true
	case c.Format == XML:
		return packing == codec.None && !c.Marks.Regexp
	case packing == codec.Bzip2:
		return lookBehind(c.delimiter()) == 0
	default:
		return packing == codec.None
	}
}

func (k *cutter) cutBySize(f file) error {
	size := max(k.config.MinSplit, 1, min(k.goal, cmp.Or(f.BlockSize, defaultBlockSize)))
	if k.config.isSequenceFile() {
		size = max(size, minSequenceFileSplit)
	}
	var start int64
	for ; float64(f.Size-start)/float64(size) > lastSplitSlack; start += size {
		if err := k.add(f.piece(start, size)); err != nil {
			return err
		}
	}
	return k.add(f.piece(start, f.Size-start))
}

func (k *cutter) cutToCombine(f file) error {
	size := k.config.MaxSplit
	for start := int64(0); ; {
		length := f.Size - start
		if size > 0 && length > size {
			length = min(size, length/2)
		}
		if err := k.add(f.piece(start, length)); err != nil {
			return err
		}
		if start += length; start == f.Size {
			return nil
		}
	}
}

func (k *cutter) cutByLines(ctx context.Context, f file) error {
	text, err := OpenText(ctx, k.fs, k.config, f.piece(0, f.Size), unobserved{})
	if err != nil {
		return err
	}
	return cmp.Or(k.addLines(f, newLineReader(text, Config{MaxRecord: k.config.MaxRecord})), text.Close())
}

func (k *cutter) addLines(f file, lines *lineReader) error {
	packed := codec.ForName(f.Path.Base()) != codec.None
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

func (k *cutter) add(p Piece) error {
	if k.pieces++; k.pieces > maxPieces {
		return fmt.Errorf("the input has more than %d splits, at %s; raise %s", maxPieces, p.Path, k.config.splitSizeProperty())
	}
	if k.config.Format == CombineText && len(k.splits) > 0 && (k.config.MaxSplit <= 0 || k.filled < k.config.MaxSplit) {
		last := &k.splits[len(k.splits)-1]
		last.Pieces = append(last.Pieces, p)
		k.filled += p.Length
		return nil
	}
	split := Split{Pieces: []Piece{p}}
	block, _ := slices.BinarySearchFunc(k.blocks, p.Start, func(b fsys.Block, offset int64) int {
		return cmp.Compare(b.Offset+b.Length-1, offset)
	})
	if block < len(k.blocks) {
		split.Hosts = k.blocks[block].Hosts
	}
	k.splits, k.filled = append(k.splits, split), p.Length
	return nil
}

func (c Config) splitSizeProperty() string {
	switch c.Format {
	case NLine:
		return "mapreduce.input.lineinputformat.linespermap"
	case CombineText:
		return "mapreduce.input.fileinputformat.split.maxsize"
	default:
		return "mapreduce.input.fileinputformat.split.minsize"
	}
}

type unobserved struct{}

func (unobserved) Read(int64)   {}
func (unobserved) SkippedLine() {}
func (unobserved) Warn(string)  {}
