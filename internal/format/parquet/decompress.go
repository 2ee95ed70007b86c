package parquet

import (
	"bytes"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/gostream/gostream/internal/format/codec"
)

// maxExpansion is the most times its size that a raw Snappy or LZ4 block can decode to.
const maxExpansion = 255

// decompressor decompresses pages, and keeps its decoders from one to the next.
type decompressor struct {
	source  bytes.Reader
	readers map[codec.Codec]*codec.Reader
}

// decompress decodes a page that claims size bytes into buffer. It takes memory only for a size
// that the stored bytes can give.
func (d *decompressor) decompress(c format.CompressionCodec, buffer, stored []byte, size int) (page []byte, err error) {
	d.source.Reset(stored)
	switch c {
	case format.Snappy:
		if claimed, _ := snappy.DecodedLen(stored); claimed != size || size > maxExpansion*len(stored) {
			return buffer, wrongSize(size)
		}
		page, err = snappy.Decode(resize(buffer, size), stored)
	case format.Lz4Raw:
		page, err = decodeRawLZ4(buffer, stored, size)
	case format.Lz4: // Hadoop's blocks, but older versions of Arrow wrote a raw block under this name.
		if page, err = codec.ReadAtMost(d.reader(codec.LZ4), buffer, size); err != nil || len(page) != size {
			page, err = decodeRawLZ4(page, stored, size)
		}
	case format.Gzip:
		page, err = codec.ReadAtMost(d.reader(codec.Gzip), buffer, size)
	case format.Zstd:
		page, err = codec.ReadAtMost(d.reader(codec.Zstd), buffer, size)
	case format.LZO:
		page, err = codec.ReadAtMost(d.reader(codec.LZO), buffer, size)
	case format.Brotli:
		page, err = codec.ReadAtMost(brotli.NewReader(&d.source), buffer, size)
	default:
		return buffer, fmt.Errorf("its codec, number %d, is not known", c)
	}
	if err == codec.ErrTooLarge || err == nil && len(page) != size {
		err = wrongSize(size)
	}
	return page, err
}

func wrongSize(size int) error {
	return fmt.Errorf("a page does not decode to the %d bytes that it claims", size)
}

func (d *decompressor) reader(c codec.Codec) io.Reader {
	if d.readers == nil {
		d.readers = map[codec.Codec]*codec.Reader{}
	}
	if d.readers[c] == nil {
		d.readers[c] = c.NewReader(nil)
	}
	d.readers[c].Reset(&d.source)
	return d.readers[c]
}

func decodeRawLZ4(buffer, stored []byte, size int) ([]byte, error) {
	buffer = resize(buffer, min(size, maxExpansion*len(stored)))
	n, err := lz4.UncompressBlock(stored, buffer)
	return buffer[:n], err
}
