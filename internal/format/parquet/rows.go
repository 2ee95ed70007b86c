package parquet

import (
	"cmp"
	"io"
	"slices"

	"github.com/gostream/gostream/internal/format/rowtext"
)

const (
	// A Rows reads ahead this much, shared among its columns, since each read of a remote file costs
	// a request. No read goes outside the wanted chunks.
	readAheadTotal = 16 << 20
	readAheadLeast = 32 << 10
	readAheadMost  = 4 << 20

	// usualPageLimit is above the 100 MB at which DuckDB ends a page. A page must also be able to
	// hold the longest record that is allowed.
	usualPageLimit = 256 << 20
)

// Rows gives the lines of a range of a file.
type Rows struct {
	file          *File
	root          node
	columns       []*column
	maxRecord     int
	mostReadAhead int // for one column

	ranges []rowRange // those not yet started
	rest   rowRange   // of the one being read
	total  int64      // rows in all ranges
	done   int64

	lineStart int
	err       error

	decompressor decompressor
	smallChunks  []byte // see preload
	firstOnly    string // see DropsElements
}

// Rows reads the rows that stand for the offsets from start up to end. Ranges that cover a file
// give each row once, and in order, wherever they are cut.
func (f *File) Rows(start, end int64, o rowtext.Options) (*Rows, error) {
	layout, err := o.Layout(f.root.childNames())
	if err != nil {
		return nil, err
	}
	r, line := f.newRows(f.rowsIn(start, end), o.MaxRecord), &groupNode{end: layout.End}
	for _, cell := range layout.Cells {
		line.add(cell.Before, builder{r}.field(f.root.children[cell.Column], layout.Style))
	}
	r.root = line
	return r, nil
}

func (f *File) newRows(ranges []rowRange, maxRecord int) *Rows {
	r := &Rows{file: f, ranges: ranges, maxRecord: maxRecord, mostReadAhead: readAheadMost}
	for _, rows := range ranges {
		r.total += rows.end - rows.first
	}
	return r
}

// Append appends the next row to dst, without a line end. After the last it returns io.EOF.
func (r *Rows) Append(dst []byte) (line []byte, err error) {
	line = dst
	defer catchPanic(&err)
	if r.rest.first == r.rest.end && r.err == nil {
		r.startRange()
	}
	if r.err != nil {
		return dst, r.err
	}
	r.lineStart = len(dst)
	written := r.root.write(dst)
	r.rest.first++
	r.done++
	r.checkRowEnd()
	if !r.fits(written) {
		return dst, r.err
	}
	return written, nil
}

// Progress is the share of the rows that has been read.
func (r *Rows) Progress() float64 { return float64(r.done) / float64(max(r.total, 1)) }

// Memory estimates the most bytes that reading takes: for each column, what is read ahead, a page
// and a dictionary. The footer does not give the sizes of pages, so a chunk counts as one page up
// to a size that few writers exceed.
func (r *Rows) Memory() (most int64) {
	const largePage = 8 << 20
	for _, rows := range r.ranges {
		var size int64
		for _, c := range r.columns {
			meta := &rows.group.Chunks[c.field.chunk].Meta
			size += min(meta.StoredSize, int64(r.readAhead())) + 3*min(max(meta.DecodedSize, 0), largePage)
		}
		most = max(most, size)
	}
	return most
}

// fail keeps the first error.
func (r *Rows) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// fits reports whether the line that is being written may go on.
func (r *Rows) fits(line []byte) bool {
	if len(line)-r.lineStart > r.maxRecord {
		r.fail(rowtext.TooLong("a row", r.maxRecord))
	}
	return r.err == nil
}

func (r *Rows) readAhead() int {
	return min(max(readAheadTotal/len(r.columns), readAheadLeast), r.mostReadAhead)
}

func (r *Rows) pageLimit() int { return max(usualPageLimit, r.maxRecord) }

func (r *Rows) startRange() {
	if len(r.ranges) == 0 {
		r.fail(io.EOF)
		return
	}
	r.rest, r.ranges = r.ranges[0], r.ranges[1:]
	for _, c := range r.columns {
		c.startChunk(&r.rest.group.Chunks[c.field.chunk])
	}
	r.fail(r.preload())
	for _, c := range r.columns {
		c.skipRows(r.rest.first)
	}
}

// preload reads the chunks that are small enough to be held whole, with one read for each run of
// them that lie side by side. A file of 500 narrow columns then costs one request and not 500.
func (r *Rows) preload() error {
	var small []*chunkReader
	total := 0
	for _, c := range r.columns {
		if size := c.in.end - c.in.offset; size > 0 && size <= int64(r.readAhead()) {
			small, total = append(small, &c.in), total+int(size)
		}
	}
	slices.SortFunc(small, func(a, b *chunkReader) int { return cmp.Compare(a.offset, b.offset) })
	r.smallChunks = resize(r.smallChunks, total)
	for free := r.smallChunks; len(small) > 0; {
		count := 1
		for count < len(small) && small[count].offset == small[count-1].end {
			count++
		}
		if err := readAt(r.file.source, free[:small[count-1].end-small[0].offset], small[0].offset); err != nil {
			return err
		}
		for _, in := range small[:count] {
			size := in.end - in.offset
			in.unread, free = free[:size:size], free[size:]
		}
		small = small[count:]
	}
	return nil
}

// checkRowEnd makes sure that the columns agree on where a row ends, and on where the last does.
// Otherwise a damaged file could mix the values of different rows. A leaf that is not repeated has
// one entry for each row, which Open has checked.
func (r *Rows) checkRowEnd() {
	lastRow := r.rest.first == r.rest.group.Rows
	for _, c := range r.columns {
		if c.field.repetition > 0 && (c.repetitionLevel() != 0 || lastRow && c.hasEntry()) {
			c.fail(errRowsDiffer)
		}
	}
}

// resize returns size elements of any content, in buffer if it has room.
func resize[T any](buffer []T, size int) []T { return slices.Grow(buffer[:0], size)[:size] }
