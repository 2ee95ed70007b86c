package codec

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/gostream/gostream/internal/format/dataio"
)

// maxZstdWindow is the most that the zstd tool accepts without being told to.
const maxZstdWindow = 128 << 20

// Reader decompresses any number of streams that follow each other; no bytes at
// all are no data. Data that ends early fails with dataio.ErrTruncated. A Reader
// holds nothing that needs closing.
type Reader struct {
	codec   Codec
	source  watchedSource
	in      *bufio.Reader
	decoder decoder
	started bool // decoder is inside a stream
	err     error
}

// A decoder reads one stream or several, and leaves what follows unread.
type decoder interface {
	io.Reader
	Reset(io.Reader) error
}

// NewReader returns a Reader of the compressed data in source.
func (c Codec) NewReader(source io.Reader) *Reader {
	r := &Reader{codec: c, source: watchedSource{Reader: source}}
	r.in = bufio.NewReaderSize(&r.source, 64<<10)
	return r
}

// Reset starts on another source and keeps the buffers.
func (r *Reader) Reset(source io.Reader) {
	r.source, r.started, r.err = watchedSource{Reader: source}, false, nil
	r.in.Reset(&r.source)
}

func (r *Reader) Read(p []byte) (n int, err error) {
	if r.codec == None {
		return r.source.Read(p)
	}
	for n == 0 && r.err == nil && len(p) > 0 {
		if !r.started {
			r.err = r.explain(r.startStream())
			continue
		}
		if n, err = r.decoder.Read(p); err == io.EOF {
			r.started = false
		} else {
			r.err = r.explain(err)
		}
	}
	return n, r.err
}

func (r *Reader) startStream() error {
	_, err := r.in.Peek(1)
	if err != nil {
		return err
	}
	if r.decoder == nil {
		if r.decoder, err = r.codec.newDecoder(); err != nil {
			return err
		}
	}
	r.started = true
	if err = r.decoder.Reset(r.in); err == io.EOF {
		return dataio.ErrTruncated
	}
	return err
}

// explain tells a failure of the source from a fault in the data.
func (r *Reader) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case r.source.err != nil:
		return r.source.err
	case err == io.EOF:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return r.codec.badData(dataio.ErrTruncated)
	default:
		return r.codec.badData(err)
	}
}

func (c Codec) badData(cause error) error { return fmt.Errorf("not valid %s data: %w", c, cause) }

// watchedSource keeps a read error, which a decoder might disguise.
type watchedSource struct {
	io.Reader
	err error
}

func (s *watchedSource) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && err != io.EOF {
		s.err = err
	}
	return n, err
}

func (c Codec) newDecoder() (decoder, error) {
	switch c {
	case Gzip:
		return new(gzipDecoder), nil
	case Deflate:
		return new(zlibDecoder), nil
	case Bzip2:
		return new(bzip2Decoder), nil
	case Zstd:
		// Without concurrency the decoder starts no goroutine.
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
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

// zlibDecoder is made on first use, because zlib.NewReader reads a header.
type zlibDecoder struct{ io.Reader }

func (d *zlibDecoder) Reset(source io.Reader) (err error) {
	if resetter, ok := d.Reader.(zlib.Resetter); ok {
		return resetter.Reset(source, nil)
	}
	d.Reader, err = zlib.NewReader(source)
	return err
}
