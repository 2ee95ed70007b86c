package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/magic"
)

// How the formats that have a mark begin.
const (
	gzipMagic        = "\x1f\x8b\x08"
	zstdMagic        = "\x28\xb5\x2f\xfd"
	xzMagic          = "\xfd7zXZ\x00"
	lzopMagic        = "\x89LZO\x00\r\n\x1a\n"
	lz4FrameMagic    = "\x04\x22\x4d\x18"
	lz4LegacyMagic   = "\x02\x21\x4c\x18"
	snappyFrameMagic = "\xff\x06\x00\x00"
)

// Detect picks the codec of a file by its content and its name, which may be empty. head is the
// first magic.HeadSize bytes, or all of a shorter file.
//
// A mark in the content counts most, so a Parquet file that Hive named 000000_0.snappy is not
// compressed. The suffix comes next, so a damaged x.gz fails and is not read as text. The formats
// without a mark are last, and are known by whether head makes sense in them.
func Detect(name string, head []byte) Codec {
	if c := forMark(head); c != None {
		return c
	}
	if magic.Identify(head) != magic.None {
		return None
	}
	if c := ForName(name, XZ, Lzop, LZO, SnappyFrame); c != None {
		return c
	}
	if startsAsZlib(head) {
		return Deflate
	}
	return guessBlockCodec(head)
}

// TrimSuffix removes a codec's suffix from a file's name: x.csv.GZ becomes x.csv.
func TrimSuffix(name string) string {
	for _, other := range []string{".bgz", ".gzip", ".zstd"} {
		if strings.HasSuffix(strings.ToLower(name), other) {
			return name[:len(name)-len(other)]
		}
	}
	return name[:len(name)-len(ForName(name, XZ, Lzop, LZO, SnappyFrame).Suffix())]
}

func forMark(head []byte) Codec {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts(gzipMagic):
		return Gzip
	case starts(zstdMagic):
		return Zstd
	case starts(xzMagic):
		return XZ
	case starts(lzopMagic):
		return Lzop
	case starts(lz4FrameMagic), starts(lz4LegacyMagic):
		return LZ4Frame
	case starts(snappyFrameMagic + "sNaPpY"):
		return SnappyFrame
	case starts("BZh") && len(head) >= 10:
		if mark := binary.BigEndian.Uint64(head[2:]) & (1<<markBits - 1); mark == blockMark || mark == endMark {
			return Bzip2
		}
	case skippableFrameSize(head) > 0:
		if forMark(afterSkippableFrames(head)) == LZ4Frame {
			return LZ4Frame
		}
		return Zstd
	}
	return None
}

// skippableFrameSize returns the size of the frame that data starts with, if that is one of those
// that Zstandard and LZ4 readers pass over, and else 0. pzstd starts its files with one.
func skippableFrameSize(data []byte) int64 {
	const header, firstMagic = 8, 0x184d2a50 // the low four bits are free
	if len(data) < header || binary.LittleEndian.Uint32(data)&^0xf != firstMagic {
		return 0
	}
	return header + int64(binary.LittleEndian.Uint32(data[4:]))
}

func afterSkippableFrames(data []byte) []byte {
	for size := skippableFrameSize(data); size > 0; size = skippableFrameSize(data) {
		data = data[min(size, int64(len(data))):]
	}
	return data
}

// startsAsZlib accepts the headers of the default and the best level. The other two, "x\x01" and
// "x^", could start text.
func startsAsZlib(head []byte) bool {
	if !bytes.HasPrefix(head, []byte("x\x9c")) && !bytes.HasPrefix(head, []byte("x\xda")) {
		return false
	}
	n, err := io.Copy(io.Discard, Deflate.NewReader(bytes.NewReader(head)))
	return err == nil || n > 0 && len(head) >= magic.HeadSize && errors.Is(err, dataio.ErrTruncated)
}

// guessBlockCodec tells Hadoop's Snappy and LZ4 files by their first block and chunk. These start
// with a zero byte, which text does not.
func guessBlockCodec(head []byte) Codec {
	const header = 8
	if len(head) <= header || head[0] != 0 {
		return None
	}
	blockSize, chunkSize, chunk := dataio.Int32(head), dataio.Int32(head[4:]), head[header:]
	if chunkSize <= 0 || chunkSize > blockSize+blockSize/6+32 || len(head) < min(header+chunkSize, magic.HeadSize) {
		return None
	}
	// A Snappy chunk starts with its decoded size, which is the block's unless that is too large for one.
	if size, _ := binary.Uvarint(chunk); size == uint64(blockSize) || size == snappyChunkInput && blockSize > snappyChunkInput {
		return Snappy
	}
	if startsAsLZ4(chunk[:min(len(chunk), chunkSize)], chunkSize, blockSize) {
		return LZ4
	}
	return None
}

// startsAsLZ4 follows the sequences in the start of a raw LZ4 block of chunkSize bytes. Each is a
// token with two lengths, literal bytes, and the distance to a match in what came before.
func startsAsLZ4(start []byte, chunkSize, blockSize int) bool {
	const minMatch = 4
	at, decoded := 0, 0
	length := func(nibble byte) int {
		total := int(nibble)
		for more := nibble == 15; more && at < len(start); at++ {
			total, more = total+int(start[at]), start[at] == 255
		}
		return total
	}
	for at < len(start) {
		token := start[at]
		at++
		literals := length(token >> 4)
		at, decoded = at+literals, decoded+literals
		if at+2 > len(start) {
			break
		}
		if distance := int(binary.LittleEndian.Uint16(start[at:])); distance == 0 || distance > decoded {
			return false
		}
		at += 2
		decoded += minMatch + length(token&15)
	}
	if len(start) == chunkSize {
		return at == chunkSize && decoded == min(blockSize, lz4ChunkInput)
	}
	return at <= chunkSize && decoded <= blockSize
}
