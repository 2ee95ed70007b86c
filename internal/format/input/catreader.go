package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gostream/gostream/internal/fsys"
)

// minLentPiece is the size below which a copy costs less than the calls that would spare it.
const minLentPiece = 64 << 10

// CatReader gives the bytes of a split of `gostream run`: its header, and then each piece, decompressed and with
// an LF at its end. Under PerFile no LF is added. It keeps one file open at a time.
type CatReader struct {
	ctx      context.Context
	fs       fsys.FS
	observer Observer
	decoders *decoders

	added  []byte  // the header or an LF, to be given before more is read
	pieces []Piece // not yet opened
	lent   []Piece // whose pages may still be in the mapper's pipe

	file     *pieceFile // nil between pieces
	text     content
	lastByte byte
	local    *os.File // set if the piece's bytes may be lent from it
	offset   int64    // in local, of the bytes that Read gave last
	given    int      // their number
}

// OpenCat opens a split that Splits or a Source made under c, whose Cat is set.
func OpenCat(ctx context.Context, fs fsys.FS, c Config, s Split, o Observer) *CatReader {
	return &CatReader{ctx: ctx, fs: fs, observer: o, decoders: c.decoders(), added: s.Header, pieces: s.Pieces}
}

// Read gives bytes of only one piece at a time.
func (r *CatReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		switch {
		case len(r.added) > 0:
			n = copy(p, r.added)
			r.added = r.added[n:]
		case r.file != nil:
			n, err = r.readPiece(p)
		case len(r.pieces) > 0:
			err = r.openPiece()
		default:
			err = io.EOF
		}
	}
	return n, err
}

// Origin says where the bytes of the last Read lie, if a local file holds them as they are.
// The file is open until the next Read. Give offsets when reading it, and leave its position alone.
func (r *CatReader) Origin() (file *os.File, offset int64, ok bool) {
	return r.local, r.offset, r.local != nil
}

func (r *CatReader) openPiece() (err error) {
	piece := r.pieces[0]
	r.pieces, r.lastByte = r.pieces[1:], '\n'
	r.file = &pieceFile{ctx: r.ctx, fs: r.fs, piece: piece, observer: r.observer}
	if r.text, err = piece.Form.format().open(r.decoders, r.file); err != nil {
		return r.file.fail(unexpectedEnd(err))
	}
	if !r.text.isAsIs || piece.Length < minLentPiece {
		return nil
	}
	r.offset, r.given = piece.Start+piece.Skip, 0
	if piece.held != nil {
		r.local, r.offset = piece.held.file, r.offset+piece.held.shift
	} else {
		r.local, _ = r.file.stream.(*os.File)
	}
	if r.local != nil {
		r.lent = append(r.lent, piece)
	}
	return nil
}

// unexpectedEnd keeps a file that ends before its piece begins from passing for the end of the split.
func unexpectedEnd(err error) error {
	if err == io.EOF {
		return errChanged
	}
	return err
}

func (r *CatReader) readPiece(p []byte) (int, error) {
	n, err := r.text.Read(p)
	r.offset, r.given = r.offset+int64(r.given), n
	r.file.report(n == 0 && err == io.EOF)
	if n > 0 {
		r.lastByte = p[n-1]
	}
	if err != io.EOF {
		return n, r.file.fail(err)
	} else if n > 0 {
		return n, nil
	}
	if r.lastByte != '\n' && !r.decoders.cat.PerFile {
		r.added = []byte{'\n'}
	}
	file := r.file
	r.file, r.local = nil, nil
	return 0, r.unlessGrown(file.piece, file.Close())
}

// unlessGrown lets a log that is still being written pass with a warning, as cat would read it too.
func (r *CatReader) unlessGrown(piece Piece, err error) error {
	if !errors.Is(err, errGrown) {
		return err
	}
	r.observer.Warn(fmt.Sprintf("%s grew while the job ran; the %d bytes that it had at the start were read", piece.Path, piece.FileSize))
	return nil
}

// Close fails if a file that Origin named has changed. Call it when the mapper has ended.
func (r *CatReader) Close() (err error) {
	if r.file != nil {
		err = r.file.closeStream()
	}
	for _, piece := range r.lent {
		err = cmp.Or(err, r.unlessGrown(piece, CheckUnchanged(r.ctx, r.fs, piece)))
	}
	return err
}
