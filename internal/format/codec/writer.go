package codec

import (
	"io"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Writer compresses one stream. Close ends the stream and leaves the destination
// open; Reset then starts another with the same buffers. A Writer that is given
// up need not be closed.
type Writer interface {
	io.WriteCloser
	Reset(destination io.Writer)
}

// NewWriter returns a Writer that compresses into destination. c is None or one of All.
func (c Codec) NewWriter(destination io.Writer) Writer {
	// The constructors that return an error do so only for bad options.
	switch c {
	case None:
		return &plainWriter{destination}
	case Gzip:
		return gzip.NewWriter(destination)
	case Deflate:
		return zlib.NewWriter(destination)
	case Bzip2:
		w, _ := bzip2.NewWriter(destination, &bzip2.WriterConfig{Level: bzip2.BestCompression})
		return bzip2Writer{w}
	case Zstd:
		w, _ := zstd.NewWriter(destination, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true),
			zstd.WithWindowSize(2<<20))
		return w
	default:
		return &blockWriter{codec: c, destination: destination}
	}
}

type plainWriter struct{ io.Writer }

func (w *plainWriter) Close() error                { return nil }
func (w *plainWriter) Reset(destination io.Writer) { w.Writer = destination }

type bzip2Writer struct{ *bzip2.Writer }

func (w bzip2Writer) Reset(destination io.Writer) {
	_ = w.Writer.Reset(destination) // never fails
}
