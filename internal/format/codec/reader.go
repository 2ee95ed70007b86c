package codec

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"

	"github.com/gostream/gostream/internal/format/dataio"
)

// A Zstandard or xz file says how much of the decoded data, its window, a reader must keep.
const (
	DefaultWindow = 128 << 20 // the most that the zstd tool accepts without being told to
	LargestWindow = 2 << 30   // the most that it can write
)

// ErrWindow reports a file that may be sound, but needs a larger window than the Reader allows.
var ErrWindow = errors.New("it needs a larger window")

// Reader decompresses any number of streams that follow each other; no bytes at
// all are no data. Data that ends early fails with dataio.ErrTruncated. A Reader
// holds nothing that needs closing.
type Reader struct {
	codec     Codec
	maxWindow int64
	source    watchedSource
	in        *bufio.Reader
	decoder   decoder
	started   bool // decoder is inside a stream
	err       error
}

// NewReader returns a Reader of the compressed data in source, which allows the DefaultWindow.
func (c Codec) NewReader(source io.Reader) *Reader { return c.NewReaderWindow(source, DefaultWindow) }

// NewReaderWindow is NewReader for windows of up to maxWindow bytes. It takes only as much memory
// as the file asks for.
func (c Codec) NewReaderWindow(source io.Reader, maxWindow int64) *Reader {
	r := &Reader{codec: c, maxWindow: maxWindow, source: watchedSource{Reader: source}}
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
	if r.codec == Gzip && !mayStartGzipMember(r.in) {
		return errNoGzipMember
	}
	if r.decoder == nil {
		if r.decoder, err = r.codec.newDecoder(r.maxWindow); err != nil {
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
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.As(err, new(*lzma.ErrDictSize)):
		return fmt.Errorf("cannot read this %s data: %w than %d MiB", r.codec, ErrWindow, r.maxWindow>>20)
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
