package dataio

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendJSONString appends text in quotes as Java's JSON writers do. They escape the control
// characters, and those for which alsoEscaped, which may be nil, is true. Bytes that are not UTF-8
// become U+FFFD.
func AppendJSONString(dst, text []byte, alsoEscaped func(rune) bool) []byte {
	const shortEscapes, shortLetters = "\"\\\b\f\n\r\t", `"\bfnrt`
	dst = append(dst, '"')
	for _, r := range string(AsJavaString(text)) {
		switch {
		case r >= ' ' && r < 0x7f && r != '"' && r != '\\':
			dst = append(dst, byte(r))
		case strings.ContainsRune(shortEscapes, r):
			dst = append(dst, '\\', shortLetters[strings.IndexRune(shortEscapes, r)])
		case r < ' ' || alsoEscaped != nil && alsoEscaped(r):
			for _, unit := range utf16.AppendRune(nil, r) {
				dst = fmt.Appendf(dst, `\u%04X`, unit)
			}
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

// AsJavaString returns text as it is after Java has decoded it as UTF-8 and encoded it again: with
// one U+FFFD for each stray byte, or for each sequence that starts well and is cut short.
func AsJavaString(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	var valid []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			size = malformedLength(text)
		}
		valid, text = utf8.AppendRune(valid, r), text[size:]
	}
	return valid
}

// malformedLength returns how many bytes Java replaces with one U+FFFD at the start of text. Half of
// a surrogate pair counts as a sequence that starts well.
func malformedLength(text []byte) int {
	start := bytes.Clone(text[:min(len(text), utf8.UTFMax)])
	if start[0] == 0xed {
		start[0] = 0xee // Any continuation byte may follow this one.
	}
	if r, size := utf8.DecodeRune(start); r != utf8.RuneError {
		return size
	}
	size := 1
	for size < len(start) && !utf8.FullRune(start[:size+1]) {
		size++
	}
	return size
}

// AppendJSONFloat is AppendFloat with quotes around NaN and the infinities.
func AppendJSONFloat(dst []byte, f float64, bitSize int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(AppendFloat(append(dst, '"'), f, bitSize), '"')
	}
	return AppendFloat(dst, f, bitSize)
}
