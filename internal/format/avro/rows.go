package avro

import (
	"errors"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/rowtext"
)

// Rows gives the lines of a range of a file.
type Rows struct {
	container   container
	start, end  int64
	wholeBlocks bool // the range owns the blocks that start in it, and no parts of blocks
	decompress  decompressor
	print       printer

	block      block
	decoder    decoder
	next, stop int64 // the block's next record, and the first that is not the range's
	err        error
}

// Open reads the records that stand for the offsets from start up to end. A block's records are
// spread evenly over its bytes for this, so ranges that cover a file give each record once, and in
// order, wherever they are cut.
func Open(open Opener, start, end int64, o rowtext.Options) (*Rows, error) {
	r := &Rows{container: container{open: open}, start: start, end: end, decoder: decoder{maxRecord: o.MaxRecord}}
	return r.begin(func(root *schema) (printer, error) { return rowPrinter(root, o) })
}

func (r *Rows) begin(newPrinter func(*schema) (printer, error)) (*Rows, error) {
	if err := r.findStart(newPrinter); err != nil {
		return nil, errors.Join(r.container.explain(err), r.Close())
	}
	return r, nil
}

func (r *Rows) findStart(newPrinter func(*schema) (printer, error)) (err error) {
	defer catchPanic(&err)
	c := &r.container
	if err := c.readHeader(); err != nil {
		return err
	}
	if r.decompress, err = newDecompressor(c.codec); err != nil {
		return err
	}
	if r.print, err = newPrinter(c.schema); err != nil {
		return err
	}
	if !r.wholeBlocks {
		return c.seekBefore(r.start)
	}
	found, err := c.seekAfter(r.start, r.end)
	if !found {
		r.err = io.EOF
	}
	return err
}

// Append appends the next record to dst, without a line end. After the last it returns io.EOF.
func (r *Rows) Append(dst []byte) ([]byte, error) {
	for r.next == r.stop && r.err == nil {
		r.err = r.container.explain(r.nextBlock())
	}
	if r.err != nil {
		return dst, r.err
	}
	d := r.startRecord()
	line := r.print(dst, d)
	if len(line)-len(dst) > d.maxRecord {
		d.fail(errTooLong)
	}
	if r.err = r.endRecord(); r.err != nil {
		return dst, r.err
	}
	return line, nil
}

// FirstOffset is the lowest offset that stands for a record. The header lies before it.
func (r *Rows) FirstOffset() int64 { return r.container.firstSync }

// Progress is the share of the range that has been read.
func (r *Rows) Progress() float64 {
	return float64(min(max(r.block.start, r.start), r.end)-r.start) / float64(max(r.end-r.start, 1))
}

// Close closes the file.
func (r *Rows) Close() error { return r.container.close() }

func (r *Rows) startRecord() *decoder {
	r.decoder.budget = r.decoder.maxRecord
	return &r.decoder
}

func (r *Rows) endRecord() error {
	d := &r.decoder
	if r.next++; r.next == r.block.records && len(d.data) > 0 {
		d.fail(errors.New("bytes are left after its last record"))
	}
	return r.blockError(d.err, d.maxRecord)
}

// blockError puts a fault in the current block into words. limit is the size that was exceeded.
func (r *Rows) blockError(err error, limit int) error {
	switch err {
	case nil:
		return nil
	case errTooLong, codec.ErrTooLarge:
		return rowtext.TooLong(fmt.Sprintf("the Avro block at byte %d, or a record in it,", r.block.start), limit)
	}
	return damaged("the block at byte %d: %v", r.block.start, err)
}

// nextBlock reads a block, and goes to the first of its records that the range owns.
func (r *Rows) nextBlock() (err error) {
	defer catchPanic(&err)
	if r.container.position() >= r.end {
		return io.EOF
	}
	limit := max(usualBlockLimit, r.decoder.maxRecord)
	if r.block, err = r.container.readBlock(limit); err != nil {
		return err
	}
	first := int64(0)
	r.next, r.stop = 0, r.block.records
	if !r.wholeBlocks {
		first, r.stop = r.block.recordAt(r.start), r.block.recordAt(r.end)
	}
	if first == r.stop && r.block.records > 0 {
		r.next = r.stop
		return nil
	}
	if r.decoder.data, err = r.decompress(r.block.stored, limit); err != nil {
		return r.blockError(err, limit)
	}
	if r.block.records == 0 && len(r.decoder.data) > 0 {
		return r.blockError(errors.New("it holds data and claims no records"), limit)
	}
	for r.next < first && err == nil {
		r.startRecord().skip(r.container.schema)
		err = r.endRecord()
	}
	return err
}

// recordAt returns how many of the block's records stand before an offset.
func (b *block) recordAt(offset int64) int64 {
	share := float64(min(max(offset, b.start), b.end)-b.start) / float64(b.end-b.start)
	return int64(share * float64(b.records))
}

// catchPanic, deferred, makes an error of a library's panic over damaged data.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("%v", cause)
	}
}
