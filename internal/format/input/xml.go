package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/writable"
)

// patternReach is the longest match of a pattern that is sure to be found: Hadoop's default look-ahead.
const patternReach = 100_000

// Check reports whether the marks can be used.
func (m Marks) Check() error {
	_, _, err := m.compile()
	return err
}

func (m Marks) compile() (begin, end *mark, err error) {
	if m.Begin == "" || m.End == "" {
		return nil, nil, errors.New("StreamXmlRecordReader needs both marks, as in StreamXmlRecordReader,begin=<a>,end=</a>")
	}
	if !m.Regexp {
		return &mark{literal: []byte(m.Begin)}, &mark{literal: []byte(m.End)}, nil
	}
	if begin, err = compilePattern(m.Begin); err == nil {
		end, err = compilePattern(m.End)
	}
	return begin, end, err
}

func compilePattern(text string) (*mark, error) {
	alone, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("StreamXmlRecordReader's mark %q: %w", text, err)
	}
	if alone.MatchString("") {
		return nil, fmt.Errorf("StreamXmlRecordReader's mark %q matches the empty text", text)
	}
	pattern, err := regexp.Compile(`CDATA\[|(?:` + text + `)`)
	return &mark{pattern: pattern}, err
}

// mark searches for a literal anywhere, or for a pattern outside CDATA sections.
type mark struct {
	literal []byte
	pattern *regexp.Regexp
	inCDATA bool
}

// find returns the first match in b. With none, from is where to search again when b has grown.
func (m *mark) find(b []byte, final bool) (from, to int, found bool) {
	if m.pattern == nil {
		if i := bytes.Index(b, m.literal); i >= 0 {
			return i, i + len(m.literal), true
		}
		return max(len(b)-len(m.literal)+1, 0), 0, false
	}
	const cdataBegin, cdataEnd = "CDATA[", "]]>"
	settled := len(b) // more text cannot change a match that starts before this
	if !final {
		settled -= patternReach
	}
	for {
		if m.inCDATA {
			i := bytes.Index(b[from:], []byte(cdataEnd))
			if i < 0 {
				return max(len(b)-len(cdataEnd)+1, from), 0, false
			}
			from, m.inCDATA = from+i+len(cdataEnd), false
		}
		match := m.pattern.FindIndex(b[from:])
		if match == nil || from+match[0] >= settled {
			return max(settled, from), 0, false
		}
		from, to = from+match[0], from+match[1]
		if string(b[from:to]) != cdataBegin {
			return from, to, true
		}
		from, m.inCDATA = to, true
	}
}

// xmlReader gives the records whose begin mark starts in its piece.
type xmlReader struct {
	buffer
	text       *TextReader
	begin, end *mark
	limit      int64
	maxRecord  int
}

// xmlFormat is StreamXmlRecordReader.
type xmlFormat struct{}

func (xmlFormat) traits() traits { return traits{findsOwnEnd: true} }

func (xmlFormat) cut(_ context.Context, k *cutter, f file) error {
	if k.config.packing(f.Path) != codec.None || k.config.Marks.Regexp {
		return k.add(f.piece(0, f.Size))
	}
	return k.cutBySize(f, 1)
}

func (xmlFormat) open(f pieceFile, c Config) (Reader, error) {
	p := f.piece
	begin, end, err := c.Marks.compile()
	if err != nil {
		return nil, err
	}
	text, err := openText(f, c)
	if err != nil {
		return nil, err
	}
	r := &xmlReader{buffer: buffer{stream: text, offset: text.offset}, text: text,
		begin: begin, end: end, limit: p.Start + p.Length, maxRecord: c.maxRecord()}
	if r.limit == p.FileSize { // which says nothing of the length after decompression
		r.limit = math.MaxInt64
	}
	return r, nil
}

func (r *xmlReader) Next() (key, value writable.Value, err error) {
	if err := r.skipToBegin(); err != nil {
		return key, value, err
	}
	for searched := 0; ; {
		from, to, found := r.end.find(r.unread[searched:], r.ended)
		switch {
		case searched+max(from, to) > r.maxRecord:
			return key, value, r.text.file.fail(lines.TooLong(r.maxRecord))
		case found:
			return writable.Value{Data: r.take(max(searched+to, 1))}, value, nil
		case r.ended:
			r.text.file.observer.Warn(fmt.Sprintf("the record at byte %d of %s has no end mark, and is left out", r.offset, r.text.file.piece.Path))
			r.limit = 0
			return key, value, io.EOF
		}
		searched += from
		if err := r.more(); err != nil {
			return key, value, err
		}
	}
}

func (r *xmlReader) skipToBegin() error {
	for {
		from, _, found := r.begin.find(r.unread, r.ended)
		r.take(from)
		switch {
		case r.offset >= r.limit, !found && r.ended:
			return io.EOF
		case found:
			return nil
		}
		if err := r.more(); err != nil {
			return err
		}
	}
}

func (r *xmlReader) Close() error {
	r.release()
	return r.text.Close()
}
