package extsort

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
)

// On disk a block lies in a frame:
//
//	header = uint8 version, uint8 flags, uint16 length of the block's last key,
//	         uint32 length of the block, uint32 its length as stored,
//	         uint32 CRC-32C of the body, uint32 CRC-32C of the 16 bytes before
//	body   = the last key if it is short, the block
//
// The key lets a merge plan its work before anything is decompressed.
const (
	frameVersion = 1
	frameHeader  = 20
	maxFrameKey  = 512
	writeBytes   = 256 << 10

	flagKey   = 1 // the body starts with the key
	flagPlain = 2 // the block is not compressed

	// Compression that does not halve a block costs more time than a disk would take for the difference.
	// A sparing writer follows such a block with this many times its size in plain ones, and then tries again.
	plainStretch = 63
)

// ErrDamaged marks stored records that are not as they were written.
var ErrDamaged = errors.New("the sorted data is damaged")

// Compression packs the blocks of spills. It is used by several goroutines at once.
type Compression interface {
	// Pack appends the packed form of block to dst.
	Pack(dst, block []byte) ([]byte, error)
	// Unpack fills block, which has the length that was packed.
	Unpack(block, packed []byte) error
}

type s2Compression struct{}

func (s2Compression) Pack(dst, block []byte) ([]byte, error) {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(block)))
	//lint:ignore SA1019 S2 is frozen, not faulty, and its successor would be one more module.
	return dst[:len(dst)+len(s2.Encode(dst[len(dst):cap(dst)], block))], nil
}

func (s2Compression) Unpack(block, packed []byte) error {
	if n, err := s2.DecodedLen(packed); err != nil || n != len(block) {
		return ErrDamaged
	}
	_, err := s2.Decode(block, packed)
	return err
}

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

type frameInfo struct {
	hasKey, plain               bool
	keyLen, blockLen, packedLen int
	bodySum                     uint32
}

func (f frameInfo) bodyLen() int { return f.keyLen + f.packedLen }

// parseFrame decodes a header that has left bytes after it in its segment.
func parseFrame(header []byte, left int64) (frameInfo, error) {
	if checksum(header[:16]) != le.Uint32(header[16:]) {
		return frameInfo{}, fmt.Errorf("%w: a block's header has a wrong checksum", ErrDamaged)
	}
	if header[0] != frameVersion {
		return frameInfo{}, fmt.Errorf("sorted data of version %d, where this gostream reads version %d", header[0], frameVersion)
	}
	f := frameInfo{header[1]&flagKey != 0, header[1]&flagPlain != 0, int(le.Uint16(header[2:])), int(le.Uint32(header[4:])), int(le.Uint32(header[8:])), le.Uint32(header[12:])}
	if int64(f.bodyLen()) > left || f.blockLen > MaxRecord+2*blockBytes || f.plain && f.packedLen != f.blockLen {
		return frameInfo{}, fmt.Errorf("%w: a block is cut short", ErrDamaged)
	}
	return f, nil
}

func (f frameInfo) check(body []byte) error {
	if checksum(body) != f.bodySum {
		return fmt.Errorf("%w: a block has a wrong checksum", ErrDamaged)
	}
	return nil
}

// frameWriter writes blocks as frames and notes the segments that they form.
type frameWriter struct {
	blocks      blockWriter
	compression Compression
	sparing     bool
	plainLeft   int // bytes that are still to be written plain
	out         io.Writer
	origin      int64 // where out stood at first
	pending     []byte
	written     int64 // with what is pending
	rawBytes    int64
	open        Segment
	segments    []Segment
	// onFrame, if set, is told each block's last key and where its frame ends.
	onFrame func(lastKey []byte, end int64)
}

func newFrameWriter(out io.Writer, compression Compression) *frameWriter {
	w := &frameWriter{compression: compression, out: out}
	w.blocks.endBlock = w.writeBlock
	w.blocks.endSegment = w.endSegment
	return w
}

func (w *frameWriter) writeBlock(block []byte) error {
	start, key := len(w.pending), lastKey(block)
	header := [frameHeader]byte{frameVersion}
	w.pending = append(w.pending, header[:]...)
	if len(key) <= maxFrameKey {
		header[1] = flagKey
		le.PutUint16(header[2:], uint16(len(key)))
		w.pending = append(w.pending, key...)
	}
	packedStart := len(w.pending)
	if w.plainLeft > 0 {
		header[1] |= flagPlain
		w.pending, w.plainLeft = append(w.pending, block...), w.plainLeft-len(block)
	} else if err := w.pack(block); err != nil {
		return err
	}
	frame := w.pending[start:]
	copy(frame, header[:4])
	le.PutUint32(frame[4:], uint32(len(block)))
	le.PutUint32(frame[8:], uint32(len(w.pending)-packedStart))
	le.PutUint32(frame[12:], checksum(frame[frameHeader:]))
	le.PutUint32(frame[16:], checksum(frame[:16]))
	if w.onFrame != nil {
		w.onFrame(key, w.written+int64(len(frame)))
	}
	w.blocks.buf = w.blocks.buf[:0]
	return w.added(len(frame), len(block))
}

func (w *frameWriter) pack(block []byte) (err error) {
	start := len(w.pending)
	w.pending, err = w.compression.Pack(w.pending, block)
	if w.sparing && len(w.pending)-start > len(block)/2 {
		w.plainLeft = plainStretch * len(block)
	}
	return err
}

// added accounts for the frame at the end of pending.
func (w *frameWriter) added(frameLen, blockLen int) error {
	w.written += int64(frameLen)
	w.rawBytes += int64(blockLen)
	w.open.blockBytes += int64(blockLen)
	w.open.maxBlock = max(w.open.maxBlock, blockLen)
	// A write that starts and ends at round offsets gets its cache from the kernel in few, large pieces.
	return w.writePending(len(w.pending) - int((w.origin+w.written)%writeBytes))
}

// copyFrames checks and writes the frames in the next length bytes of r.
func (w *frameWriter) copyFrames(ctx context.Context, r io.Reader, length int64) error {
	readMore := func(n int) ([]byte, error) {
		start := len(w.pending)
		w.pending = slices.Grow(w.pending, n)[:start+n]
		length -= int64(n)
		_, err := io.ReadFull(r, w.pending[start:])
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			err = fmt.Errorf("%w: it is cut short", ErrDamaged)
		}
		return w.pending[start:], err
	}
	for length > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		header, err := readMore(frameHeader)
		if err != nil {
			return err
		}
		frame, err := parseFrame(header, length)
		if err != nil {
			return err
		}
		body, err := readMore(frame.bodyLen())
		if err != nil {
			return err
		}
		if err := frame.check(body); err != nil {
			return err
		}
		if err := w.added(frameHeader+len(body), frame.blockLen); err != nil {
			return err
		}
	}
	return nil
}

func (w *frameWriter) endSegment(part int) {
	if w.open.length = w.written - w.open.offset; w.open.length > 0 {
		w.open.Part = part
		w.segments = append(w.segments, w.open)
	}
	w.open = Segment{offset: w.written}
}

func (w *frameWriter) flush() error { return w.writePending(len(w.pending)) }

// writePending writes the first n pending bytes, if n is above zero.
func (w *frameWriter) writePending(n int) error {
	if n <= 0 {
		return nil
	}
	_, err := w.out.Write(w.pending[:n])
	w.pending = w.pending[:copy(w.pending, w.pending[n:])]
	return err
}
