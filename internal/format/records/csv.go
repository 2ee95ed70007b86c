package records

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// CSV makes each row of a CSV file a record. An LF ends a row unless it is inside a quoted field:
//
//	Oslo,"one          a quote at the start of a field opens it
//	two, ""three""",1  two quotes inside stand for one; a single one closes the field
//	Rome,5" disk,2     a quote in the middle of a field is text
//
// Whether an LF is quoted depends on all that came before, so a file is scanned from its start.
// To know where a field starts, the scan must know the separator. It takes those of , ; tab and |
// that occur outside quotes in the first row, or all four if none does.
//
// The zero value is ready for one text, whose first row it must be shown first.
type CSV struct {
	separators string // empty until the first row has been seen
}

const (
	csvSeparators = ",;\t|"
	byteOrderMark = "\xef\xbb\xbf"
)

// QuoteError is a quote after which the rows of a CSV text cannot be told apart.
type QuoteError struct {
	Line     int64 // from 1
	Unclosed bool  // the text ended inside the field; otherwise the quote was escaped by a backslash
}

func (e *QuoteError) Error() string {
	if e.Unclosed {
		return fmt.Sprintf("the quote that opens a field in line %d is never closed", e.Line)
	}
	return fmt.Sprintf(`line %d writes a quote as \", where CSV doubles it`, e.Line)
}

func (*CSV) ReadsAll() bool { return true }

// Advance may also return a *QuoteError.
func (f *CSV) Advance(c *Cursor, offset int64) error {
	if f.separators == "" {
		if err := f.skipFirstRow(c); err != nil || c.Offset() >= offset {
			return err
		}
	}
	return skipRows(c, offset, f.separators, nil)
}

func (f *CSV) skipFirstRow(c *Cursor) error {
	if ahead, _ := c.peek(1); len(ahead) > 0 && ahead[0] == byteOrderMark[0] { // skipRows meets an error again
		if ahead, _ = c.peek(len(byteOrderMark)); bytes.HasPrefix(ahead, []byte(byteOrderMark)) {
			c.used += len(byteOrderMark)
		}
	}
	var seen []byte
	err := skipRows(c, 0, csvSeparators, func(unquoted []byte) {
		for _, separator := range []byte(csvSeparators) {
			if bytes.IndexByte(unquoted, separator) >= 0 && bytes.IndexByte(seen, separator) < 0 {
				seen = append(seen, separator)
			}
		}
	})
	if err != nil {
		return err
	}
	f.separators = csvSeparators
	if len(seen) > 0 {
		f.separators = string(seen)
	}
	return nil
}

// skipRows is Advance for known separators. It leaps from quote to quote, and shows visit, which may be nil,
// the text outside quoted fields.
func skipRows(c *Cursor, offset int64, separators string, visit func(unquoted []byte)) error {
	previous := byte('\n') // the byte before the cursor
	for {
		ahead, err := c.peek(1)
		if err != nil {
			return err
		}
		endsRow := false
		if from := max(offset-1-c.Offset(), 0); from < int64(len(ahead)) {
			if end := bytes.IndexByte(ahead[from:], '\n'); end >= 0 {
				ahead, endsRow = ahead[:int(from)+end+1], true
			}
		}
		unquoted, _, hasQuote := bytes.Cut(ahead, []byte{'"'})
		if visit != nil {
			visit(unquoted)
		}
		if len(unquoted) > 0 {
			previous = unquoted[len(unquoted)-1]
		}
		c.used += len(unquoted)
		if !hasQuote {
			if endsRow {
				return nil
			}
			continue
		}
		c.used++
		if previous == '\n' || strings.IndexByte(separators, previous) >= 0 {
			if err := skipQuotedField(c, separators); err != nil {
				return err
			}
		}
		previous = '"'
	}
}

// skipQuotedField moves from just after a field's opening quote to just after its closing one.
func skipQuotedField(c *Cursor, separators string) error {
	opened := c.used // in the buffer; turned into a line only if the field outlasts the buffer
	var openingLine int64
	peek := func(n int) ([]byte, error) {
		if openingLine == 0 && len(c.buffer)-c.used < n {
			openingLine = c.start.Lines + int64(bytes.Count(c.buffer[:opened], []byte{'\n'})) + 1
		}
		return c.peek(n)
	}
	for previous := byte('"'); ; {
		ahead, err := peek(1)
		if err == io.EOF {
			return &QuoteError{Line: openingLine, Unclosed: true}
		} else if err != nil {
			return err
		}
		text, _, hasQuote := bytes.Cut(ahead, []byte{'"'})
		if len(text) > 0 {
			previous = text[len(text)-1]
		}
		c.used += len(text)
		if !hasQuote {
			continue
		}
		c.used++
		if ahead, err = peek(1); err != nil {
			return err
		}
		switch next := ahead[0]; {
		case next == '"':
			c.used++
			previous = '"'
		case previous == '\\' && next != '\n' && next != '\r' && strings.IndexByte(separators, next) < 0:
			return &QuoteError{Line: c.Position().Lines + 1}
		default:
			return nil
		}
	}
}
