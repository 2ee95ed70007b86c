package input

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gostream/gostream/internal/fsys"
)

const (
	maxPieces      = 2_000_000
	lastSplitSlack = 1.1
)

// Splits lists the files of c.Paths and returns their splits in task order, the longest first.
// It leaves out standard input and refuses pipes, which only a Source reads.
func Splits(ctx context.Context, fs fsys.FS, c Config) ([]Split, error) {
	if c.Cat != nil {
		return catSplits(ctx, fs, c)
	}
	listed, err := list(ctx, fs, c)
	if err != nil {
		return nil, err
	}
	if len(listed.pipes) > 0 {
		return nil, pipeOnCluster(listed.pipes[0])
	}
	splits, err := cutFiles(ctx, fs, c, listedFiles(listed.files), 0)
	if err != nil {
		return nil, err
	}
	addWarnings(splits, listed.warnings())
	return splits, locate(ctx, fs, splits, fsys.NewOverlap())
}

func pipeOnCluster(path fsys.Path) error {
	return fmt.Errorf("input %s is a pipe or device, which only a local run can read; "+
		"send it to standard input or save it to a file", path)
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
	return Piece{Path: f.Path, Start: start, Length: length, FileSize: f.Size, ModTime: f.ModTime, Version: f.version(),
		Streamed: f.held != nil, held: f.held}
}

// cutter makes the splits of files, in input order.
type cutter struct {
	fs      fsys.FS
	config  Config
	goal    int64 // the size that would give config.Maps splits
	splits  []Split
	pieces  *atomic.Int64 // of all cutters of the job
	stopped func() error  // is not nil once the job has been stopped, as cutting a million splits takes seconds
	filled  int64         // the length of the last split
}

func cutFiles(ctx context.Context, fs fsys.FS, c Config, files []file, firstOrder int) ([]Split, error) {
	k := cutter{fs: fs, config: c, pieces: new(atomic.Int64), stopped: ctx.Err, splits: make([]Split, 0, len(files))}
	cut := k.cutAsHadoop
	if c.Stable {
		cut = k.cutStably
	}
	if err := cut(ctx, files); err != nil {
		return nil, err
	}
	for i := range k.splits {
		k.splits[i].Order = firstOrder + i
	}
	warnings := csvWarnings(k.splits, c)
	slices.SortStableFunc(k.splits, func(a, b Split) int { return cmp.Compare(b.Length(), a.Length()) })
	addWarnings(k.splits, warnings)
	return k.splits, nil
}

func (k *cutter) cutAsHadoop(ctx context.Context, files []file) error {
	for _, f := range files {
		k.goal += f.Size
	}
	k.goal /= int64(max(k.config.Maps, 1))
	if k.config.format().traits().readsIndex {
		return k.cutSideBySide(ctx, files)
	}
	for _, f := range files {
		if err := k.config.format().cut(ctx, k, f); err != nil {
			return err
		}
	}
	return nil
}

// cutSideBySide gives each file a cutter of its own, which suits only formats that never join files.
func (k *cutter) cutSideBySide(ctx context.Context, files []file) error {
	splits := make([][]Split, len(files))
	err := fsys.NewOverlap().Each(len(files), func(i int) error {
		own := cutter{fs: k.fs, config: k.config, goal: k.goal, pieces: k.pieces, stopped: k.stopped}
		err := k.config.format().cut(ctx, &own, files[i])
		splits[i] = own.splits
		return err
	})
	k.splits = slices.Concat(splits...)
	return err
}

// addWarnings has the first split carry some warnings. A job with no split gets Config.NoRecords.
func addWarnings(splits []Split, warnings []string) {
	if len(splits) > 0 {
		splits[0].Warnings = append(splits[0].Warnings, warnings...)
	}
}

// cutBySize cuts a file as Hadoop's FileInputFormat does, into pieces of at least minSize bytes.
func (k *cutter) cutBySize(f file, minSize int64) error { return k.cutInto(f, k.splitSize(f, minSize)) }

func (k *cutter) splitSize(f file, minSize int64) int64 {
	return max(k.config.MinSplit, minSize, min(k.goal, cmp.Or(f.BlockSize, defaultBlockSize)))
}

// cutInto cuts pieces of size bytes, of which the last may be a little larger.
func (k *cutter) cutInto(f file, size int64) error {
	if f.Size/size > maxPieces+1 {
		return k.tooMany(f.Path)
	}
	var start int64
	for ; float64(f.Size-start)/float64(size) > lastSplitSlack; start += size {
		if err := k.add(f.piece(start, size)); err != nil {
			return err
		}
	}
	return k.add(f.piece(start, f.Size-start))
}

// add makes a piece a split of its own.
func (k *cutter) add(p Piece) error {
	if err := k.count(p); err != nil {
		return err
	}
	k.splits, k.filled = append(k.splits, Split{Pieces: []Piece{p}}), p.Length
	return nil
}

func (k *cutter) count(p Piece) error {
	if k.pieces.Add(1) > maxPieces {
		return k.tooMany(p.Path)
	}
	return k.stopped()
}

func (k *cutter) tooMany(at fsys.Path) error {
	property := cmp.Or(k.config.format().traits().sizeProperty, "mapreduce.input.fileinputformat.split.minsize")
	return fmt.Errorf("the input has more than %d splits, at %s; raise %s", maxPieces, at, property)
}

type unobserved struct{}

func (unobserved) Read(int64)   {}
func (unobserved) SkippedLine() {}
func (unobserved) Warn(string)  {}
