package extsort

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/valyala/bytebufferpool"
)

var blockPool bytebufferpool.Pool

// block is one block of a segment during a merge. The batches that share it each hold a reference,
// and the first to need its records decompresses it.
type block struct {
	size    int
	lastKey []byte
	data    []byte // followed by slack
	mapped  bool   // as its segment is
	lone    bool   // data is one record, with no marks
	left    int64  // the stored bytes from its start to its segment's end

	file            SpillFile // nil for a block in memory, which needs none of the rest
	packed          []byte    // nil if it was stored plain
	frame, unpacked *bytebufferpool.ByteBuffer
	once            sync.Once
	err             error
	references      atomic.Int32
}

func blockBuffer(size int) *bytebufferpool.ByteBuffer {
	b := sized(&blockPool, max(size+size/16, blockBytes+blockBytes/8)+slack)
	b.B = b.B[:size]
	return b
}

func (b *block) open(compression Compression) (records, marks []byte, err error) {
	if b.packed != nil {
		b.once.Do(func() {
			b.unpacked = blockBuffer(b.size)
			b.data = b.unpacked.B
			if err := compression.Unpack(b.data, b.packed); err != nil {
				b.err = readError(b.file, err)
			}
		})
	}
	if b.lone || b.err != nil {
		return b.data, nil, b.err
	}
	records, marks = splitBlock(b.data)
	return records, marks, nil
}

func (b *block) hold() *block {
	b.references.Add(1)
	return b
}

func (b *block) release() {
	if b.references.Add(-1) == 0 && b.file != nil {
		recycle(&blockPool, b.frame)
		if b.unpacked != nil {
			recycle(&blockPool, b.unpacked)
		}
	}
}

func readError(file SpillFile, err error) error {
	return &SpillError{fmt.Errorf("%s: %w", file.Name(), err)}
}

// source reads the blocks of a segment in order. It consumes its copy of the segment.
type source struct {
	Segment
	header    [frameHeader]byte // of the next frame, read together with the frame before
	hasHeader bool
}

// next returns the following block with one reference, or nil after the last.
func (s *source) next(compression Compression) (*block, error) {
	if len(s.memory) > 0 {
		size := int(le.Uint32(s.memory))
		data, left := s.memory[4:4+size], int64(len(s.memory))
		s.memory = s.memory[4+size:]
		return (&block{size: size, lastKey: lastKey(data), data: data, mapped: s.mapped, left: left}).hold(), nil
	}
	if len(s.listed) > 0 {
		record, left := s.listed[0], s.blockBytes
		s.listed, s.blockBytes = s.listed[1:], left-int64(len(record))
		return (&block{size: len(record), lastKey: keyAt(record), data: record, mapped: true, lone: true, left: left}).hold(), nil
	}
	if s.length == 0 {
		return nil, nil
	}
	b, hasKey, err := s.readFrame()
	if err != nil {
		return nil, readError(s.file, err)
	}
	if !hasKey {
		if _, _, err := b.open(compression); err != nil {
			return nil, err
		}
		b.lastKey = lastKey(b.data)
	}
	return b.hold(), nil
}

func (s *source) readFrame() (b *block, hasKey bool, err error) {
	if !s.hasHeader {
		if err := s.read(s.header[:], s.offset); err != nil {
			return nil, false, err
		}
		s.hasHeader = true
	}
	left := s.length - frameHeader
	info, err := parseFrame(s.header[:], left)
	if err != nil {
		return nil, false, err
	}
	frame := blockBuffer(int(min(int64(info.bodyLen()+frameHeader), left)))
	if err := s.read(frame.B, s.offset+frameHeader); err != nil {
		return nil, false, err
	}
	body := frame.B[:info.bodyLen()]
	copy(s.header[:], frame.B[len(body):])
	s.offset += int64(frameHeader + len(body))
	s.length -= int64(frameHeader + len(body))
	b = &block{size: info.blockLen, lastKey: body[:info.keyLen], file: s.file, packed: body[info.keyLen:], frame: frame, left: frameHeader + left}
	if info.plain {
		b.data, b.packed = b.packed, nil
	}
	return b, info.hasKey, info.check(body)
}

func (s *source) read(p []byte, offset int64) error {
	_, err := s.file.ReadAt(p, offset)
	if err == io.EOF {
		return fmt.Errorf("%w: it is cut short", ErrDamaged)
	}
	return err
}
