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
	open := func(p Piece) (Reader, error) {
		return c.format().open(pieceFile{ctx: ctx, fs: fs, piece: p, observer: o}, c)
	}
	if len(s.Pieces) == 1 {
		return open(s.Pieces[0])
	}
	return &chain{pieces: s.Pieces, open: open}, nil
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
