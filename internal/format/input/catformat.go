package input

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/magic"
	"github.com/gostream/gostream/internal/format/records"
)

// Form says what the range of a piece of `gostream run` counts, and so how it is read.
type Form uint8

const (
	wholeFile   Form = iota // the file as it is stored; what it holds is found out when it is opened
	storedText              // whole records of a file that is plain text
	decodedText             // whole records, counted in the text that the file decodes to
	bzip2Lines              // the lines that start in the bzip2 blocks that start in the range
	parquetRows             // the rows that stand for the range
	avroRows                // likewise
)

// byteFormat cuts files of one Form into pieces, and reads a piece as the bytes that a mapper gets.
type byteFormat interface {
	// cut returns the pieces of a file, without its header. They begin near f's wanted cuts, or are fewer.
	cut(ctx context.Context, p *catPlanner, f *catFile) ([]Piece, error)
	open(d *decoders, f *pieceFile) (content, error)
}

func (f Form) format() byteFormat {
	return [...]byteFormat{
		wholeFile:   wholeFormat{},
		storedText:  storedFormat{},
		decodedText: decodedFormat{},
		bzip2Lines:  bzip2Format{},
		parquetRows: parquetFormat{},
		avroRows:    avroFormat{},
	}[f]
}

// content is the text of a piece.
type content struct {
	io.Reader
	packing codec.Codec
	isAsIs  bool       // the bytes are those of the file, from the piece's start and Skip on
	table   magic.Kind // the text is the rows of such a file
}

// decoders turns stored bytes into text, one file after another, and keeps the buffers of each codec.
type decoders struct {
	cat         *Cat
	maxRecord   int
	batchMemory int64        // 0 for a pipe, whose lines must not wait while more is read ahead
	newSpool    func() *held // set where a pipe is read
	readers     map[codec.Codec]*codec.ParallelReader
}

func (c Config) decoders() *decoders {
	return &decoders{cat: c.Cat, maxRecord: c.maxRecord(), batchMemory: taskBatchMemory}
}

func readHead(r io.Reader) ([]byte, error) {
	head := make([]byte, magic.HeadSize)
	n, err := fill(r, head)
	if err == io.EOF {
		err = nil
	}
	return head[:n], err
}

// decode decompresses a file whose first bytes have been read, makes text of a table, and refuses what else is not text.
func (d *decoders) decode(f *pieceFile, head []byte, rest io.Reader) (text content, err error) {
	name := f.piece.Path.Base()
	text.packing = codec.Detect(name, head)
	if text.packing != codec.None {
		rest = d.readerOf(text.packing, io.MultiReader(bytes.NewReader(head), rest))
		if head, err = readHead(rest); err != nil {
			return text, err
		}
	}
	text.Reader = io.MultiReader(bytes.NewReader(head), rest)
	if text.table, err = d.cat.tableKind(name, head); err != nil {
		return text, err
	}
	if text.table != magic.None {
		text.Reader, err = d.decodeTable(text.table, f, text.Reader, text.packing != codec.None || d.newSpool != nil)
		return text, err
	}
	if kind := magic.Identify(head); kind != magic.None && !d.cat.PerFile && d.cat.Format != FormatLines {
		return text, fmt.Errorf("it is %s, not lines of text: %s; or give --per-file to pass each file whole to a mapper "+
			"that reads it, or --format lines to take it for lines", kind, kind.Advice())
	}
	text.isAsIs = text.packing == codec.None
	return text, nil
}

func (d *decoders) readerOf(packing codec.Codec, source io.Reader) io.Reader {
	if reader := d.readers[packing]; reader != nil {
		reader.Reset(source)
		return reader
	}
	if d.readers == nil {
		d.readers = map[codec.Codec]*codec.ParallelReader{}
	}
	d.readers[packing] = packing.NewParallelReader(source, codec.LargestWindow, d.batchMemory)
	return d.readers[packing]
}

// wholeFormat serves the files that are small, or cannot be cut where they lie.
type wholeFormat struct{}

func (wholeFormat) cut(_ context.Context, _ *catPlanner, f *catFile) ([]Piece, error) {
	f.moveCutsToEdges()
	piece := f.piece(0, f.Size)
	piece.Skip = f.headerLength
	return []Piece{piece}, nil
}

func (wholeFormat) open(d *decoders, f *pieceFile) (content, error) {
	head, stored, err := d.readStoredHead(f)
	if err != nil {
		return content{}, err
	}
	text, err := d.decode(f, head, stored)
	if err == nil {
		_, err = io.CopyN(io.Discard, text, f.piece.Skip)
	}
	return text, err
}

// readStoredHead returns a file's first bytes, and a reader of the others. Of what is likely to be
// Parquet it asks for no more than those, since a remote file would send on.
func (d *decoders) readStoredHead(f *pieceFile) (head []byte, rest io.Reader, err error) {
	size := f.piece.FileSize
	if size > magic.HeadSize && d.cat.expectsParquet(f.piece.Path.Base()) {
		head = make([]byte, magic.HeadSize)
		_, err := f.ReadAt(head, 0)
		return head, &lateReader{file: f, offset: magic.HeadSize}, err
	}
	if err := f.seek(0); err != nil {
		return nil, nil, err
	}
	rest = io.LimitReader(f, size)
	if size == 0 && hasNoSize(f.stream) {
		rest = f.stream
	}
	head, err = readHead(rest)
	return head, rest, err
}

// lateReader opens a file at an offset when it is first read.
type lateReader struct {
	file   *pieceFile
	offset int64
	rest   io.Reader
}

func (r *lateReader) Read(p []byte) (int, error) {
	if r.rest == nil {
		if err := r.file.seek(r.offset); err != nil {
			return 0, err
		}
		r.rest = io.LimitReader(r.file, r.file.piece.FileSize-r.offset)
	}
	return r.rest.Read(p)
}

// hasNoSize reports whether an open file claims to be empty, as those of /proc do whatever they hold.
func hasNoSize(stream io.Reader) bool {
	file, isLocal := stream.(*os.File)
	if !isLocal {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Size() == 0
}

// storedFormat serves plain text, in a file or a spool.
type storedFormat struct{}

// cutsPerCursor is how many boundaries of one file a goroutine looks up, one after another.
const cutsPerCursor = 64

func (storedFormat) cut(ctx context.Context, p *catPlanner, f *catFile) ([]Piece, error) {
	groups := [][]int64{f.wantedCuts(f.Size)}
	if !f.framing.ReadsAll() {
		groups = slices.Collect(slices.Chunk(groups[0], cutsPerCursor))
	}
	found := make([][]int64, len(groups))
	err := p.overlap.Each(len(groups), func(i int) error {
		stored := f.reader(ctx, p.fs)
		defer stored.closeStream()
		reopen := func(offset int64) (io.Reader, error) {
			return io.LimitReader(stored, f.Size-offset), stored.seek(offset)
		}
		start := f.afterHeader()
		if i > 0 {
			start.Offset = max(start.Offset, groups[i][0]-1)
		}
		text, err := reopen(start.Offset)
		if err == nil {
			found[i], err = p.findCuts(f, records.NewCursor(text, start, reopen), groups[i], f.Size)
		}
		return stored.fail(err)
	})
	return f.piecesBetween(slices.Concat(found...), f.Size), err
}

func (storedFormat) open(_ *decoders, f *pieceFile) (content, error) {
	if f.piece.Length == 0 { // it may stand for an input that has no file
		return content{Reader: bytes.NewReader(nil)}, nil
	}
	return content{Reader: io.LimitReader(f, f.piece.Length), isAsIs: true}, f.seek(f.piece.Start)
}

// decodedFormat serves the start of a file that --limit ends. Each piece decodes all that lies before it.
type decodedFormat struct{}

func (decodedFormat) cut(ctx context.Context, p *catPlanner, f *catFile) ([]Piece, error) {
	var cuts []int64
	err := p.readText(ctx, f, func(text content) error {
		_, err := io.CopyN(io.Discard, text, f.headerLength)
		if err == nil {
			cursor := records.NewCursor(io.LimitReader(text, f.textLength-f.headerLength), f.afterHeader(), nil)
			cuts, err = p.findCuts(f, cursor, f.wantedCuts(f.textLength), f.textLength)
		}
		return err
	})
	return f.piecesBetween(cuts, f.textLength), err
}

func (decodedFormat) open(d *decoders, f *pieceFile) (content, error) {
	text, err := wholeFormat{}.open(d, f)
	if err == nil {
		_, err = io.CopyN(io.Discard, text, f.piece.Start)
	}
	text.Reader = io.LimitReader(text.Reader, f.piece.Length)
	return text, err
}

// bzip2Format lets each mapper decompress its own blocks, since one bzip2 decoder is slower than most mappers.
type bzip2Format struct{}

// minBzip2Piece is the size of the largest bzip2 block. A smaller piece might hold no block's start.
const minBzip2Piece = 900 << 10

func (bzip2Format) cut(_ context.Context, _ *catPlanner, f *catFile) ([]Piece, error) {
	var cuts []int64
	previous := int64(0)
	for _, cut := range f.wantedCuts(f.Size) {
		if min(cut-previous, f.Size-cut) >= minBzip2Piece {
			cuts, previous = append(cuts, cut), cut
		}
	}
	return f.piecesBetween(cuts, f.Size), nil
}

func (bzip2Format) open(_ *decoders, f *pieceFile) (content, error) {
	p := f.piece
	blocks := &bzip2Blocks{split: codec.NewBzip2Split(f, p.Start, p.Start+p.Length), offset: p.Start, ownedEnd: math.MaxInt64}
	lines := &window{stream: blocks, offset: p.Start, end: newBoundary("\n", func() int64 { return blocks.ownedEnd })}
	if p.Start > 0 {
		lines.begin = newBoundary("\n", at(p.Start))
	}
	return content{Reader: lines, packing: codec.Bzip2}, f.seek(p.Start)
}

// piecesBetween returns the pieces of a file from its header to end, given the cuts in any order.
func (f *catFile) piecesBetween(cuts []int64, end int64) []Piece {
	slices.Sort(cuts)
	var pieces []Piece
	start := f.headerLength
	for _, cut := range slices.Compact(append(cuts, end)) {
		piece := f.piece(start, cut-start)
		piece.Form = f.form
		pieces, start = append(pieces, piece), cut
	}
	return pieces
}
