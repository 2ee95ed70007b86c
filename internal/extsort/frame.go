package extsort

import (
	"cmp"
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
// The key lets a merge plan its work before the block is read.
const (
	frameVersion = 1
	frameHeader  = 20
	maxFrameKey  = 512
	writeBytes   = 256 << 10

	flagKey   = 1 // the body starts with the key
	flagPlain = 2 // the block is not compressed

	// Compression that does not halve a block costs more time than a disk would take for the difference.
	// Unless it must pack all, a writer follows such a block with this many times its size in plain ones, and then tries again.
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

func checksum(b []byte) uint32 { return extendChecksum(0, b) }

func extendChecksum(sum uint32, b []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), b)
}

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
	if int64(f.bodyLen()) > left || f.keyLen > maxFrameKey || f.blockLen > MaxRecord+2*blockBytes || f.plain && f.packedLen != f.blockLen {
		return frameInfo{}, fmt.Errorf("%w: a block is cut short", ErrDamaged)
	}
	return f, nil
}

// appendHeader is the reverse of parseFrame.
func (f frameInfo) appendHeader(b []byte) []byte {
	var flags byte
	if f.hasKey {
		flags |= flagKey
	}
	if f.plain {
		flags |= flagPlain
	}
	start := len(b)
	b = le.AppendUint16(append(b, frameVersion, flags), uint16(f.keyLen))
	b = le.AppendUint32(le.AppendUint32(le.AppendUint32(b, uint32(f.blockLen)), uint32(f.packedLen)), f.bodySum)
	return le.AppendUint32(b, checksum(b[start:]))
}

// check is given the checksum of the body as it was read.
func (f frameInfo) check(bodySum uint32) error {
	if bodySum != f.bodySum {
		return fmt.Errorf("%w: a block has a wrong checksum", ErrDamaged)
	}
	return nil
}

// frameWriter writes blocks as frames and notes the segments that they form.
type frameWriter struct {
	blocks      blockWriter
	table       tableWriter
	compression Compression
	packAll     bool
	plainLeft   int // bytes that are still to be written plain
	out         io.Writer
	origin      int64 // where out stood at first
	pending     []byte
	written     int64 // with what is pending
	// onFrame, if set, is told each block's last key and where its frame ends.
	onFrame func(lastKey []byte, end int64)
}

func newFrameWriter(out io.Writer, compression Compression, packAll bool) *frameWriter {
	w := &frameWriter{compression: compression, packAll: packAll, out: out}
	w.blocks.endBlock, w.blocks.addLong, w.blocks.endSegment = w.writeBlock, w.writeLongRecord, w.table.endSegment
	return w
}

// newFrame returns the start of the description of a block's frame, and the key that goes into its body.
func newFrame(lastKey []byte, blockLen int) (frameInfo, []byte) {
	if len(lastKey) > maxFrameKey {
		return frameInfo{blockLen: blockLen}, nil
	}
	return frameInfo{hasKey: true, keyLen: len(lastKey), blockLen: blockLen}, lastKey
}

func (w *frameWriter) writeBlock(block []byte) error {
	start := len(w.pending)
	frame, key := newFrame(lastKey(block), len(block))
	w.pending = append(append(w.pending, make([]byte, frameHeader)...), key...)
	if frame.plain = w.plainLeft > 0; frame.plain {
		w.pending, w.plainLeft = append(w.pending, block...), w.plainLeft-len(block)
	} else if err := w.pack(block); err != nil {
		return err
	}
	body := w.pending[start+frameHeader:]
	frame.packedLen, frame.bodySum = len(body)-len(key), checksum(body)
	frame.appendHeader(w.pending[:start]) // into the room that was left for it
	w.written += int64(frameHeader + len(body))
	w.noteFrame(frame, lastKey(block))
	w.blocks.buf = w.blocks.buf[:0]
	return w.writeRoundPart()
}

func (w *frameWriter) pack(block []byte) (err error) {
	start := len(w.pending)
	w.pending, err = w.compression.Pack(w.pending, block)
	if !w.packAll && len(w.pending)-start > len(block)/2 {
		w.plainLeft = plainStretch * len(block)
	}
	return err
}

// writeLongRecord writes the frame of a block of one record, straight from where the record lies.
func (w *frameWriter) writeLongRecord(header, body []byte) error {
	_, keyLen, _, _ := parseRecord(header)
	frame, key := newFrame(body[:keyLen], len(header)+len(body)+len(loneRecordEnd))
	frame.plain, frame.packedLen = true, frame.blockLen
	frame.bodySum = extendChecksum(extendChecksum(extendChecksum(checksum(key), header), body), []byte(loneRecordEnd))
	w.pending = append(append(frame.appendHeader(w.pending), key...), header...)
	if err := w.flush(); err != nil {
		return err
	}
	if _, err := w.out.Write(body); err != nil {
		return err
	}
	w.pending = append(w.pending, loneRecordEnd...)
	w.written += int64(frameHeader + frame.bodyLen())
	w.noteFrame(frame, body[:keyLen])
	return nil
}

// noteFrame accounts for the frame that ends at written.
func (w *frameWriter) noteFrame(frame frameInfo, lastKey []byte) {
	w.table.addBlock(frame.blockLen, frameHeader+frame.bodyLen())
	if w.onFrame != nil {
		w.onFrame(lastKey, w.written)
	}
}

// copyFrames checks and writes the frames in the next length bytes of r. It holds no more than a block at a time.
func (w *frameWriter) copyFrames(ctx context.Context, r io.Reader, length int64) error {
	// readMore returns bytes that are valid until its next call.
	readMore := func(n int) ([]byte, error) {
		if err := cmp.Or(context.Cause(ctx), w.writeRoundPart()); err != nil {
			return nil, err
		}
		start := len(w.pending)
		w.pending = slices.Grow(w.pending, n)[:start+n]
		w.written, length = w.written+int64(n), length-int64(n)
		_, err := io.ReadFull(r, w.pending[start:])
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			err = fmt.Errorf("%w: it is cut short", ErrDamaged)
		}
		return w.pending[start:], err
	}
	for length > 0 {
		header, err := readMore(frameHeader)
		if err != nil {
			return err
		}
		frame, err := parseFrame(header, length)
		if err != nil {
			return err
		}
		var sum uint32
		for left := frame.bodyLen(); left > 0; {
			piece, err := readMore(min(left, 2*blockBytes))
			if err != nil {
				return err
			}
			sum, left = extendChecksum(sum, piece), left-len(piece)
		}
		if err := frame.check(sum); err != nil {
			return err
		}
		w.table.addBlock(frame.blockLen, frameHeader+frame.bodyLen())
	}
	return nil
}

// writeRoundPart writes what is pending up to the last multiple of writeBytes.
// A write that starts and ends at round offsets gets its cache from the kernel in few, large pieces.
func (w *frameWriter) writeRoundPart() error {
	return w.writePending(len(w.pending) - int((w.origin+w.written)%writeBytes))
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
