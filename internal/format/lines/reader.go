// Package lines reads text in blocks of whole lines and finds the lines and keys in a block.
package lines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// BlockSize is how much a Reader asks for at once: small enough to stay in a core's cache.
const BlockSize = 256 << 10

// ErrTooLong is matched by the errors of TooLong.
var ErrTooLong = errors.New("a record is longer than the limit")

// TooLong returns the error for a record of more than limit bytes.
func TooLong(limit int) error {
	return fmt.Errorf("%w of %d MB; if that is intended, raise gostream.record.max.mb", ErrTooLong, limit>>20)
}

// Reader cuts a stream into blocks of whole lines. As in Hadoop, LF, CRLF and a lone CR
// each end a line, and so does the end of the stream. In the blocks, every line ends with LF alone.
//
// Callers get hundreds of lines at a time, so that most text passes through with no work for each line.
type Reader struct {
	// InPieces lets Next give a line that would outgrow the buffer in pieces. Each but the last is a Block
	// that does not end with LF. The last is the first line of the following Block.
	InPieces bool
	// OnlyLF makes CR a byte like any other, as it is to Unix tools.
	OnlyLF bool

	source  io.Reader
	maxLine int
	buf     *Buffer // B[:handed] is the last block; the rest is a line without its end
	handed  int
	unended int // bytes read since the last line end
	afterCR bool
	altered bool
	sawLF   bool
	sawCR   bool // one that no LF follows
	err     error
}

// NewReader returns a Reader that refuses lines of more than maxLine bytes.
func NewReader(source io.Reader, maxLine int) *Reader {
	return &Reader{source: source, maxLine: maxLine, buf: NewBuffer()}
}

// Block holds lines that each end with LF.
type Block struct {
	Text []byte
	// first is the length of the first line with its LF, or zero if that is not known.
	// A line that took many reads to find is then not searched again.
	first int
}

// CutFirst separates the first line, or the piece that is all of the block, from the rest.
func (b Block) CutFirst() (first []byte, rest Block) {
	if b.first == 0 {
		b.first = min(lengthWithout(b.Text, '\n', '\n')+1, len(b.Text))
	}
	return b.Text[:b.first], Block{Text: b.Text[b.first:]}
}

// Next returns one or more lines, or io.EOF after the last. The block is valid until the next call.
func (r *Reader) Next() (Block, error) {
	r.buf.B = r.buf.B[:copy(r.buf.B, r.buf.B[r.handed:])]
	r.handed = 0
	for r.err == nil {
		if first := r.fill(); first >= 0 {
			r.handed = len(r.buf.B) - r.unended
			return Block{r.buf.B[:r.handed], first + 1}, nil
		}
		if r.InPieces && len(r.buf.B) >= BlockSize/2 {
			r.handed = len(r.buf.B)
			return Block{Text: r.buf.B}, nil
		}
	}
	if err := r.endLastLine(); err != nil {
		return Block{}, err
	}
	r.handed = len(r.buf.B)
	return Block{r.buf.B, len(r.buf.B)}, nil
}

// NextPiece replaces Next for a caller that only passes the text on, and need not hold a long line whole.
// It returns the following bytes and the number of LFs in them. After an error, a line may have been left unfinished.
func (r *Reader) NextPiece() (text []byte, ends int, err error) {
	for r.buf.B = r.buf.B[:0]; r.err == nil; {
		if first := r.fill(); first >= 0 {
			return r.buf.B, bytes.Count(r.buf.B[first:], []byte{'\n'}), nil
		} else if len(r.buf.B) > 0 {
			return r.buf.B, 0, nil
		}
	}
	if err := r.endLastLine(); err != nil {
		return nil, 0, err
	}
	return r.buf.B, 1, nil
}

// endLastLine adds an LF if the source has ended without one, and otherwise returns why it ended.
func (r *Reader) endLastLine() error {
	if r.err != io.EOF || r.unended == 0 {
		return r.err
	}
	r.buf.B, r.unended, r.altered = append(r.buf.B, '\n'), 0, true
	return nil
}

// wholeLines returns the length of text up to its last LF, which it must have.
// Only the forward search uses vector instructions, so it goes back over a long line by searching 1 KB at a time forwards.
func wholeLines(text []byte) int {
	const step = 1 << 10
	for len(text) > step && lengthWithout(text[len(text)-step:], '\n', '\n') == step {
		text = text[:len(text)-step]
	}
	return bytes.LastIndexByte(text, '\n') + 1
}

// Verbatim reports whether the blocks so far hold exactly the source's bytes, with no line end changed or added.
func (r *Reader) Verbatim() bool { return !r.altered }

// StrayCR reports whether a lone CR has ended a line in text whose other lines end with LF.
func (r *Reader) StrayCR() bool { return r.sawCR && r.sawLF }

// Release gives the Reader's buffer back. The Reader and its last block must not be used again.
func (r *Reader) Release() { r.buf.Release() }

// fill reads once. It returns the place in buf of the first line end that came, or -1.
func (r *Reader) fill() (first int) {
	begun := len(r.buf.B)
	if cap(r.buf.B) < BlockSize || cap(r.buf.B)-begun < BlockSize/4 {
		size := max(4*cap(r.buf.B), BlockSize) // long steps, since room takes no memory until it is filled
		if size > max(r.maxLine/2, BlockSize) {
			size = r.maxLine + BlockSize
		}
		if r.err = r.buf.Grow(size); r.err != nil {
			return -1
		}
	}
	var n int
	n, r.err = r.source.Read(r.buf.B[begun:min(cap(r.buf.B), begun+BlockSize)])
	fresh := r.buf.B[begun : begun+n]
	if r.OnlyLF {
		first = lengthWithout(fresh, '\n', '\n')
	} else if first = lengthWithout(fresh, '\n', '\r'); r.afterCR || lengthWithout(fresh[first:], '\r', '\r') < n-first {
		fresh = fresh[:r.endLinesWithLF(fresh)]
		first = lengthWithout(fresh, '\n', '\n')
	} else if first < n {
		r.sawLF = true
	}
	r.buf.B = r.buf.B[:begun+len(fresh)]
	if r.unended += first; r.unended > r.maxLine {
		r.buf.B, r.err = r.buf.B[:0], TooLong(r.maxLine)
		return -1
	}
	if first == len(fresh) {
		return -1
	}
	r.unended = len(fresh) - first - wholeLines(fresh[first:])
	return begun + first
}

// endLinesWithLF rewrites CR and CRLF in place and returns the new length.
func (r *Reader) endLinesWithLF(text []byte) int {
	r.altered, r.sawLF = true, r.sawLF || bytes.IndexByte(text, '\n') >= 0
	kept := 0
	for rest := text; len(rest) > 0; {
		if r.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		} else if r.afterCR {
			r.sawCR = true
		}
		var line []byte
		line, rest, r.afterCR = bytes.Cut(rest, []byte{'\r'})
		kept += copy(text[kept:], line)
		if r.afterCR {
			text[kept] = '\n'
			kept++
		}
	}
	return kept
}
