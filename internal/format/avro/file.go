// Package avro reads the records of an Avro container file as lines of text.
//
//	file  = "Obj" 1, a map that holds the schema and the codec's name, sync, (block, sync)*
//	block = long count of records, long size, the records, compressed as one
//	sync  = 16 random bytes, the same throughout the file
//
// twmb/avro parses the schema. Records go from their stored form straight to text, because the
// library's Go values would lose the order of a map's entries and cost an allocation each.
package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/rowtext"
)

// Magic starts every Avro file.
const Magic = "Obj\x01"

const (
	syncSize      = 16
	maxHeaderSize = 64 << 20

	// usualBlockLimit is far above the 64 KB that most writers use. A block must also be able to hold
	// the longest record that is allowed.
	usualBlockLimit = 256 << 20
)

// damaged reports a file that breaks the format.
func damaged(message string, args ...any) error {
	return fmt.Errorf("not valid Avro data: "+message, args...)
}

// Opener opens the file at an offset. A range that starts at 0 calls it once, so it may be a pipe.
type Opener func(offset int64) (io.ReadCloser, error)

// container reads the header and the blocks of a file.
type container struct {
	open   Opener
	stream io.ReadCloser
	in     dataio.Reader

	schema    *schema
	codec     string
	sync      []byte
	firstSync int64 // its offset, at the header's end
}

// block is a block as it is stored. Its place is that of the sync before it, as in Hadoop.
type block struct {
	start, end int64 // the offsets of the syncs before and after it
	records    int64
	stored     []byte // valid until the container reads on
}

func (c *container) seek(offset int64) (err error) {
	if err := c.close(); err != nil {
		return err
	}
	if c.stream, err = c.open(offset); err != nil {
		c.stream = nil
		return err
	}
	c.in.Reset(c.stream, offset)
	return nil
}

func (c *container) close() error {
	stream := c.stream
	if c.stream = nil; stream == nil {
		return nil
	}
	return stream.Close()
}

// explain names the place at which the file ends too early.
func (c *container) explain(err error) error {
	if errors.Is(err, dataio.ErrTruncated) {
		return damaged("after byte %d: %w", c.in.Offset(), err)
	}
	return err
}

func (c *container) readLong() (int64, error) {
	for size := 1; size <= binary.MaxVarintLen64; size++ {
		data, err := c.in.Peek(size)
		if err != nil {
			return 0, err
		}
		if n, used := binary.Varint(data[:size]); used > 0 {
			c.in.Discard(used)
			return n, nil
		}
	}
	return 0, damaged("a number at byte %d has no end", c.in.Offset())
}

func (c *container) readHeader() error {
	if err := c.seek(0); err != nil {
		return err
	}
	if start, err := c.in.Bytes(len(Magic)); err != nil && err != dataio.ErrTruncated {
		return err
	} else if string(start) != Magic {
		return damaged("it does not start as an Avro file does")
	}
	metadata, err := c.readMetadata()
	if err != nil {
		return err
	}
	c.firstSync = c.in.Offset()
	sync, err := c.in.Bytes(syncSize)
	if err != nil {
		return err
	}
	c.sync, c.codec = bytes.Clone(sync), metadata["avro.codec"]
	c.schema, err = parseSchema([]byte(metadata["avro.schema"]))
	return err
}

func (c *container) readMetadata() (map[string]string, error) {
	metadata := map[string]string{}
	for {
		count, err := c.readLong()
		if err != nil || count == 0 {
			return metadata, err
		}
		if count < 0 { // A size in bytes follows.
			count = -count
			if _, err := c.readLong(); err != nil {
				return nil, err
			}
		}
		for range count {
			key, err := c.readHeaderString()
			if err != nil {
				return nil, err
			}
			if metadata[key], err = c.readHeaderString(); err != nil {
				return nil, err
			}
		}
	}
}

func (c *container) readHeaderString() (string, error) {
	size, err := c.readLong()
	if err != nil {
		return "", err
	}
	if size < 0 || size > maxHeaderSize-c.in.Offset() {
		return "", damaged("its header claims an entry of %d bytes", size)
	}
	text, err := c.in.Bytes(int(size))
	return string(text), err
}

// nextSync reads past the next sync, if one starts before limit.
func (c *container) nextSync(limit int64) (found bool, err error) {
	for c.in.Offset() < limit {
		data, err := c.in.Peek(syncSize)
		if err == dataio.ErrTruncated {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if at := bytes.Index(data, c.sync); at >= 0 {
			found = c.in.Offset()+int64(at) < limit
			c.in.Discard(at + syncSize)
			return found, nil
		}
		c.in.Discard(len(data) - syncSize + 1)
	}
	return false, nil
}

// seekAfter goes to the first block that starts from start up to end, if there is one. The header
// has just been read.
func (c *container) seekAfter(start, end int64) (found bool, err error) {
	if start <= c.firstSync {
		return true, nil
	}
	if err := c.seek(start); err != nil {
		return false, err
	}
	return c.nextSync(end)
}

// seekBefore goes to a block that starts at offset or not long before it. The header has just been
// read. It looks ever further back, since the size of a block is not known.
func (c *container) seekBefore(offset int64) error {
	const firstDistance = 128 << 10
	if offset-firstDistance <= c.firstSync {
		return nil
	}
	for distance := int64(firstDistance); ; distance *= 4 {
		from := max(offset-distance, c.firstSync)
		if err := c.seek(from); err != nil {
			return err
		}
		if found, err := c.nextSync(offset + 1); found || err != nil {
			return err
		}
		if from == c.firstSync {
			return damaged("it has changed while it was read")
		}
	}
}

// position is the offset of the sync that was read last.
func (c *container) position() int64 { return c.in.Offset() - syncSize }

// readBlock reads a block of up to limit bytes and the sync after it, or returns io.EOF.
func (c *container) readBlock(limit int) (b block, err error) {
	b.start = c.position()
	if err := c.in.More(); err != nil {
		return b, err
	}
	if b.records, err = c.readLong(); err != nil {
		return b, err
	}
	size, err := c.readLong()
	switch {
	case err != nil:
		return b, err
	case b.records < 0 || b.records > int64(limit) || size < 0:
		return b, damaged("the block at byte %d claims %d records in %d bytes", b.start, b.records, size)
	case size > int64(limit):
		return b, rowtext.TooLong(fmt.Sprintf("the Avro block at byte %d", b.start), limit)
	}
	data, err := c.in.Bytes(int(size) + syncSize)
	if err != nil {
		return b, err
	}
	if !bytes.Equal(data[size:], c.sync) {
		return b, damaged("the block at byte %d does not end with the file's sync mark", b.start)
	}
	b.stored, b.end = data[:size], c.position()
	return b, nil
}
