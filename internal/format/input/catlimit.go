package input

import (
	"context"
	"errors"
	"io"

	"github.com/gostream/gostream/internal/format/records"
)

// applyLimit keeps the files that hold the first Limit records, and shortens the last of them. Headers do not count.
func (p *catPlanner) applyLimit(ctx context.Context, files []*catFile) ([]*catFile, error) {
	if p.Limit == 0 {
		return files, nil
	}
	left := p.Limit
	for i, f := range files {
		count := func(text io.Reader) (length int64, err error) {
			return p.passRecords(records.NewCursor(text, records.Position{}, nil), p.newFraming(f.Path), &left)
		}
		var err error
		switch {
		case !f.isPipe():
			err = p.readText(ctx, f, func(text content) (err error) {
				if f.textLength, err = count(text); left == 0 {
					f.form = decodedText
				}
				return err
			})
		case p.canSpool():
			err = p.spool(ctx, f, func(spool io.Writer, text io.Reader) (int64, error) { return count(io.TeeReader(text, spool)) })
		}
		if err != nil || left == 0 {
			return files[:i+1], err
		}
	}
	return files, nil
}

// passRecords moves a cursor over the header and at most *left records, which it counts down. It returns where they end.
func (p *catPlanner) passRecords(cursor *records.Cursor, framing records.Framing, left *int64) (end int64, err error) {
	for isHeader := p.hasHeader(); *left > 0 && err == nil; isHeader = false {
		err = framing.Advance(cursor, 0)
		if !isHeader && cursor.Offset() > end {
			*left--
		}
		end = cursor.Offset()
	}
	if errors.Is(err, io.EOF) {
		return end, nil
	}
	return end, err
}
