package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

var (
	errChanged = errors.New("the file has changed since the job listed it")
	errGrown   = fmt.Errorf("%w: it has grown", errChanged)
)

// pieceFile reads the stored bytes of a piece's file, and makes sure that it is the one that was listed.
type pieceFile struct {
	ctx      context.Context
	fs       fsys.FS
	piece    Piece
	observer Observer

	stream   io.ReadCloser
	offset   int64 // of stream
	reported int64
}

// seek starts a new stream at offset.
func (f *pieceFile) seek(offset int64) error {
	if err := f.closeStream(); err != nil {
		return err
	}
	f.offset = offset
	switch {
	case f.piece.held != nil:
		f.stream = io.NopCloser(f.piece.held.reader(offset))
	case f.piece.Streamed:
		return f.fail(errors.New("a stream can be read only by the process that received it"))
	default:
		stream, err := f.fs.Open(f.ctx, f.piece.Path, offset)
		if err != nil {
			return err
		}
		f.stream = stream
	}
	return nil
}

// openAt is seek for a reader that opens the file itself. Closing the result does nothing.
func (f *pieceFile) openAt(offset int64) (io.ReadCloser, error) {
	return io.NopCloser(f), f.seek(offset)
}

// ReadAt fetches just these bytes, which must lie within the file, and leaves the stream alone.
func (f *pieceFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil || len(p) == 0 {
		return 0, err
	}
	var source io.Reader
	if f.piece.held != nil {
		source = f.piece.held.reader(offset)
	} else {
		stream, err := f.fs.Open(fsys.WithReadLength(f.ctx, int64(len(p))), f.piece.Path, offset)
		if err != nil {
			return 0, err
		}
		defer stream.Close()
		source = stream
	}
	n, err := fill(source, p)
	if n == len(p) {
		return n, nil
	}
	if err == io.EOF {
		err = errChanged
	}
	return n, err
}

// setProgress tells report what share of the piece has been read, where there is no stream to show it.
func (f *pieceFile) setProgress(share float64) {
	f.offset = f.piece.Start + int64(share*float64(f.piece.Length))
}

func (f *pieceFile) Read(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.stream.Read(p)
	f.offset += int64(n)
	if f.offset > f.piece.FileSize || err == io.EOF && f.offset < f.piece.FileSize {
		return 0, errChanged
	}
	return n, err
}

// report tells the observer how far into the piece the stream has come.
func (f *pieceFile) report(finished bool) {
	done := min(f.offset-f.piece.Start, f.piece.Length)
	if finished {
		done = f.piece.Length
	}
	if done > f.reported {
		f.observer.Read(done - f.reported)
		f.reported = done
	}
}

// fail makes an error name the file, once. It passes nil and io.EOF on.
func (f *pieceFile) fail(err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	if _, named := errors.AsType[*fs.PathError](err); named {
		return err
	}
	return &fs.PathError{Op: "read", Path: f.piece.Path.String(), Err: err}
}

func (f *pieceFile) closeStream() error {
	if f.stream == nil {
		return nil
	}
	stream := f.stream
	f.stream = nil
	return stream.Close()
}

func (f *pieceFile) Close() error {
	return f.fail(cmp.Or(f.closeStream(), f.checkUnchanged()))
}

// CheckUnchanged fails if the piece's file has changed since it was listed.
func CheckUnchanged(ctx context.Context, fs fsys.FS, p Piece) error {
	f := pieceFile{ctx: ctx, fs: fs, piece: p}
	return f.fail(f.checkUnchanged())
}

func (f *pieceFile) checkUnchanged() error {
	var size int64
	var modified time.Time
	switch h := f.piece.held; {
	case h == nil && !f.piece.Streamed:
		info, err := f.fs.Stat(f.ctx, f.piece.Path)
		if err != nil {
			return err
		}
		if listed := f.piece.Version.ETag; listed != "" && info.Version.ETag != "" && info.Version.ETag != listed {
			return errChanged // An object never grows: it is replaced, perhaps within the same second.
		}
		size, modified = info.Size, info.ModTime
	case h != nil && h.borrowed:
		info, err := h.file.Stat()
		if err != nil {
			return err
		}
		size, modified = info.Size()-h.shift, info.ModTime()
	default:
		return nil
	}
	if size > f.piece.FileSize {
		return errGrown
	}
	if size < f.piece.FileSize || !modified.Equal(f.piece.ModTime) {
		return errChanged
	}
	return nil
}
