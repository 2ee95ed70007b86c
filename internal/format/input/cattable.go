package input

// A table is a Parquet or Avro file. A mapper gets its rows as lines of text.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/format/avro"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/magic"
	"github.com/gostream/gostream/internal/format/parquet"
	"github.com/gostream/gostream/internal/format/rowtext"
)

// tableKind returns magic.Parquet or magic.Avro for a file whose rows are wanted, and else magic.None.
// A file that is called a table and does not start like one counts as one, so that it fails as damaged.
func (c *Cat) tableKind(name string, head []byte) (magic.Kind, error) {
	byName := map[string]magic.Kind{FormatParquet: magic.Parquet, FormatAvro: magic.Avro}
	kind := byName[c.Format]
	if c.Format == "" && (!c.PerFile || len(c.Columns) > 0) {
		if kind = magic.Identify(head); kind == magic.None {
			kind = byName[strings.TrimPrefix(strings.ToLower(path.Ext(codec.TrimSuffix(name))), ".")]
		}
	}
	switch isTable := kind == magic.Parquet || kind == magic.Avro; {
	case !isTable && len(c.Columns) > 0 && len(head) > 0: // Hive leaves empty files in its tables.
		return magic.None, errors.New("--columns picks the columns of Parquet and Avro files, and this is neither; for text, use cut in the mapper")
	case !isTable:
		return magic.None, nil
	case c.hasHeader() || c.RecordStart != "" || c.RecordLines > 0:
		return magic.None, fmt.Errorf("it is %s, whose rows are one line each and have no header; --header, --record-start and --record-lines are for text", kind)
	}
	return kind, nil
}

// expectsParquet reports, before a file is opened, whether only parts of it are likely to be read.
func (c *Cat) expectsParquet(name string) bool {
	return len(c.Columns) > 0 || c.Format == FormatParquet || strings.HasSuffix(strings.ToLower(name), "."+FormatParquet)
}

// partitionPath returns the part of the file's name that lies below the path that was typed, if a
// Hive partition may be among its folders. Below a pattern is all from its first wildcard on.
func (f *catFile) partitionPath() string {
	below, found := strings.CutPrefix(f.name, strings.TrimSuffix(f.input.Typed, "/"))
	if !found {
		below = strings.TrimPrefix(f.name, plainFolders(f.input.Typed))
	}
	if !strings.Contains(path.Dir(below), "=") {
		return ""
	}
	return below
}

func (d *decoders) rowOptions(p Piece) rowtext.Options {
	return rowtext.Options{Columns: d.cat.Columns, Partitions: rowtext.PartitionsOf(p.PartitionPath), MaxRecord: d.maxRecord}
}

// decodeTable gives all rows of a table whose bytes come from stream. onlyStream says that f
// cannot give them at any offset, being a pipe or compressed.
func (d *decoders) decodeTable(kind magic.Kind, f *pieceFile, stream io.Reader, onlyStream bool) (io.Reader, error) {
	options := d.rowOptions(f.piece)
	if kind == magic.Avro {
		rows, err := avro.Open(func(int64) (io.ReadCloser, error) { return io.NopCloser(stream), nil }, 0, math.MaxInt64, options)
		return &rowLines{rows: rows}, err
	}
	if !onlyStream {
		return openParquetLines(f, 0, f.piece.FileSize, options)
	}
	if d.newSpool == nil {
		return nil, errors.New("it is a compressed Parquet file, which is read from its end; decompress it first")
	}
	spool := d.newSpool()
	size, err := io.Copy(spool, stream)
	if err != nil {
		return nil, err
	}
	return openParquetLines(&pieceFile{ctx: f.ctx, piece: spool.piece(f.piece.Path, 0, size)}, 0, size, options)
}

// tableRows is the rows of a range of a table.
type tableRows interface {
	Append(dst []byte) ([]byte, error)
	Progress() float64
}

// rowLines reads rows as lines.
type rowLines struct {
	rows   tableRows
	file   *pieceFile // if set, is told of the progress
	buffer []byte
	unread []byte
	err    error
}

func (r *rowLines) Read(p []byte) (int, error) {
	const batchSize = 256 << 10
	if len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		for r.buffer = r.buffer[:0]; len(r.buffer) < batchSize && r.err == nil; {
			if r.buffer, r.err = r.rows.Append(r.buffer); r.err == nil {
				r.buffer = append(r.buffer, '\n')
			}
		}
		if r.unread = r.buffer; r.file != nil {
			r.file.setProgress(r.rows.Progress())
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	if n == 0 {
		return 0, r.err
	}
	return n, nil
}

// parquetFormat serves a Parquet file that can be read at any offset.
type parquetFormat struct{}

func (parquetFormat) cut(ctx context.Context, p *catPlanner, f *catFile) ([]Piece, error) {
	stored := f.reader(ctx, p.fs)
	file, err := parquet.Open(stored, f.Size)
	if err != nil {
		return nil, stored.fail(err)
	}
	var cuts []int64
	previous := int64(0)
	for _, cut := range snapCuts(f.wantedCuts(f.Size), file.GroupBounds(), f.Size) {
		if file.HasRows(previous, cut) && file.HasRows(cut, f.Size) {
			cuts, previous = append(cuts, cut), cut
		}
	}
	return f.piecesBetween(cuts, f.Size), nil
}

// snapCuts moves each cut to the nearest bound, unless that changes a piece by more than a third.
func snapCuts(cuts, bounds []int64, end int64) []int64 {
	edges := slices.Concat([]int64{0}, cuts, []int64{end})
	for i, cut := range cuts {
		reach := min(cut-edges[i], edges[i+2]-cut) / 3
		after, _ := slices.BinarySearch(bounds, cut)
		for _, bound := range bounds[max(after-1, 0):min(after+1, len(bounds))] {
			if distance := max(bound-cut, cut-bound); distance <= reach {
				cuts[i], reach = bound, distance
			}
		}
	}
	return cuts
}

func (parquetFormat) open(d *decoders, f *pieceFile) (content, error) {
	lines, err := openParquetLines(f, f.piece.Start, f.piece.Start+f.piece.Length, d.rowOptions(f.piece))
	return content{Reader: lines}, err
}

func openParquetLines(f *pieceFile, start, end int64, o rowtext.Options) (io.Reader, error) {
	file, err := parquet.Open(f, f.piece.FileSize)
	if err != nil {
		return nil, err
	}
	rows, err := file.Rows(start, end, o)
	return &rowLines{rows: rows, file: f}, err
}

// avroFormat serves an Avro file that can be read from any offset.
type avroFormat struct{}

func (avroFormat) cut(ctx context.Context, p *catPlanner, f *catFile) ([]Piece, error) {
	stored := f.reader(ctx, p.fs)
	defer stored.closeStream()
	rows, err := avro.Open(stored.openAt, 0, f.Size, rowtext.Options{})
	if err != nil {
		return nil, stored.fail(err)
	}
	cuts := f.wantedCuts(f.Size - rows.FirstOffset()) // In a small file the header may be most of the bytes.
	for i := range cuts {
		cuts[i] += rows.FirstOffset()
	}
	return f.piecesBetween(cuts, f.Size), nil
}

func (avroFormat) open(d *decoders, f *pieceFile) (content, error) {
	rows, err := avro.Open(f.openAt, f.piece.Start, f.piece.Start+f.piece.Length, d.rowOptions(f.piece))
	return content{Reader: &rowLines{rows: rows}}, err
}
