package input

import (
	"context"
	"io"

	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/fsys"
)

// Reader gives the records of a split. Next or Close fails if a file has changed since it was listed.
type Reader interface {
	writable.Reader
	io.Closer
}

// Open opens a split that Splits or a Source made under c. It keeps one file open at a time.
func Open(ctx context.Context, fs fsys.FS, c Config, s Split, o Observer) (Reader, error) {
	if len(s.Pieces) == 1 {
		return openPiece(ctx, fs, c, s.Pieces[0], o)
	}
	return &chain{pieces: s.Pieces, open: func(p Piece) (Reader, error) { return openPiece(ctx, fs, c, p, o) }}, nil
}

func openPiece(ctx context.Context, fs fsys.FS, c Config, p Piece, o Observer) (r Reader, err error) {
	f, sequence := pieceFile{ctx: ctx, fs: fs, piece: p, observer: o}, c.isSequenceFile()
	if c.Format == Auto {
		if sequence, err = startsAsSequenceFile(f); err != nil {
			return nil, err
		}
	}
	switch {
	case sequence:
		return openSequenceFile(f, c)
	case c.Format == XML:
		return openXML(ctx, fs, c, p, o)
	}
	text, err := OpenText(ctx, fs, c, p, o)
	if err != nil {
		return nil, err
	}
	return newLineReader(text, c), nil
}

// chain reads pieces one after another.
type chain struct {
	pieces  []Piece
	open    func(Piece) (Reader, error)
	current Reader
}

func (c *chain) Next() (key, value writable.Value, err error) {
	for {
		if c.current != nil {
			if key, value, err = c.current.Next(); err != io.EOF {
				return key, value, err
			}
			if err := c.Close(); err != nil {
				return key, value, err
			}
		}
		if len(c.pieces) == 0 {
			return key, value, io.EOF
		}
		if c.current, err = c.open(c.pieces[0]); err != nil {
			return key, value, err
		}
		c.pieces = c.pieces[1:]
	}
}

func (c *chain) Close() error {
	if c.current == nil {
		return nil
	}
	current := c.current
	c.current = nil
	return current.Close()
}
