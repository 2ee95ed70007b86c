// Package typedbytes reads and prints typed bytes, the binary encoding in which commands exchange
// records under -io typedbytes. A value is one byte that gives its type, and then:
//
//	0 bytes, 7 string, 50 to 200 an application's own: int32 length, bytes
//	1 byte, 2 boolean, 3 int, 4 long, 5 float, 6 double: 1, 1, 4, 8, 4, 8 bytes
//	8 vector, 10 map: int32 count, then as many values, or pairs of values
//	9 list: values, then the byte 255
//
// So the int 5 is 03 00 00 00 05, and the string "a" is 07 00 00 00 01 61.
package typedbytes

import (
	"errors"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/lines"
)

// The type codes.
const (
	Bytes = iota
	Byte
	Boolean
	Int
	Long
	Float
	Double
	String
	Vector
	List
	Map

	Writable = 50 // the first of the applications' codes

	lastApplicationCode = 200
	endOfList           = 255
)

// MaxDepth is how deep vectors, lists and maps may be nested.
const MaxDepth = 1000

// Reader reads records of two values each.
type Reader struct{ scanner }

// NewReader refuses a record of more than maxRecord bytes.
func NewReader(r io.Reader, maxRecord int) *Reader {
	return &Reader{scanner{in: *dataio.NewReader(r, 0), limit: maxRecord}}
}

// Next returns the next record's encoded values, which are valid until the next
// call, or io.EOF after the last.
func (r *Reader) Next() (key, value []byte, err error) {
	if err := r.in.More(); err != nil {
		return nil, nil, err
	}
	end := 0
	keyEnd, err := r.skip(0, 0)
	if err == nil {
		end, err = r.skip(keyEnd, 0)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("typed bytes record at byte %d, %s: %w", r.in.Offset(), r.in.Glimpse(), err)
	}
	record, err := r.in.Bytes(end)
	return record[:keyEnd:keyEnd], record[keyEnd:], err
}

// Check returns an error unless data is exactly one value.
func Check(data []byte) error {
	s := scanner{in: dataio.Over(data), limit: maxValueSize}
	end, err := s.skip(0, 0)
	if err == nil && end < len(data) {
		return errors.New("bytes follow the typed bytes value")
	}
	return err
}

const maxValueSize = 1<<31 - 1

// scanner finds the ends of values. Positions count from in's next unread byte.
type scanner struct {
	in    dataio.Reader
	limit int
}

// upTo returns at least the first end bytes.
func (s *scanner) upTo(end int) ([]byte, error) {
	if end > s.limit {
		return nil, lines.TooLong(s.limit)
	}
	return s.in.Peek(end)
}

// skip returns the end of the value at start. depth is the number of vectors, lists and maps around it.
func (s *scanner) skip(start, depth int) (end int, err error) {
	data, err := s.upTo(start + 1)
	if err != nil {
		return 0, err
	}
	code := data[start]
	switch {
	case code == Vector || code == List || code == Map:
		if depth == MaxDepth {
			return 0, fmt.Errorf("values are nested more than %d deep", MaxDepth)
		}
		return s.skipElements(code, start+1, depth+1)
	case isCounted(code):
		length, err := s.count(start + 1)
		if err != nil {
			return 0, err
		}
		end = start + 5 + length
	case code <= Double:
		end = start + 1 + fixedSize(code)
	default:
		return 0, fmt.Errorf("unknown type code %d", code)
	}
	_, err = s.upTo(end)
	return end, err
}

func (s *scanner) skipElements(code byte, at, depth int) (end int, err error) {
	if code == List {
		for {
			data, err := s.upTo(at + 1)
			if err != nil || data[at] == endOfList {
				return at + 1, err
			}
			if at, err = s.skip(at, depth); err != nil {
				return 0, err
			}
		}
	}
	count, err := s.count(at)
	if code == Map {
		count *= 2
	}
	for at += 4; count > 0 && err == nil; count-- {
		at, err = s.skip(at, depth)
	}
	return at, err
}

// count reads a length or a number of elements.
func (s *scanner) count(at int) (int, error) {
	data, err := s.upTo(at + 4)
	if err != nil {
		return 0, err
	}
	switch n := dataio.Int32(data[at:]); {
	case n < 0:
		return 0, fmt.Errorf("negative length %d", n)
	case n > s.limit:
		return 0, lines.TooLong(s.limit)
	default:
		return n, nil
	}
}

// isCounted reports whether values of a type are a length and as many bytes.
func isCounted(code byte) bool {
	return code == Bytes || code == String || code >= Writable && code <= lastApplicationCode
}

func fixedSize(code byte) int {
	switch code {
	case Byte, Boolean:
		return 1
	case Int, Float:
		return 4
	default:
		return 8
	}
}
