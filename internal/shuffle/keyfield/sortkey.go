package keyfield

// A sort key is the codes of the ranges, joined. No code is a prefix of another, so the first
// range that differs decides, and a reversed range is its code with every bit flipped.
//
//	missing   00
//	text      the bytes, with 02 put before each of 00, 01 and 02; then 01
//	zero      80
//	positive  81+n for n digits before the point, or FE and n in four bytes; then the digits up
//	          to the last that is not 0, in pairs: twice the pair, plus 1 if another follows
//	negative  the code of its magnitude, flipped
//
// Nothing follows the last range, so if that is ascending text it needs no escapes or end mark.

import (
	"encoding/binary"
	"math/bits"
)

const (
	missing     = 0x00
	textEnd     = 0x01
	textEscape  = 0x02
	zero        = 0x80
	shortNumber = 0x81
	longNumber  = 0xFE

	ones = 0x0101010101010101 // one in each byte of a word
)

// AppendSortKey appends bytes that bytes.Compare orders as KeyFieldBasedComparator orders the
// keys. Keys that the comparator finds equal get the same bytes. It allocates only to grow dst.
func (s *Spec) AppendSortKey(dst, key []byte) []byte {
	if len(s.Ranges) == 0 {
		return append(dst, key...)
	}
	var c cursor
	for i := range s.Ranges {
		r := &s.Ranges[i]
		part, present := c.cut(key, s.Separator, r)
		start, flipped := len(dst), r.Reverse
		switch {
		case r.Numeric && present:
			var negative bool
			dst, negative = appendMagnitude(dst, part)
			flipped = flipped != negative
		case i == len(s.Ranges)-1 && !r.Numeric && !r.Reverse:
			if present && (len(part) == 0 || part[0] == 0) {
				dst = append(dst, 0) // sets empty above missing
			}
			dst = append(dst, part...)
		case present:
			dst = appendText(dst, part)
		default:
			dst = append(dst, missing)
		}
		if flipped {
			flip(dst[start:])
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
	return borrows&(0x80*ones) != 0
}

// appendMagnitude codes the number that text starts with: a minus sign, digits, a point and
// digits, each optional. Text with no such digits counts as zero.
func appendMagnitude(dst, text []byte) (code []byte, negative bool) {
	if code, ok := appendShortInteger(dst, text); ok {
		return code, false
	}
	first := 0
	if len(text) > 0 && text[0] == '-' {
		first, negative = 1, true
	}
	for first < len(text) && text[first] == '0' {
		first++
	}
	point := skipDigits(text, first)
	end := point
	if point < len(text) && text[point] == '.' {
		end = skipDigits(text, point+1)
	}
	for end > first && text[end-1] <= '0' { // zeros and the point
		end--
	}
	if end == first {
		return append(dst, zero), false
	}
	if whole := point - first; whole < longNumber-shortNumber {
		dst = append(dst, byte(shortNumber+whole))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, longNumber), uint32(whole))
	}
	for i := first; i < end; i++ {
		if i == point {
			i++
		}
		pair := 10 * (text[i] - '0')
		if i++; i == point {
			i++
		}
		if i < end {
			pair += text[i] - '0'
		}
		dst = append(dst, 2*pair+1)
	}
	dst[len(dst)-1]--
	return dst, negative
}

// appendShortInteger does the work of appendMagnitude on sixteen bytes at once, if the text
// is only digits, does not start with 0, and has that many bytes within its capacity.
func appendShortInteger(dst, text []byte) (code []byte, ok bool) {
	if len(text) == 0 || len(text) > 16 || cap(text) < 16 || text[0] == '0' {
		return nil, false
	}
	var pairs, others uint64
	for half, padded := 0, text[:16]; half < 2; half++ {
		present := uint64(1)<<(8*max(len(text)-8*half, 0)) - 1
		digits := (binary.LittleEndian.Uint64(padded[8*half:]) ^ '0'*ones) & present
		others |= (digits + (0x80-10)*ones) | digits
		joined := (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
		joined = (joined | joined>>8) & 0x0000ffff0000ffff
		pairs |= uint64(uint32(joined|joined>>16)) << (32 * half)
	}
	if others&(0x80*ones) != 0 {
		return nil, false
	}
	last := (bits.Len64(pairs) - 1) / 8
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(shortNumber+len(text))), 2*pairs+ones-1<<(8*last))
	return dst[:len(dst)-7+last], true
}

func skipDigits(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

func flip(code []byte) {
	for ; len(code) >= 8; code = code[8:] {
		binary.LittleEndian.PutUint64(code, ^binary.LittleEndian.Uint64(code))
	}
	for i := range code {
		code[i] = ^code[i]
	}
}
