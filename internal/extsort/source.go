package extsort

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/valyala/bytebufferpool"
)

// block is one block of a segment during a merge. The batches that share it each hold a reference.
// Of a spilled block the planner reads only the header; the first worker to need its records reads the rest.
type block struct {
	run     *Run
	offset  int64 // in the run
	size    int
	lastKey []byte
	data    []byte // followed by slack; nil until a spilled block is opened

	frame      frameInfo
	buffer     *bytebufferpool.ByteBuffer // holds data, if the block is spilled
	once       sync.Once
	err        error
	references atomic.Int32
}

// open returns the block's records and marks, which are valid while the caller holds its reference.
func (b *block) open() (records, marks []byte, err error) {
	if b.run.file != nil {
		b.once.Do(func() { b.err = b.read() })
		if b.err != nil {
			return nil, nil, b.err
		}
	}
	records, marks = splitBlock(b.data)
	return records, marks, nil
}

// read reads, checks and decompresses a spilled block.
func (b *block) read() error {
	body, err := newBuffer(b.frame.bodyLen())
	if err != nil {
		return err
	}
	if b.frame.plain {
		b.buffer = body
	} else {
		defer freeBuffer(body)
	}
	if err := b.run.readAt(body.B, b.offset+frameHeader); err != nil {
		return err
	}
	if err := b.frame.check(checksum(body.B)); err != nil {
		return b.run.readError(err)
	}
	stored := body.B[b.frame.keyLen:]
	if b.frame.plain {
		b.data = stored
		return nil
	}
	if b.buffer, err = newBuffer(b.size); err != nil {
		return err
	}
	b.data = b.buffer.B
	return b.run.readError(b.run.store.compression.Unpack(b.data, stored))
}

// keyInData reports whether lastKey is valid only while the block is held.
func (b *block) keyInData() bool { return b.run.file != nil && !b.frame.hasKey }

func (b *block) hold() *block {
	b.references.Add(1)
	return b
}

// release may be called on nil.
func (b *block) release() {
	if b == nil {
		return
	}
	switch left := b.references.Add(-1); {
	case left == 0:
		freeBuffer(b.buffer)
	case left < 0:
		panic("extsort: a block was released more often than it was held")
	}
}

// source finds the blocks of a segment in order.
type source struct {
	run         *Run
	offset, end int64
}

// next returns the following block with one reference, or nil after the last.
// scratch has room for a frame's header and key.
func (s *source) next(scratch []byte) (*block, error) {
	if s.offset == s.end {
		return nil, nil
	}
	b := (&block{run: s.run, offset: s.offset}).hold()
	if s.run.file == nil {
		b.size = int(le.Uint32(s.run.memory[s.offset:]))
		b.data = s.run.memory[s.offset+blockLengthBytes:][:b.size]
		b.lastKey = lastKey(b.data)
		s.offset += int64(blockLengthBytes + b.size)
		return b, nil
	}

	left := s.end - s.offset
	err := s.run.readAt(scratch[:min(int64(len(scratch)), left)], s.offset)
	if err != nil {
		return nil, err
	}
	if b.frame, err = parseFrame(scratch, left-frameHeader); err != nil {
		return nil, s.run.readError(err)
	}
	b.size = b.frame.blockLen
	s.offset += int64(frameHeader + b.frame.bodyLen())
	if b.frame.hasKey {
		b.lastKey = bytes.Clone(scratch[frameHeader:][:b.frame.keyLen])
		return b, nil
	}
	if _, _, err := b.open(); err != nil {
		b.release()
		return nil, err
	}
	b.lastKey = lastKey(b.data)
	return b, nil
}

// first returns the first block that has a key at or after from, as next does.
func (s *source) first(from, scratch []byte) (*block, error) {
	if len(from) == 0 {
		return s.next(scratch)
	}
	if err := s.seek(from, scratch); err != nil {
		return nil, err
	}
	var skipped *block
	defer func() { skipped.release() }()
	b, err := s.next(scratch)
	for b != nil && bytes.Compare(b.lastKey, from) < 0 {
		skipped.release()
		skipped = b
		b, err = s.next(scratch)
	}
	if skipped == nil || err != nil {
		return b, err
	}
	// The keys that led here have not been checked. If the last is whole, it was right to skip all before it.
	if _, _, err := skipped.open(); err != nil {
		b.release()
		return nil, err
	}
	return b, nil
}

// seek moves to the last of the run's seek points whose block ends before from, if there is one.
func (s *source) seek(from, scratch []byte) error {
	for low, high := 0, int(s.run.seekPoints)-1; low <= high; {
		middle := (low + high) / 2
		offset, err := s.run.seekPoint(middle)
		if err != nil {
			return err
		}
		b, err := (&source{s.run, offset, s.end}).next(scratch)
		if err != nil {
			return err
		}
		if bytes.Compare(b.lastKey, from) < 0 {
			s.offset, low = offset, middle+1
		} else {
			high = middle - 1
		}
		b.release()
	}
	return nil
}
