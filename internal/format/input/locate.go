package input

// What a search for a bad record needs: a piece's records one by one, and the line on which the piece starts.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/records"
	"github.com/gostream/gostream/internal/fsys"
)

// maxCountedBytes bounds what is read only to number a line.
const maxCountedBytes = 16 << 30

// CheckDivisible returns an error, which says what to do, if a mapper must get all of a split's records together.
func (c Config) CheckDivisible(s Split) error {
	for _, p := range s.Pieces {
		if c.Cat != nil && c.Cat.goesWhole(p.Path) {
			return errors.New("a CSV file goes whole to one mapper unless --header repeat, skip or none says what its first row is")
		}
	}
	return nil
}

// EachCatRecord shows visit the records of a piece of `gostream run`, each with its LF. A record is valid for the call.
func EachCatRecord(ctx context.Context, fs fsys.FS, c Config, p Piece, o Observer, visit func(record []byte) error) (err error) {
	text := OpenCat(ctx, fs, c, Split{Pieces: []Piece{p}}, o)
	defer func() { err = cmp.Or(err, text.Close()) }()
	var ahead bytes.Buffer // what the cursor has read, and visit has not seen
	cursor, framing := records.NewCursor(io.TeeReader(text, &ahead), records.Position{}, nil), c.Cat.newFraming(p.Path)
	for {
		start := cursor.Offset()
		err := framing.Advance(cursor, 0)
		if quote, isQuote := errors.AsType[*records.QuoteError](err); isQuote {
			before, _ := LinesBefore(ctx, fs, c, p)
			return fmt.Errorf("%s:%d: %w, so its rows cannot be told apart; if no field holds a line end, add --format lines", p.Path, before+quote.Line, err)
		} else if err != nil && err != io.EOF {
			return err
		}
		if record := ahead.Next(int(cursor.Offset() - start)); len(record) > 0 {
			if err := visit(record); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return nil
		}
	}
}

// LinesBefore returns how many lines of its file precede a piece. In a format that has no lines it counts records.
// It reports false if they can no longer be read, or are too many to count.
func LinesBefore(ctx context.Context, fs fsys.FS, c Config, p Piece) (int64, bool) {
	before, passed := p, int64(0)
	before.Start, before.Length = 0, p.Start
	if p.Skip > 0 {
		before.Form, before.Length, before.Skip = decodedText, p.Skip, 0
	}
	if p.held != nil && p.held.shift < 0 { // the spool has only the end of the stream
		if c.Cat == nil {
			return 0, false
		}
		before.Start, before.Length, passed = -p.held.shift, p.Start+p.held.shift, p.held.linesBefore
	}
	if before.Length == 0 || before.Length > maxCountedBytes {
		return passed, before.Length == 0
	}
	count := countRecords
	if c.Cat != nil {
		count = countCatLines
	}
	n, err := count(ctx, fs, c, Split{Pieces: []Piece{before}})
	return passed + n, err == nil
}

func countCatLines(ctx context.Context, fs fsys.FS, c Config, s Split) (n int64, err error) {
	text := OpenCat(ctx, fs, c, s, unobserved{})
	_, err = io.Copy(writerFunc(func(b []byte) (int, error) {
		n += int64(bytes.Count(b, []byte{'\n'}))
		return len(b), nil
	}), text)
	return n, cmp.Or(err, text.Close())
}

func countRecords(ctx context.Context, fs fsys.FS, c Config, s Split) (int64, error) {
	var counter lineCounter
	reader, err := Open(ctx, fs, c, s, &counter)
	if err != nil {
		return 0, err
	}
	for ; ; counter.lines++ {
		if _, _, err := reader.Next(); err == io.EOF {
			return counter.lines, reader.Close()
		} else if err != nil {
			return 0, errors.Join(err, reader.Close())
		}
	}
}

// lineCounter counts the lines that a reader leaves out for their length.
type lineCounter struct {
	unobserved
	lines int64
}

func (c *lineCounter) SkippedLine() { c.lines++ }
