package input

import (
	"cmp"
	"context"
	"slices"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/magic"
	"github.com/gostream/gostream/internal/format/parquet"
	"github.com/gostream/gostream/internal/fsys"
)

// What the batches of a codec.ParallelReader may hold.
const (
	// A task feeds one mapper, which a few of bgzip's batches keep busy.
	taskBatchMemory = 6 << 20
	// A file that is decoded once feeds all slots. A job reads one such file at a time.
	streamBatchMemoryPerSlot = 16 << 20
	mostStreamBatchMemory    = 256 << 20
)

// streamBatchMemory keeps to an eighth of a budget that the job has set.
func (c *Cat) streamBatchMemory() int64 {
	memory := min(int64(c.Slots+1)*streamBatchMemoryPerSlot, mostStreamBatchMemory)
	if c.Memory > 0 {
		memory = min(memory, c.Memory/8)
	}
	return max(memory, taskBatchMemory)
}

// DecoderMemory estimates the most that reading a split holds at once, apart from its records: a
// decompressor's window, or the pages of Parquet's columns.
//
// A split's files are read one after another, so only the few largest are opened to find out. A file
// that cannot be read counts as 0, and fails when the task reads it.
func DecoderMemory(ctx context.Context, fs fsys.FS, c Config, s Split) (most int64) {
	const examined = 3
	pieces := slices.SortedFunc(slices.Values(s.Pieces), func(a, b Piece) int { return cmp.Compare(b.Length, a.Length) })
	for _, p := range pieces[:min(len(pieces), examined)] {
		f := &pieceFile{ctx: ctx, fs: fs, piece: p, observer: unobserved{}}
		if c.Cat != nil {
			most = max(most, catMemory(f, c))
		} else {
			most = max(most, keyedMemory(f, c))
		}
	}
	return most
}

func keyedMemory(f *pieceFile, c Config) int64 {
	if format, isParquet := c.format().(iowParquetFormat); isParquet {
		if rows, err := format.rows(f, c); err == nil {
			return rows.Memory()
		}
		return 0
	}
	packing := c.packing(f.piece.Path)
	if packing == codec.Zstd || packing == codec.Gzip && f.piece.FileSize >= smallFile {
		return decompressorMemory(packing, f.head())
	}
	return packing.DecoderMemory(nil)
}

func decompressorMemory(packing codec.Codec, head []byte) int64 {
	if codec.MayHaveParts(head) {
		return packing.DecoderMemory(head) + taskBatchMemory
	}
	return packing.DecoderMemory(head)
}

// smallFile is the size below which a file is opened twice only if its name says that it may have a large window.
const smallFile = 256 << 10

func catMemory(f *pieceFile, c Config) int64 {
	p, name := f.piece, f.piece.Path.Base()
	byName := codec.Detect(name, nil)
	if p.Form == storedText {
		return 0
	}
	if p.FileSize < smallFile && byName != codec.Zstd && byName != codec.XZ {
		return byName.DecoderMemory(nil)
	}
	head := f.head()
	if kind, _ := c.Cat.tableKind(name, head); kind != magic.Parquet {
		return decompressorMemory(codec.Detect(name, head), head)
	}
	file, err := parquet.Open(f, p.FileSize)
	if err != nil {
		return 0
	}
	if p.Form != parquetRows {
		p.Start, p.Length = 0, p.FileSize
	}
	rows, err := file.Rows(p.Start, p.Start+p.Length, c.decoders().rowOptions(p))
	if err != nil {
		return 0
	}
	return rows.Memory()
}

// head returns the file's first bytes, or as many of them as can be read.
func (f *pieceFile) head() []byte {
	head := make([]byte, min(f.piece.FileSize, magic.HeadSize))
	n, _ := f.ReadAt(head, 0)
	return head[:n]
}
