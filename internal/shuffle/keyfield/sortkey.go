package keyfield

// A sort key is a form of a key that sorts rightly when compared as plain bytes, so the options
// are applied once for each record and not at each comparison.
//
// It is the codes of the key's ranges, joined. No code is a prefix of another, so the first
// range that differs decides, and a reversed range is its code with every bit flipped.
//
//	missing   00
//	text      the bytes, with 02 put before each of 00, 01 and 02; then 01
//	number    see number.go, and for the letter g float.go
//
// Nothing follows the last range, so if that is ascending text it needs no escapes or end mark.

import (
	"bytes"
	"encoding/binary"
)

const (
	missing    = 0x00
	textEnd    = 0x01
	textEscape = 0x02

	ones = 0x0101010101010101 // one in each byte of a word
)

// AppendSortKey appends bytes that bytes.Compare orders as KeyFieldBasedComparator orders the
// keys. It allocates only to grow dst.
//
// Keys that the comparator finds equal get the same bytes, with one exception. Hadoop ties some
// numeric ranges that hold more than a number, such as 10.0.0.1 and 10.0.0.10, and so mixes their
// records. Here their text decides, after all the ranges have been compared.
func (s *Spec) AppendSortKey(dst, key []byte) []byte {
	dst, _ = s.AppendSortKeyAndCheck(dst, key)
	return dst
}

// AppendSortKeyAndCheck is AppendSortKey that also reports whether a numeric range holds more than
// a number. Only then can MisreadNumber find one.
func (s *Spec) AppendSortKeyAndCheck(dst, key []byte) (_ []byte, hasText bool) {
	if len(s.Ranges) == 0 {
		return append(dst, key...), false
	}
	var c cursor
	textDecides := false
	for i := range s.Ranges {
		r := &s.Ranges[i]
		part, present := c.cut(key, s.Separator, r)
		start := len(dst)
		switch {
		case r.Float:
			dst = AppendFloat(dst, part)
		case r.Numeric && present:
			dst, hasText = appendNumber(dst, part)
			textDecides = textDecides || hasText
		case i == len(s.Ranges)-1 && !r.Numeric && !r.Reverse && !textDecides:
			if present && (len(part) == 0 || part[0] == 0) {
				dst = append(dst, 0) // sets empty above missing
			}
			dst = append(dst, part...)
		case present:
			dst = appendText(dst, part)
		default:
			dst = append(dst, missing)
		}
		if r.Reverse {
			flip(dst[start:])
		}
	}
	if textDecides {
		dst = s.appendNumbersAsText(dst, key)
	}
	return dst, textDecides
}

// MisreadNumber returns the first field of a key that is a number to a reader, and that the letter n
// takes for another: 9.3e-05, +7, or a count after the spaces of uniq -c. It returns nil if there is none.
func (s *Spec) MisreadNumber(key []byte) []byte {
	var c cursor
	for i := range s.Ranges {
		if r := &s.Ranges[i]; r.Numeric {
			part, _ := c.cut(key, s.Separator, r)
			field, _, _ := bytes.Cut(part, s.Separator)
			if length := generalNumberLength(field); length > parseNumber(field).stop {
				return field[:length]
			}
		}
	}
	return nil
}

// generalNumberLength measures a number that may have spaces and a sign before it and an exponent after
// it. It returns 0 unless that number is a word of its own, so the name 12e4f has none.
func generalNumberLength(text []byte) int {
	skipSign := func(i int) int {
		if i < len(text) && (text[i] == '+' || text[i] == '-') {
			return i + 1
		}
		return i
	}
	start := skipSign(len(text) - len(bytes.TrimLeft(text, " ")))
	end := skipDigits(text, start)
	if end < len(text) && text[end] == '.' {
		end = skipDigits(text, end+1)
	}
	if end == start || end == start+1 && text[start] == '.' {
		return 0
	}
	if digits := skipSign(end + 1); digits < len(text) && text[end]|0x20 == 'e' && isDigit(text[digits]) {
		end = skipDigits(text, digits)
	}
	if end < len(text) && text[end] > ' ' {
		return 0
	}
	return end
}

// appendNumbersAsText appends the text of each numeric range.
func (s *Spec) appendNumbersAsText(dst, key []byte) []byte {
	var c cursor
	for i := range s.Ranges {
		if r := &s.Ranges[i]; r.Numeric {
			part, _ := c.cut(key, s.Separator, r)
			start := len(dst)
			if dst = appendText(dst, part); r.Reverse {
				flip(dst[start:])
			}
		}
	}
	return dst
}

func appendText(dst, text []byte) []byte {
	if !needsEscapes(text) {
		return append(append(dst, text...), textEnd)
	}
	for _, b := range text {
		if b <= textEscape {
			dst = append(dst, textEscape)
		}
		dst = append(dst, b)
	}
	return append(dst, textEnd)
}

func needsEscapes(text []byte) bool {
	if len(text) < 8 {
		for _, b := range text {
			if b <= textEscape {
				return true
			}
		}
		return false
	}
	// Subtracting from eight bytes at once sets a top bit that was clear only if some byte borrows.
	word := binary.LittleEndian.Uint64(text[len(text)-8:])
	borrows := (word - (textEscape+1)*ones) &^ word
	for ; len(text) > 8; text = text[8:] {
		word = binary.LittleEndian.Uint64(text)
		borrows |= (word - (textEscape+1)*ones) &^ word
	}
	return borrows&topBits != 0
}

func flip(code []byte) {
	for ; len(code) >= 8; code = code[8:] {
		binary.LittleEndian.PutUint64(code, ^binary.LittleEndian.Uint64(code))
	}
	for i := range code {
		code[i] = ^code[i]
	}
}
