package partition

import (
	"unicode/utf16"
	"unicode/utf8"
)

// stringHash is String.hashCode, which runs over UTF-16 code units.
func stringHash(text []byte) int32 {
	var h int32
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if r > 0xFFFF {
			var high rune
			high, r = utf16.EncodeRune(r)
			h = 31*h + high
		}
		h = 31*h + r
	}
	return h
}

// appendRepaired replaces what is not UTF-8 with U+FFFD as Java's decoder does: once for
// each character that is cut short or is a surrogate, and once for any other stray byte.
func appendRepaired(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			size = malformedLength(text)
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst
}

func malformedLength(text []byte) int {
	var start [3]byte
	n := copy(start[:], text)
	if start[0] == 0xED { // Java reads a surrogate to its end before it refuses it
		start[0] = 0xEC
	}
	length := 1
	for length < n && (!utf8.FullRune(start[:length+1]) || utf8.Valid(start[:length+1]) && length == 2) {
		length++
	}
	return length
}
