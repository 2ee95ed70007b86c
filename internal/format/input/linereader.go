package input

import (
	"bytes"
	"io"

	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/writable"
)

// lineReader gives the records of the line formats, each with its place in the file.
type lineReader struct {
	buffer
	text      *TextReader
	delimiter []byte // empty: LF, CRLF or CR
	separator []byte // not empty: the key is the line's start, not its offset
	skipFrom  int64  // the size from which a line, with its end, is skipped; 0: none is
	maxRecord int
	key       [8]byte

	sawLF, sawCR bool // at the end of a line
}

func newLineReader(text *TextReader, c Config) *lineReader {
	return &lineReader{buffer: buffer{stream: text, offset: text.offset}, text: text,
		delimiter: []byte(c.delimiter()), skipFrom: int64(c.MaxLineLength), maxRecord: c.maxRecord()}
}

func (r *lineReader) Next() (key, value writable.Value, err error) {
	line, offset, err := r.nextLine()
	if err != nil {
		return key, value, err
	}
	if len(r.separator) > 0 {
		key.Data, value.Data, _ = bytes.Cut(line, r.separator)
		return key, value, nil
	}
	if offset == r.text.offset {
		offset -= r.text.dropped
	}
	if r.text.lzop != nil {
		offset = r.text.lzop.keyOf(offset)
	}
	return writable.LongOf(&r.key, offset), writable.TextOf(line), nil
}

func (r *lineReader) nextLine() (line []byte, offset int64, err error) {
	for offset = r.offset; ; {
		length, size, whole := r.measure()
		skip := r.skipFrom > 0 && r.offset-offset+int64(size) >= r.skipFrom
		switch {
		case !skip && length > r.maxRecord:
			return nil, 0, r.text.file.fail(lines.TooLong(r.maxRecord))
		case !whole:
			if skip {
				r.take(length)
			}
			if err := r.more(); err != nil {
				return nil, 0, err
			}
		case skip:
			r.take(size)
			r.text.file.observer.SkippedLine()
			offset = r.offset
		case size == 0:
			if r.sawLF && r.sawCR {
				r.text.file.observer.Warn(LoneCR(r.text.file.piece.Path))
			}
			return nil, 0, io.EOF
		default:
			line = r.take(size)
			if last := line[size-1]; len(r.delimiter) == 0 {
				r.sawLF, r.sawCR = r.sawLF || last == '\n', r.sawCR || last == '\r' && len(r.unread) > 0
			}
			return line[:length], offset, nil
		}
	}
}

// measure gives the next line's length, and its size with its end.
// If the line is not yet whole, they are the least that they can turn out to be.
func (r *lineReader) measure() (length, size int, whole bool) {
	b, undecided := r.unread, 0
	if len(r.delimiter) > 0 {
		if i := bytes.Index(b, r.delimiter); i >= 0 {
			return i, i + len(r.delimiter), true
		}
		undecided = len(r.delimiter) - 1
	} else if i := indexLineEnd(b); i >= 0 {
		if b[i] == '\r' && i+1 < len(b) && b[i+1] == '\n' {
			return i, i + 2, true
		}
		return i, i + 1, b[i] == '\n' || i+1 < len(b) || r.ended
	}
	if r.ended {
		return len(b), len(b), true
	}
	return max(len(b)-undecided, 0), len(b), false
}

func (r *lineReader) Close() error {
	r.release()
	return r.text.Close()
}
