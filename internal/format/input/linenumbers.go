package input

// What a search for a bad record needs: a piece's records one by one, and the line on which the piece starts.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/gostream/gostream/internal/format/records"
	"github.com/gostream/gostream/internal/fsys"
)

// maxCountedBytes bounds what is read only to number a line.
const maxCountedBytes = 16 << 30

// MayStartWithHeader reports whether a split is a whole file, whose first record its mapper may take for a header.
func (c Config) MayStartWithHeader(s Split) bool {
	return c.Cat != nil && len(s.Pieces) == 1 && c.Cat.goesWhole(s.Pieces[0].Path)
}

// EachCatRecord shows visit the records of a piece of `gostream run`, each with its LF. A record is valid for the call.
// header is that of the piece's split.
func EachCatRecord(ctx context.Context, fs fsys.FS, c Config, header []byte, p Piece, o Observer, visit func(record []byte) error) (err error) {
	framing := c.Cat.newFraming(p.Path)
	// CSV learns its separator from the first row that it is shown. With no header this meets only io.EOF.
	_ = framing.Advance(records.NewCursor(bytes.NewReader(header), records.Position{}, nil), 0)

	text := OpenCat(ctx, fs, c, Split{Pieces: []Piece{p}}, o)
	defer func() { err = cmp.Or(err, text.Close()) }()
	var ahead bytes.Buffer // what the cursor has read, and visit has not seen
	cursor := records.NewCursor(io.TeeReader(text, &ahead), records.Position{}, nil)
	for {
		start := cursor.Offset()
		err := framing.Advance(cursor, 0)
		if quote, isQuote := errors.AsType[*records.QuoteError](err); isQuote {
			before, _ := new(LineCounts).Before(ctx, fs, c, p)
			quote.Line += before
			return fmt.Errorf("%s: %w, so its rows cannot be told apart; if no field holds a line end, add --format lines", p.Path, err)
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

// LineCounts numbers the lines on which pieces start. It remembers its answers and counts on from the nearest,
// so that a file with a bad record in each of many pieces is not read from its start for each.
// The zero value is ready for the pieces of one job, and is safe for concurrent use.
type LineCounts struct {
	mu    sync.Mutex
	known map[countedFile][]records.Position
}

// countedFile is a file, and the meaning that offsets in it have.
type countedFile struct {
	path  fsys.Path
	form  Form
	exact bool
}

// Before returns how many lines of its file precede a piece. In a format that has no lines it counts records.
// It reports false if they can no longer be read, or are too many to count.
func (l *LineCounts) Before(ctx context.Context, fs fsys.FS, c Config, p Piece) (int64, bool) {
	var from records.Position
	switch {
	case p.Skip > 0:
		p.Form, p.Start, p.Skip = decodedText, p.Skip, 0
	case p.held == nil:
		from = l.nearest(p)
	case p.held.shift < 0 && c.Cat == nil && !c.CountLines:
		return 0, false
	case p.held.shift < 0: // the spool has only the end of the stream
		from = records.Position{Offset: -p.held.shift, Lines: p.held.linesBefore}
	}
	between := p
	between.Start, between.Length = from.Offset, p.Start-from.Offset
	if between.Length == 0 || between.Length > maxCountedBytes {
		return from.Lines, between.Length == 0
	}
	count := countRecords
	if c.Cat != nil {
		count = countCatLines
	}
	n, err := count(ctx, fs, c, Split{Pieces: []Piece{between}})
	if err != nil {
		return 0, false
	}
	l.remember(p, from.Lines+n)
	return from.Lines + n, true
}

// nearest returns the last known position that does not lie after a piece's start.
func (l *LineCounts) nearest(p Piece) (nearest records.Position) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, known := range l.known[countedFile{p.Path, p.Form, p.Exact}] {
		if nearest.Offset < known.Offset && known.Offset <= p.Start {
			nearest = known
		}
	}
	return nearest
}

func (l *LineCounts) remember(p Piece, linesBefore int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known == nil {
		l.known = map[countedFile][]records.Position{}
	}
	file := countedFile{p.Path, p.Form, p.Exact}
	l.known[file] = append(l.known[file], records.Position{Offset: p.Start, Lines: linesBefore})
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

// lineEnds counts the lines that are written to it, which end as Hadoop's do: with LF, CRLF or CR.
type lineEnds struct {
	count   int64
	afterCR bool
}

func (l *lineEnds) Write(b []byte) (int, error) {
	if len(b) == 0 {
		return 0, nil
	}
	l.count += int64(bytes.Count(b, []byte("\n")) + bytes.Count(b, []byte("\r")) - bytes.Count(b, []byte("\r\n")))
	if l.afterCR && b[0] == '\n' {
		l.count--
	}
	l.afterCR = b[len(b)-1] == '\r'
	return len(b), nil
}

// lineCounter counts the lines that a reader leaves out for their length.
type lineCounter struct {
	unobserved
	lines int64
}

func (c *lineCounter) SkippedLine() { c.lines++ }
