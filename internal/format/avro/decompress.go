package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"

	"github.com/gostream/gostream/internal/format/codec"
)

// A decompressor decodes a block of up to limit bytes, or fails with codec.ErrTooLarge. The result
// is valid until the next call.
type decompressor func(stored []byte, limit int) ([]byte, error)

func newDecompressor(name string) (decompressor, error) {
	switch name {
	case "", "null":
		return func(stored []byte, _ int) ([]byte, error) { return stored, nil }, nil
	case "snappy":
		return snappyDecompressor(), nil
	case "deflate": // without zlib's header and checksum
		r := flate.NewReader(nil)
		return streamDecompressor(r, func(source io.Reader) { _ = r.(flate.Resetter).Reset(source, nil) }), nil // It never fails.
	}
	c, known := map[string]codec.Codec{"bzip2": codec.Bzip2, "xz": codec.XZ, "zstandard": codec.Zstd}[name]
	if !known {
		return nil, fmt.Errorf("its codec, %q, is not one of Avro's: null, deflate, snappy, bzip2, xz and zstandard", name)
	}
	r := c.NewReader(nil)
	return streamDecompressor(r, r.Reset), nil
}

func streamDecompressor(r io.Reader, reset func(io.Reader)) decompressor {
	var source bytes.Reader
	var buffer []byte
	return func(stored []byte, limit int) (_ []byte, err error) {
		source.Reset(stored)
		reset(&source)
		buffer, err = codec.ReadAtMost(r, buffer, limit)
		return buffer, err
	}
}

// snappyDecompressor reads a raw Snappy block and the big-endian CRC-32 of what it decodes to.
func snappyDecompressor() decompressor {
	const maxExpansion = 32 // A copy of 64 bytes takes three.
	var buffer []byte
	return func(stored []byte, limit int) ([]byte, error) {
		packed := stored[:max(len(stored)-crc32.Size, 0)]
		size, err := snappy.DecodedLen(packed)
		switch {
		case err != nil || size > maxExpansion*len(packed):
			return nil, snappy.ErrCorrupt
		case size > limit:
			return nil, codec.ErrTooLarge
		}
		if buffer, err = snappy.Decode(slices.Grow(buffer[:0], size)[:size], packed); err != nil {
			return nil, err
		}
		if crc32.ChecksumIEEE(buffer) != binary.BigEndian.Uint32(stored[len(packed):]) {
			return nil, errors.New("its checksum does not match")
		}
		return buffer, nil
	}
}
