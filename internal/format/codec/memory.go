package codec

import (
	"encoding/binary"

	"github.com/klauspost/compress/zstd"
)

// DecoderMemory estimates how many bytes a Reader holds for the file that starts with head: its
// first magic.HeadSize bytes, or all of a shorter file. A Zstandard or xz file states its window
// there. Of joined files, only the first is seen. With no head, the result is that of the tool's
// default settings.
func (c Codec) DecoderMemory(head []byte) int64 {
	const mib = 1 << 20
	switch c {
	case None:
		return 0
	case Bzip2:
		return 6 * mib // four bytes of links and one of text for each of a block's 900,000
	case Zstd:
		return mib + zstdWindow(head)
	case XZ:
		// The library takes a new dictionary for each block, before the last one is collected.
		return mib + 2*xzDictionary(head)
	case LZ4Frame:
		return 16 * mib // a block of up to 8 MiB, before and after decoding
	default:
		return mib
	}
}

func zstdWindow(head []byte) int64 {
	var header zstd.Header
	switch {
	case header.Decode(afterSkippableFrames(head)) != nil:
		return 2 << 20
	case header.SingleSegment:
		return int64(min(header.FrameContentSize, LargestWindow))
	default:
		return int64(min(header.WindowSize, LargestWindow))
	}
}

// xzDictionary reads the size from the first block's header, which follows the stream's 12 bytes:
// its own size, flags, the two sizes that the flags announce, and the LZMA2 filter with its one
// byte of properties.
func xzDictionary(head []byte) int64 {
	const usual, flagsOffset, lzma2Filter = 8 << 20, 13, "\x21\x01"
	if len(head) <= flagsOffset {
		return usual
	}
	flags, rest := head[flagsOffset], head[flagsOffset+1:]
	for _, hasSize := range []byte{0x40, 0x80} {
		if _, n := binary.Uvarint(rest); flags&hasSize != 0 && n > 0 {
			rest = rest[n:]
		}
	}
	if len(rest) < 3 || string(rest[:2]) != lzma2Filter || rest[2] > 40 {
		return usual
	}
	return min(int64(2|rest[2]&1)<<(rest[2]/2+11), LargestWindow)
}
