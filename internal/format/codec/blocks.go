package codec

// Hadoop frames Snappy, LZ4 and LZO in its own way, with no magic number, checksum
// or trailer:
//
//	file  = block*
//	block = int32 decoded length, then chunks until that many bytes are decoded
//	chunk = int32 length, one raw block of the codec
//
// A stream with no data is one empty block. Hadoop stops at an empty block; we
// read on, so that joined files lose nothing. Zeros that a crash left in place of
// data also read as empty blocks, so too many of those in a row are an error.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	lzo "github.com/anchore/go-lzo"
	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/gostream/gostream/internal/format/dataio"
)

const (
	// usualChunk is the size of Hadoop's buffers. The input of a chunk that we
	// write is small enough for its worst output to fit them.
	usualChunk       = 256 << 10
	snappyChunkInput = 218422
	lz4ChunkInput    = 261100

	maxChunk     = 64 << 20 // for writers with larger buffers
	maxExpansion = 255      // no chunk of these codecs decodes to more times its size

	zeroedSector     = 512 // this many zeros in a row are damage, wherever they stand
	smallestDataSize = 11  // of a stream that holds data; a file of as many zeros may have been one
)

var (
	errChunkSize = errors.New("a chunk does not fit its block")
	errZeroed    = errors.New("it holds only zeros where data should be, as after a crash")
)

type blockReader struct {
	codec   Codec
	in      dataio.Reader
	left    int    // bytes of the block that are still to be decoded
	decoded []byte // the current chunk
	unread  []byte
}

func (r *blockReader) Reset(source io.Reader) error {
	r.in.Reset(source, 0)
	r.left, r.unread = 0, nil
	start, _ := r.in.Peek(4) // Read meets the error again
	if bytes.HasPrefix(start, []byte(snappyFrameMagic)) || forMark(start) == LZ4Frame {
		return errors.New("it has the frames of the command-line tool, and not Hadoop's blocks; gostream run reads both")
	}
	return nil
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.nextChunk(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// nextBlock reads on to a block that is not empty.
func (r *blockReader) nextBlock() (err error) {
	for start := r.in.Offset(); r.left == 0; {
		zeros := r.in.Offset() - start
		err = r.in.More()
		if zeros >= zeroedSector || err == io.EOF && start == 0 && zeros >= smallestDataSize {
			return fmt.Errorf("from byte %d %w", start, errZeroed)
		}
		if err != nil {
			return err
		}
		if r.left, err = r.in.Int32(); err != nil {
			return err
		}
	}
	return nil
}

func (r *blockReader) nextChunk() error {
	if err := r.nextBlock(); err != nil {
		return err
	}
	size, err := r.in.Int32()
	if err != nil {
		return err
	}
	if r.left < 0 || size <= 0 || size > maxChunk {
		return fmt.Errorf("impossible length before byte %d", r.in.Offset())
	}
	chunk, err := r.in.Bytes(size)
	if err != nil {
		return err
	}
	limit := min(r.left, maxChunk, maxExpansion*size)
	switch r.codec {
	case Snappy:
		err = r.decodeSnappy(chunk, limit)
	case LZ4:
		err = r.decodeUnsized(lz4.UncompressBlock, chunk, limit)
	default:
		err = r.decodeUnsized(lzo.Decompress, chunk, limit)
	}
	if err != nil {
		return err
	}
	r.left -= len(r.decoded)
	r.unread = r.decoded
	return nil
}

func (r *blockReader) decodeSnappy(chunk []byte, limit int) error {
	size, err := snappy.DecodedLen(chunk)
	if err != nil {
		return err
	}
	if size > limit {
		return errChunkSize
	}
	r.decoded, err = snappy.Decode(resize(r.decoded, size), chunk)
	return err
}

// decodeUnsized tries ever larger buffers, because an LZ4 or LZO chunk does not give its size.
func (r *blockReader) decodeUnsized(decode func(chunk, decoded []byte) (int, error), chunk []byte, limit int) error {
	for size := max(usualChunk, cap(r.decoded)); ; size *= 4 {
		r.decoded = resize(r.decoded, min(size, limit))
		n, err := decode(chunk, r.decoded)
		if err == nil {
			r.decoded = r.decoded[:n]
			return nil
		}
		if size >= limit {
			return errChunkSize
		}
	}
}

// resize returns size bytes of any content, in buffer if it has room.
func resize(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size)[:size] }

// blockWriter writes blocks of one chunk each.
type blockWriter struct {
	codec       Codec
	destination io.Writer
	pending     []byte
	block       []byte
	lz4         lz4.Compressor
}

func (w *blockWriter) Reset(destination io.Writer) {
	w.destination, w.pending = destination, w.pending[:0]
}

func (w *blockWriter) Write(p []byte) (written int, err error) {
	chunkInput := snappyChunkInput
	if w.codec == LZ4 {
		chunkInput = lz4ChunkInput
	}
	for written < len(p) {
		if len(w.pending) == chunkInput {
			if err := w.writeBlock(); err != nil {
				return written, err
			}
		}
		n := min(len(p)-written, chunkInput-len(w.pending))
		w.pending = append(w.pending, p[written:written+n]...)
		written += n
	}
	return written, nil
}

// Close writes the last block, which is empty only if the stream is.
func (w *blockWriter) Close() error { return w.writeBlock() }

func (w *blockWriter) writeBlock() (err error) {
	const header = 8
	input := w.pending
	w.pending = w.pending[:0]
	w.block = resize(w.block, header+snappy.MaxEncodedLen(len(input))+lz4.CompressBlockBound(len(input)))
	binary.BigEndian.PutUint32(w.block, uint32(len(input)))
	if len(input) == 0 {
		_, err = w.destination.Write(w.block[:4])
		return err
	}
	var size int
	if w.codec == Snappy {
		size = len(snappy.Encode(w.block[header:], input))
	} else if size, err = w.lz4.CompressBlock(input, w.block[header:]); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(w.block[4:], uint32(size))
	_, err = w.destination.Write(w.block[:header+size])
	return err
}
