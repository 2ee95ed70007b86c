package extsort

import (
	"slices"

	"github.com/valyala/bytebufferpool"
)

// Form is how sorted records are laid out in a chunk. No record spans two chunks, but for a long one in the form Values.
type Form uint8

const (
	Joined Form = iota // each key, then its value, with nothing between them
	Values             // the values alone, each of which AppendValue made
	Framed             // for EachRecord
)

// AppendValue appends a value for the form Values: a byte that counts how much of its start
// it shares with its key, and then the rest. A sort key often starts as its line does.
func AppendValue(dst, key, value []byte) []byte {
	limit, shared := min(len(key), len(value), 255), 0
	for shared+8 <= limit && le.Uint64(key[shared:shared+8]) == le.Uint64(value[shared:shared+8]) {
		shared += 8
	}
	return append(append(dst, byte(shared)), value[shared:]...)
}

// WholeValue undoes AppendValue, given at least the first 255 bytes of the key.
func WholeValue(key, stored []byte) []byte { return slices.Concat(key[:stored[0]], stored[1:]) }

const (
	chunkBytes = 256 << 10
	// minInPlaceBytes is the size from which a record is not copied, but is a chunk of its own where it lies.
	minInPlaceBytes = 64 << 10
	chunkCapacity   = chunkBytes + minInPlaceBytes
)

func newChunk() *bytebufferpool.ByteBuffer { return pooledBuffer(chunkCapacity) }

// chunker gathers records into chunks.
type chunker struct {
	form        Form
	chunk       *bytebufferpool.ByteBuffer
	send        func() error              // disposes of the full chunk's content, and may replace the chunk
	sendInPlace func(record []byte) error // takes a chunk that lies in a block or an arena
	whole       []byte                    // a value that is repeated
}

// add appends the record at the start of b, whose parsed header it is given.
func (c *chunker) add(b []byte, header, keyLen, size, count uint32) error {
	var start []byte // what comes before b
	switch c.form {
	case Joined:
		b = b[header : header+size]
	case Values:
		key, value := b[header:header+keyLen], b[header+keyLen:header+size]
		start, b = key[:value[0]], value[1:]
	default:
		b, count = b[:header+size], 1
	}
	switch {
	case len(start)+len(b) >= minInPlaceBytes:
		return c.addInPlace(start, b, int(count))
	case count > 1 && len(start) > 0:
		c.whole = append(append(c.whole[:0], start...), b...)
		return c.repeat(c.whole, int(count))
	case count > 1:
		return c.repeat(b, int(count))
	case len(start) > 0:
		c.chunk.B = append(c.chunk.B, start...)
	}
	c.chunk.B = append(c.chunk.B, b...)
	if len(c.chunk.B) >= chunkBytes {
		return c.flush()
	}
	return nil
}

// addInPlace sends a long record count times, with no copy of its rest.
func (c *chunker) addInPlace(start, rest []byte, count int) error {
	for range count {
		c.chunk.B = append(c.chunk.B, start...)
		if err := c.flush(); err != nil {
			return err
		}
		if err := c.sendInPlace(rest); err != nil {
			return err
		}
	}
	return nil
}

// repeat appends count copies of b, doubling what it has copied so far.
func (c *chunker) repeat(b []byte, count int) error {
	for count > 0 && len(b) > 0 {
		out, n := c.chunk.B, count
		if room := chunkBytes - len(out); n*len(b) > room {
			n = room/len(b) + 1
		}
		start, end := len(out), len(out)+n*len(b)
		for out = append(out, b...); len(out) < end; {
			out = append(out, out[start:start+min(len(out)-start, end-len(out))]...)
		}
		c.chunk.B, count = out, count-n
		if len(out) >= chunkBytes {
			if err := c.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *chunker) flush() error {
	if len(c.chunk.B) == 0 {
		return nil
	}
	err := c.send()
	c.chunk.Reset()
	return err
}
