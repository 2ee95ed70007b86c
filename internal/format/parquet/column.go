package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"github.com/gostream/gostream/internal/format/rowtext"
)

var errRowsDiffer = errors.New("its values do not fit the rows of the other columns")

// column is a cursor over the entries of one leaf, in one chunk at a time. It is also the node that
// writes the leaf's values.
type column struct {
	field *field
	print printer
	rows  *Rows

	chunk       *chunk
	in          chunkReader
	entriesLeft int64 // in the pages that have not been read

	page       page
	entry      int // the next of the page's entries
	value      int // the next of the page's values
	dictionary dictionary
}

// dictionary holds a chunk's distinct values as text, so each is printed once.
type dictionary struct {
	loaded bool
	text   []byte
	ends   []int // text[ends[i]:ends[i+1]] is value i
}

func (c *column) fail(cause error) {
	c.rows.fail(damaged("column %s, before byte %d: %v", c.field.path, c.in.offset, cause))
}

func (c *column) startChunk(ch *chunk) {
	if ch.Encryption.Valid {
		c.rows.fail(fmt.Errorf("column %s is encrypted, and cannot be read", c.field.path))
	}
	c.chunk, c.entriesLeft = ch, ch.Meta.Entries
	c.in.reset(c.rows.file, &ch.Meta, c.rows.readAhead())
	c.entry, c.page.entries, c.dictionary.loaded = 0, 0, false
}

// hasEntry reports whether the chunk goes on, and has the next entry's page decoded if so.
func (c *column) hasEntry() bool { return c.entry < c.page.entries || c.nextPage(0) }

// definitionLevel returns that of the next entry, which must exist.
func (c *column) definitionLevel() uint8 {
	switch {
	case !c.hasEntry():
		c.fail(errRowsDiffer)
		return 0
	case c.page.hasNulls:
		return c.page.definitions[c.entry]
	}
	return c.field.definition
}

// repetitionLevel returns that of the next entry of a repeated leaf, or 0 at the chunk's end.
func (c *column) repetitionLevel() uint8 {
	if !c.hasEntry() {
		return 0
	}
	return c.page.repetitions[c.entry]
}

// dropAbsent moves past an entry that stands for no value, and so must have this definition level.
func (c *column) dropAbsent(level uint8) {
	if c.definitionLevel() != level {
		c.fail(errRowsDiffer)
	}
	c.entry++
}

func (c *column) write(dst []byte) []byte {
	if c.definitionLevel() != c.field.definition {
		c.fail(errRowsDiffer)
	}
	if c.rows.err != nil {
		return dst
	}
	i := c.value
	c.entry++
	c.value++
	if c.page.indexed {
		d, index := &c.dictionary, c.page.indexes[i]
		return append(dst, d.text[d.ends[index]:d.ends[index+1]]...)
	}
	return c.print(dst, c.page.values.at(i))
}

// skipRows moves from the chunk's start to that of row number count.
func (c *column) skipRows(count int64) {
	if count == 0 || c.rows.err != nil {
		return
	}
	count -= c.jumpByIndex(count)
	for c.rows.err == nil {
		if c.entry == c.page.entries {
			before := c.in.rowsPassed
			if !c.nextPage(count) {
				c.fail(errRowsDiffer)
				return
			}
			count -= c.in.rowsPassed - before
		}
		if c.field.repetition == 0 || c.page.repetitions[c.entry] == 0 {
			if count == 0 {
				return
			}
			count--
		}
		if c.definitionLevel() == c.field.definition {
			c.value++
		}
		c.entry++
	}
}

// jumpByIndex goes to the page that holds a row, if the file has an index of its pages, and returns
// the first row of that page.
func (c *column) jumpByIndex(row int64) int64 {
	offset, size := c.chunk.PageIndexOffset, int64(c.chunk.PageIndexSize)
	if len(c.in.unread) > 0 || offset <= 0 || size <= 0 || size > min(c.rows.file.dataEnd-offset, readAheadTotal) {
		return 0
	}
	stored := make([]byte, size)
	if err := readAt(c.rows.file.source, stored, offset); err != nil {
		c.rows.fail(err)
		return 0
	}
	var index format.OffsetIndex
	if _, err := decodeThrift(stored, &index); err != nil {
		c.fail(fmt.Errorf("its index of pages: %w", err))
		return 0
	}
	var target format.PageLocation
	for _, page := range index.PageLocations {
		if page.FirstRowIndex <= row {
			target = page
		}
	}
	if target.FirstRowIndex <= 0 || target.Offset <= c.in.offset || target.Offset >= c.in.end {
		return 0
	}
	if index.PageLocations[0].Offset > c.in.offset { // A dictionary comes first.
		c.in.sparing = true
		if header, ok := c.readHeader(); ok && header.Type == format.DictionaryPage {
			c.readPage(&header)
		}
		c.in.sparing = false
	}
	if target.Offset < c.in.offset {
		c.fail(errors.New("its index of pages points into its dictionary"))
		return 0
	}
	c.in.discard(target.Offset - c.in.offset)
	c.entriesLeft -= target.FirstRowIndex // Of a repeated leaf more may be gone, and the chunk's end tells.
	return target.FirstRowIndex
}

// nextPage decodes the next data page that has entries, and reports whether there is one. It passes
// over pages that are known to hold only the next skippable rows, and counts those in c.in.
func (c *column) nextPage(skippable int64) bool {
	c.entry, c.value, c.page.entries = 0, 0, 0
	for c.page.entries == 0 && c.entriesLeft > 0 && c.in.offset < c.in.end && c.rows.err == nil {
		header, ok := c.readHeader()
		if !ok {
			break
		}
		entries, rows := header.counts(c.field)
		if entries < 0 || entries > c.entriesLeft {
			c.fail(fmt.Errorf("a page claims %d values, where %d are left", entries, c.entriesLeft))
			break
		}
		c.entriesLeft -= entries
		switch {
		case rows > 0 && rows <= skippable:
			skippable, c.in.rowsPassed, c.in.sparing = skippable-rows, c.in.rowsPassed+rows, true
			c.in.discard(int64(header.StoredSize))
		case entries > 0 || header.Type == format.DictionaryPage:
			c.readPage(&header)
		default:
			c.in.discard(int64(header.StoredSize))
		}
	}
	c.in.sparing = false
	return c.page.entries > 0
}

func (c *column) readHeader() (header pageHeader, ok bool) {
	// A header is some 20 bytes, unless it has statistics of long values.
	const firstTry, lastTry = 256, 16 << 20
	for size := firstTry; ; size *= 16 {
		data, err := c.in.peek(size)
		if err != nil {
			c.rows.fail(err)
			return header, false
		}
		header = pageHeader{}
		used, err := decodeThrift(data, &header)
		if err == nil {
			c.in.discard(int64(used))
			return header, c.checkSizes(&header, used)
		}
		if len(data) < size || size >= lastTry {
			c.fail(fmt.Errorf("a page's header: %w", err))
			return header, false
		}
	}
}

func (c *column) checkSizes(h *pageHeader, headerSize int) bool {
	if h.Type == format.DictionaryPage {
		c.in.allowForDictionaryHeader(int64(headerSize))
	}
	switch limit := c.rows.pageLimit(); {
	case h.StoredSize < 0 || h.DecodedSize < 0 || int64(h.StoredSize) > c.in.end-c.in.offset:
		c.fail(fmt.Errorf("a page claims %d bytes, where %d are left", h.StoredSize, c.in.end-c.in.offset))
	case int(max(h.StoredSize, h.DecodedSize)) > limit || h.valueCount() > limit/4:
		c.rows.fail(rowtext.TooLong("a page of column "+c.field.path, limit))
	}
	return c.rows.err == nil
}

// readPage reads and decodes the dictionary or data page that follows its header.
func (c *column) readPage(h *pageHeader) {
	stored, err := c.in.peek(int(h.StoredSize))
	if err != nil {
		c.rows.fail(err)
		return
	}
	stored = stored[:h.StoredSize]
	c.in.discard(int64(h.StoredSize))
	switch {
	case h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(stored):
		err = errors.New("a page's checksum does not match")
	case h.Type == format.DictionaryPage:
		err = c.decodeDictionary(h, stored)
	default:
		err = c.decodeDataPage(h, stored)
	}
	if err != nil {
		c.page.entries = 0
		c.fail(err)
	}
}
