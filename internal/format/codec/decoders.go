package codec

// This file fits the libraries' readers to the decoder interface.

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/gostream/gostream/internal/format/dataio"
)

// A decoder reads one stream or several, and leaves what follows unread.
type decoder interface {
	io.Reader
	Reset(io.Reader) error
}

func (c Codec) newDecoder(maxWindow int64) (decoder, error) {
	switch c {
	case Gzip:
		return new(gzipDecoder), nil
	case Deflate:
		return new(zlibDecoder), nil
	case Bzip2:
		return new(bzip2Decoder), nil
	case Zstd:
		// Without concurrency the decoder starts no goroutine.
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(maxWindow)))
	case XZ:
		return &xzDecoder{config: xz.ReaderConfig{DictCap: int(maxWindow)}}, nil
	case Lzop:
		return new(lzopDecoder), nil
	case LZ4Frame:
		return lz4FrameDecoder{lz4.NewReader(nil)}, nil
	case SnappyFrame:
		return snappyFrameDecoder{s2.NewReader(nil)}, nil
	default:
		return &blockReader{codec: c}, nil
	}
}

// gzipDecoder reads one member, so that a later one that stops inside its header
// is not taken for the end of the file.
type gzipDecoder struct{ gzip.Reader }

func (d *gzipDecoder) Reset(source io.Reader) error {
	err := d.Reader.Reset(source)
	d.Multistream(false)
	return err
}

var errNoGzipMember = errors.New("it is not compressed with gzip, or has other bytes, such as padding, after its end")

// mayStartGzipMember tells foreign bytes from a header that is cut short, which the library does not.
func mayStartGzipMember(in *bufio.Reader) bool {
	start, _ := in.Peek(len(gzipMagic))
	return strings.HasPrefix(gzipMagic, string(start))
}

// zlibDecoder is made on first use, because zlib.NewReader reads a header.
type zlibDecoder struct{ io.Reader }

func (d *zlibDecoder) Reset(source io.Reader) (err error) {
	if resetter, ok := d.Reader.(zlib.Resetter); ok {
		return resetter.Reset(source, nil)
	}
	d.Reader, err = zlib.NewReader(source)
	return err
}

type lz4FrameDecoder struct{ *lz4.Reader }

func (d lz4FrameDecoder) Reset(source io.Reader) error {
	d.Reader.Reset(source)
	return nil
}

type snappyFrameDecoder struct{ *s2.Reader }

func (d snappyFrameDecoder) Reset(source io.Reader) error {
	d.Reader.Reset(source)
	return nil
}

// xzDecoder reads all streams. The library takes a file that is cut before or inside a block's
// header for a whole one, so xzDecoder checks that the file ends with a stream's last two bytes.
type xzDecoder struct {
	config xz.ReaderConfig
	source tailReader
	reader *xz.Reader
}

func (d *xzDecoder) Reset(source io.Reader) (err error) {
	d.source = tailReader{source: source}
	d.reader, err = d.config.NewReader(bufio.NewReader(&d.source))
	return err
}

func (d *xzDecoder) Read(p []byte) (int, error) {
	n, err := d.reader.Read(p)
	if err == io.EOF && string(d.source.tail[:]) != "YZ" {
		err = dataio.ErrTruncated
	}
	return n, err
}

// tailReader keeps the last two bytes that are not padding zeros.
type tailReader struct {
	source io.Reader
	tail   [2]byte
}

func (r *tailReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, b := range data[max(len(data)-len(r.tail), 0):] {
		r.tail = [2]byte{r.tail[1], b}
	}
	return n, err
}
