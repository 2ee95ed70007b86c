package parquet

// A data page holds repetition levels, definition levels and values, in that order. Levels that can
// only be 0 are left out. Version 1 compresses all three and puts a length before each list of
// levels. Version 2 compresses only the values, and has the lengths in its header.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var errShortPage = errors.New("a page holds fewer values than it claims")

type pageHeader struct {
	Type        format.PageType                          `thrift:"1,required"`
	DecodedSize int32                                    `thrift:"2,required"`
	StoredSize  int32                                    `thrift:"3,required"`
	CRC         int32                                    `thrift:"4,optional"`
	V1          thrift.Null[format.DataPageHeader]       `thrift:"5,optional"`
	Dictionary  thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
	V2          thrift.Null[format.DataPageHeaderV2]     `thrift:"8,optional"`
}

// counts returns the entries of a data page, and its rows if the header tells them.
func (h *pageHeader) counts(f *field) (entries, rows int64) {
	switch h.Type {
	case format.DataPage:
		entries = int64(h.V1.V.NumValues)
	case format.DataPageV2:
		entries, rows = int64(h.V2.V.NumValues), int64(h.V2.V.NumRows)
	}
	if f.repetition == 0 {
		rows = entries
	}
	return entries, rows
}

func (h *pageHeader) valueCount() int {
	return int(max(h.V1.V.NumValues, h.V2.V.NumValues, h.Dictionary.V.NumValues))
}

// page is a decoded data page. Its buffers are used again for the next.
type page struct {
	entries     int
	repetitions []uint8 // of a repeated leaf
	definitions []uint8 // if hasNulls
	hasNulls    bool

	indexed bool    // the values are in the chunk's dictionary
	indexes []int32 // if indexed
	values  values  // if not

	decompressed []byte
}

func (c *column) decompress(stored []byte, size int) ([]byte, error) {
	if c.chunk.Meta.Codec == format.Uncompressed || len(stored) == 0 {
		return stored, nil
	}
	var err error
	c.page.decompressed, err = c.rows.decompressor.decompress(c.chunk.Meta.Codec, c.page.decompressed, stored, size)
	return c.page.decompressed, err
}

func (c *column) decodeDictionary(h *pageHeader, stored []byte) error {
	count, d := int(h.Dictionary.V.NumValues), &c.dictionary
	if count < 0 || d.loaded {
		return errors.New("a dictionary is out of place, or claims a negative size")
	}
	data, err := c.decompress(stored, int(h.DecodedSize))
	if err != nil {
		return err
	}
	if err := c.page.values.decode(c.field, format.Plain, data, count, c.rows.pageLimit()); err != nil {
		return err
	}
	d.loaded, d.text, d.ends = true, d.text[:0], append(d.ends[:0], 0)
	for i := range count {
		d.text = c.print(d.text, c.page.values.at(i))
		d.ends = append(d.ends, len(d.text))
	}
	return nil
}

func (c *column) decodeDataPage(h *pageHeader, stored []byte) error {
	p, decodeLevels, encoding := &c.page, c.decodeLevelsV1, h.V1.V.Encoding
	if h.Type == format.DataPageV2 {
		decodeLevels, encoding = c.decodeLevelsV2, h.V2.V.Encoding
	}
	entries, _ := h.counts(c.field)
	p.entries = int(entries)
	data, err := decodeLevels(h, stored)
	if err != nil {
		return err
	}
	if isFirst := c.entriesLeft+entries == c.chunk.Meta.Entries; isFirst && c.field.repetition > 0 && p.repetitions[0] != 0 {
		return errors.New("its first value continues a row")
	}
	count := p.entries
	if c.field.definition > 0 {
		count = bytes.Count(p.definitions, []byte{c.field.definition})
	}
	p.hasNulls = count < p.entries
	//lint:ignore SA1019 Writers should no longer use PlainDictionary, but DuckDB and older tools do.
	p.indexed = encoding == format.PlainDictionary || encoding == format.RLEDictionary
	switch {
	case count == 0:
		return nil
	case p.indexed:
		return c.decodeIndexes(data, count)
	default:
		return p.values.decode(c.field, encoding, data, count, c.rows.pageLimit())
	}
}

// decodeLevelsV1 decodes a page's levels, and returns its encoded values.
func (c *column) decodeLevelsV1(h *pageHeader, stored []byte) ([]byte, error) {
	data, err := c.decompress(stored, int(h.DecodedSize))
	next := func(levels *[]uint8, highest uint8, encoding format.Encoding) {
		if err != nil || highest == 0 {
			return
		}
		start, end := 0, (c.page.entries*bits.Len8(highest)+7)/8
		if encoding != format.BitPacked && len(data) >= 4 {
			start, end = 4, 4+int(binary.LittleEndian.Uint32(data))
		}
		if end > len(data) {
			err = errShortPage
			return
		}
		*levels, err = decodeLevels(*levels, data[start:end], encoding, highest, c.page.entries)
		data = data[end:]
	}
	next(&c.page.repetitions, c.field.repetition, h.V1.V.RepetitionLevelEncoding)
	next(&c.page.definitions, c.field.definition, h.V1.V.DefinitionLevelEncoding)
	return data, err
}

// decodeLevelsV2 decodes a page's levels, and returns its encoded values.
func (c *column) decodeLevelsV2(h *pageHeader, stored []byte) (data []byte, err error) {
	p, v2 := &c.page, &h.V2.V
	middle := int(v2.RepetitionLevelsByteLength)
	end := middle + int(v2.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > min(len(stored), int(h.DecodedSize)) {
		return nil, errShortPage
	}
	if p.repetitions, err = decodeLevels(p.repetitions, stored[:middle], format.RLE, c.field.repetition, p.entries); err != nil {
		return nil, err
	}
	if p.definitions, err = decodeLevels(p.definitions, stored[middle:end], format.RLE, c.field.definition, p.entries); err != nil {
		return nil, err
	}
	if v2.IsCompressed.Valid && !v2.IsCompressed.V {
		return stored[end:], nil
	}
	return c.decompress(stored[end:], int(h.DecodedSize)-end)
}

// decodeLevels decodes count levels from 0 to highest into buffer.
func decodeLevels(buffer, data []byte, encoding format.Encoding, highest uint8, count int) (levels []uint8, err error) {
	width := bits.Len8(highest)
	switch {
	case highest == 0:
		return buffer[:0], nil
	case encoding == format.BitPacked:
		levels, err = (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(buffer, data)
	default:
		if data, err = runsFor(data, width, count); err == nil {
			levels, err = (&rle.Encoding{BitWidth: width}).DecodeLevels(buffer, data)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(levels) < count {
		return nil, errShortPage
	}
	for _, level := range levels[:count] {
		if level > highest {
			return nil, fmt.Errorf("a page has the level %d, where the schema allows %d", level, highest)
		}
	}
	return levels[:count], nil
}

// decodeIndexes decodes places in the dictionary: a byte that gives their width, then runs.
func (c *column) decodeIndexes(data []byte, count int) error {
	if len(data) == 0 || !c.dictionary.loaded {
		return errors.New("a page lacks its values or its dictionary")
	}
	p, width := &c.page, int(data[0])
	runs, err := runsFor(data[1:], width, count)
	if err != nil {
		return err
	}
	if width == 0 {
		p.indexes = resize(p.indexes, count)
		clear(p.indexes)
	} else if p.indexes, err = (&rle.Encoding{BitWidth: width}).DecodeInt32(p.indexes, runs); err != nil {
		return err
	}
	size := uint32(len(c.dictionary.ends) - 1)
	for _, index := range p.indexes[:count] {
		if uint32(index) >= size {
			return fmt.Errorf("a page asks for value %d of a dictionary of %d", index, size)
		}
	}
	return nil
}

// runsFor returns the runs at the start of data that hold count numbers of width bits. The library
// decodes all that it is given, so without this a damaged length of a run could take gigabytes.
//
//	run = varint n<<1, a number that stands n times | varint n<<1|1, n groups of 8 packed numbers
func runsFor(data []byte, width, count int) ([]byte, error) {
	const mostPadding = 4096 // numbers that a writer may add to fill its last run
	at := 0
	for left := count; left > 0; {
		header, used := binary.Uvarint(data[at:])
		if used <= 0 || header>>1 > uint64(left+mostPadding) {
			return nil, errShortPage
		}
		at += used
		numbers, size, needed := int(header>>1), (width+7)/8, (width+7)/8
		if header&1 == 1 {
			numbers, size = 8*numbers, numbers*width
			needed = (min(numbers, left)*width + 7) / 8
		}
		if needed > len(data)-at {
			return nil, errShortPage
		}
		if size > len(data)-at { // Some writers leave out the padding of the last run.
			return append(bytes.Clone(data), make([]byte, at+size-len(data))...), nil
		}
		at, left = at+size, left-numbers
	}
	return data[:at], nil
}
