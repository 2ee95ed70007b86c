package codec

// A bzip2 file is streams, and within a stream nothing is aligned to bytes:
//
//	stream = "BZh", a digit, block*, 48-bit end mark, 32-bit CRC, padding to a byte
//	block  = 48-bit block mark, 32-bit CRC, compressed data
//
// The decoder is our own because Go's libraries can neither start at a block nor
// read the randomized blocks that Hadoop writes for repetitive data.
//
// Compressed data may hold a block mark by chance, so a split looks for its first
// block by passing over marks that do not decode. That hides no damage: from
// there on a split accepts nothing but the format, up to and including the first
// block of the split after it.

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"strings"

	"github.com/gostream/gostream/internal/format/dataio"
)

const (
	blockMark = 0x314159265359
	endMark   = 0x177245385090
	markBits  = 48
)

var (
	errBadBlock = errors.New("a block is damaged")
	errNoHeader = errors.New("no stream starts there")
)

// Bzip2Split decompresses the blocks of a bzip2 file that start in a byte range.
type Bzip2Split struct {
	bits    bitReader
	end     int64 // a block that starts here or later is not this split's
	advance func(*Bzip2Split) error
	err     error

	block      bzip2Block
	blockStart int64
	continued  bool

	streamCRC   uint32
	wholeStream bool // streamCRC covers the stream from its first block
}

// NewBzip2Split reads the blocks that start in [start, end) of a file. The first
// byte of source is the one at start, and source goes on to the end of the file.
func NewBzip2Split(source io.Reader, start, end int64) *Bzip2Split {
	s := new(Bzip2Split)
	s.reset(source, start, end)
	return s
}

func (s *Bzip2Split) reset(source io.Reader, start, end int64) {
	s.bits.in.Reset(source, start)
	s.bits.rewind(0)
	s.block.drop()
	s.end, s.err, s.advance = end, nil, (*Bzip2Split).findBlock
	if start == 0 {
		s.advance = (*Bzip2Split).startStream
	}
}

// Continue lets Read, which has returned io.EOF, go on past the split to the end
// of the file. If no block starts in the split, there may be nothing to go on with.
func (s *Bzip2Split) Continue() { s.continued = true }

func (s *Bzip2Split) Read(p []byte) (int, error) {
	n, err := s.read(p)
	if err == errBadBlock || err == errNoHeader || err == dataio.ErrTruncated {
		err = Bzip2.badData(fmt.Errorf("at byte %d: %w", s.bits.in.Offset(), err))
	}
	return n, err
}

func (s *Bzip2Split) read(p []byte) (int, error) {
	for s.block.empty() && s.err == nil {
		s.err = s.advance(s)
	}
	if s.err != nil {
		return 0, s.err
	}
	if s.blockStart >= s.end && !s.continued {
		return 0, io.EOF
	}
	return s.block.expand(p), nil
}

// startStream reads a stream's header, if the file goes on.
func (s *Bzip2Split) startStream() error {
	if err := s.bits.in.More(); err != nil {
		return err
	}
	if start, _ := s.bits.in.Peek(3); s.bits.in.Offset() > 0 && !strings.HasPrefix("BZh", string(start[:min(len(start), 3)])) {
		return s.skipTrailingBytes()
	}
	magic, level := s.bits.read(24), s.bits.read(8)
	if err := s.bits.failure(); err != nil {
		return err
	}
	if magic != 'B'<<16|'Z'<<8|'h' || level < '1' || level > '9' {
		return errNoHeader
	}
	s.bits.commit()
	s.streamCRC, s.wholeStream, s.advance = 0, true, (*Bzip2Split).readNext
	return nil
}

// skipTrailingBytes passes over what follows the last stream, such as padding or a newline, as
// Hadoop and the bzip2 tool do. A block mark there shows a later stream whose start is damaged.
func (s *Bzip2Split) skipTrailingBytes() error {
	for in := &s.bits.in; ; in.Discard(1) {
		data, err := in.Peek(7)
		if err == dataio.ErrTruncated {
			in.Discard(len(data))
			return io.EOF
		}
		if err != nil {
			return err
		}
		if blockMarkBit(data) >= 0 {
			return errNoHeader
		}
	}
}

// blockMarkBit returns the bit of data's first byte at which a block mark starts, or -1. It looks
// at seven bytes.
func blockMarkBit(data []byte) int {
	var window uint64
	for _, b := range data[:7] {
		window = window<<8 | uint64(b)
	}
	for bit := range 8 {
		if window>>(8-bit)&(1<<markBits-1) == blockMark {
			return bit
		}
	}
	return -1
}

// findBlock decodes the first block that starts in the split.
func (s *Bzip2Split) findBlock() error {
	in := &s.bits.in
	for ; in.Offset() < s.end; in.Discard(1) {
		data, err := in.Peek(7)
		if err == dataio.ErrTruncated {
			break
		}
		if err != nil {
			return err
		}
		if bit := blockMarkBit(data); bit >= 0 {
			s.bits.rewind(bit)
			if err := s.readNext(); err != errBadBlock && err != dataio.ErrTruncated {
				s.advance = (*Bzip2Split).readNext
				return err
			}
		}
	}
	return io.EOF
}

// readNext reads the block or the end of a stream that must come next.
func (s *Bzip2Split) readNext() error {
	mark, crc := s.bits.read(markBits), uint32(s.bits.read(32))
	valid := false
	switch mark {
	case blockMark:
		valid = s.block.decode(&s.bits, crc)
		s.blockStart, s.streamCRC = s.bits.in.Offset(), bits.RotateLeft32(s.streamCRC, 1)^crc
	case endMark:
		valid = !s.wholeStream || crc == s.streamCRC
		s.bits.read(s.bits.count % 8)
		s.advance = (*Bzip2Split).startStream
	}
	err := s.bits.failure()
	if err == nil && !valid {
		err = errBadBlock
	}
	if err != nil {
		s.block.drop()
		return err
	}
	s.bits.commit()
	return nil
}

// bzip2Decoder reads whole files.
type bzip2Decoder struct{ split Bzip2Split }

func (d *bzip2Decoder) Read(p []byte) (int, error) { return d.split.read(p) }

func (d *bzip2Decoder) Reset(source io.Reader) error {
	d.split.reset(source, 0, math.MaxInt64)
	return nil
}
