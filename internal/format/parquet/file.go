// Package parquet reads the rows of a Parquet file as lines of text.
//
//	file      = "PAR1", row group*, footer, int32 length of the footer, "PAR1"
//	row group = one chunk for each leaf of the schema
//	chunk     = perhaps a dictionary page, then data pages
//
// The footer holds the schema and the place of every chunk. Rows are put together from one page of
// each wanted leaf at a time, so memory does not grow with a row group.
//
// parquet-go decodes the Thrift structures and the values' encodings. The walk over pages is done
// here, so that each size that a file claims is checked before memory is taken for it, and so that
// values become text without being boxed one by one.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sort"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	mark          = "PAR1"
	encryptedMark = "PARE"
	trailerSize   = 8 // the footer's length and the mark
	maxFooterSize = 256 << 20
)

var errEncrypted = errors.New("it is an encrypted Parquet file, which cannot be read")

// damaged reports a file that breaks the format.
func damaged(message string, args ...any) error {
	return fmt.Errorf("not valid Parquet data: "+message, args...)
}

// The parts of the footer that reading needs. Statistics, which are most of it, are passed over.
type (
	footer struct {
		Schema    []format.SchemaElement `thrift:"2,required"`
		RowGroups []rowGroup             `thrift:"4,required"`
		Writer    string                 `thrift:"6,optional"`
	}
	rowGroup struct {
		Chunks []chunk `thrift:"1,required"`
		Rows   int64   `thrift:"3,required"`
	}
	chunk struct {
		OtherFile       string                `thrift:"1,optional"`
		Meta            chunkMeta             `thrift:"3,optional"`
		PageIndexOffset int64                 `thrift:"4,optional"`
		PageIndexSize   int32                 `thrift:"5,optional"`
		Encryption      thrift.Null[struct{}] `thrift:"8,optional"`
	}
	chunkMeta struct {
		Type             format.Type             `thrift:"1,required"`
		Codec            format.CompressionCodec `thrift:"4,required"`
		Entries          int64                   `thrift:"5,required"` // values and nulls
		DecodedSize      int64                   `thrift:"6,required"`
		StoredSize       int64                   `thrift:"7,required"`
		DataOffset       int64                   `thrift:"9,required"`
		DictionaryOffset int64                   `thrift:"11,optional"`
	}
)

// start is the offset of the chunk's first page. Writers put 0 for a page that is not there.
func (m *chunkMeta) start() int64 {
	if m.DictionaryOffset > 0 && (m.DictionaryOffset < m.DataOffset || m.DataOffset == 0) {
		return m.DictionaryOffset
	}
	return m.DataOffset
}

func (g *rowGroup) storedSize() (size int64) {
	for i := range g.Chunks {
		size += g.Chunks[i].Meta.StoredSize
	}
	return size
}

// File is a Parquet file whose footer has been read.
type File struct {
	source  io.ReaderAt
	dataEnd int64 // where the footer starts
	root    *field
	groups  []rowGroup // those that have rows
	bounds  []int64    // see GroupBounds

	shortChunks bool // see allowForDictionaryHeader
}

// Open reads the footer of a file of size bytes.
func Open(source io.ReaderAt, size int64) (_ *File, err error) {
	defer catchPanic(&err)
	f := &File{source: source}
	stored, err := f.readFooter(size)
	if err != nil {
		return nil, err
	}
	var meta footer
	if _, err := decodeThrift(stored, &meta); err != nil {
		return nil, damaged("its footer: %v", err)
	}
	if f.root, err = parseSchema(meta.Schema); err != nil {
		return nil, err
	}
	f.shortChunks = meta.Writer == "parquet-mr" || strings.HasPrefix(meta.Writer, "parquet-mr version 1.2.")
	leaves := f.root.leaves()
	for _, g := range meta.RowGroups {
		if g.Rows == 0 {
			continue
		}
		if err := f.checkGroup(&g, leaves); err != nil {
			return nil, err
		}
		f.groups = append(f.groups, g)
	}
	f.setBounds(size)
	return f, nil
}

func (f *File) readFooter(size int64) ([]byte, error) {
	if size < int64(len(mark))+trailerSize {
		return nil, damaged("it has only %d bytes", size)
	}
	trailer := make([]byte, trailerSize)
	if err := readAt(f.source, trailer, size-trailerSize); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	f.dataEnd = size - trailerSize - length
	switch {
	case string(trailer[4:]) == encryptedMark:
		return nil, errEncrypted
	case string(trailer[4:]) != mark:
		return nil, damaged("it does not end with a footer, so it is truncated, still being written, or in another format")
	case f.dataEnd < int64(len(mark)) || length > maxFooterSize:
		return nil, damaged("its footer claims %d bytes, in a file of %d", length, size)
	}
	stored := make([]byte, length)
	return stored, readAt(f.source, stored, f.dataEnd)
}

func (f *File) checkGroup(g *rowGroup, leaves []*field) error {
	if g.Rows < 0 || len(g.Chunks) != len(leaves) || len(leaves) == 0 {
		return damaged("a row group claims %d rows in %d columns, where the schema has %d", g.Rows, len(g.Chunks), len(leaves))
	}
	for i, leaf := range leaves {
		switch c, m := &g.Chunks[i], &g.Chunks[i].Meta; {
		case c.OtherFile != "":
			return fmt.Errorf("it only lists the row groups of other Parquet files, such as %s", c.OtherFile)
		case c.Encryption.Valid: // The other columns can be read.
			*m = chunkMeta{}
		case m.start() < int64(len(mark)) || m.StoredSize <= 0 || m.StoredSize > f.dataEnd-m.start():
			return damaged("column %s claims %d bytes at byte %d, where the data ends at %d", leaf.path, m.StoredSize, m.start(), f.dataEnd)
		case m.Type != leaf.Type.V:
			return damaged("column %s is stored as %s, where the schema has %s", leaf.path, m.Type, leaf.Type.V)
		case m.Entries < g.Rows || leaf.repetition == 0 && m.Entries != g.Rows:
			return damaged("column %s claims %d values for %d rows", leaf.path, m.Entries, g.Rows)
		}
	}
	return nil
}

// setBounds shares the offsets from 0 to size among the row groups, by their sizes.
func (f *File) setBounds(size int64) {
	f.bounds = make([]int64, len(f.groups)+1)
	for i := range f.groups {
		f.bounds[i+1] = f.bounds[i] + f.groups[i].storedSize() + 1
	}
	for i := 1; i < len(f.bounds); i++ {
		f.bounds[i] = scale(size, f.bounds[i], f.bounds[len(f.groups)])
	}
}

// GroupBounds returns the offsets at which a cut falls between row groups, from 0 to the file's
// size. They are near the groups' real places, and mean something only to Rows. A cut at any other
// offset divides a group's rows in proportion, and both sides decode the pages that it falls in.
func (f *File) GroupBounds() []int64 { return f.bounds }

// HasRows reports whether any row stands for the offsets from start up to end.
func (f *File) HasRows(start, end int64) bool { return len(f.rowsIn(start, end)) > 0 }

// rowRange is the rows of one group from first up to end.
type rowRange struct {
	group      *rowGroup
	first, end int64
}

// rowsIn finds the rows that stand for the offsets from start up to end.
func (f *File) rowsIn(start, end int64) (ranges []rowRange) {
	rowAt := func(i int, offset int64) int64 {
		switch low, high := f.bounds[i], f.bounds[i+1]; {
		case offset <= low:
			return 0
		case offset >= high:
			return f.groups[i].Rows
		default:
			return scale(f.groups[i].Rows, offset-low, high-low)
		}
	}
	first := sort.Search(len(f.groups), func(i int) bool { return f.bounds[i+1] >= start })
	for i := first; i < len(f.groups) && f.bounds[i] < end; i++ {
		if r := (rowRange{&f.groups[i], rowAt(i, start), rowAt(i, end)}); r.first < r.end {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// scale returns n * part / whole without overflow. part is at most whole.
func scale(n, part, whole int64) int64 {
	high, low := bits.Mul64(uint64(n), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}

// readAt fills p.
func readAt(source io.ReaderAt, p []byte, offset int64) error {
	n, err := source.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case err == io.EOF:
		return damaged("it is truncated at byte %d", offset+int64(n))
	}
	return err
}

// decodeThrift decodes the structure that data starts with, and returns its size.
func decodeThrift(data []byte, into any) (size int, err error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err = thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

// catchPanic, deferred, makes an error of a decoder's panic over damaged data.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("%v", cause)
	}
}
