package keyfield

// The code of a text under the letter V, which follows the rules of version order in the manual of GNU coreutils.
//
// The text is seen as runs of other bytes and of digits, in turn. The former are compared byte by byte, where
// "~" is below the run's end and letters are below all other bytes; the latter are compared as numbers.
// File suffixes such as .tar.gz count only if all before them ties. So the code is:
//
//	one byte for its class, in this order: empty, ".", "..", starting with a dot, any other
//	for the last two classes: the runs of the text without its suffixes, and then those of the whole text
//
//	runs    for each pair of runs: the rank of each other byte, runEnd, the count of digits after leading
//	        zeros, those digits; then one more runEnd
//
// The runs of "v1.10" are: v runEnd 1 '1', . runEnd 2 '1' '0', runEnd.

import (
	"bytes"
	"encoding/binary"
)

const (
	versionEmpty = iota
	versionDot
	versionDotDot
	versionHidden
	versionOther
)

// The ranks of bytes.
const (
	tildeRank       = 0
	runEnd          = 1
	firstLetterRank = 2
	firstOtherRank  = firstLetterRank + 52
)

// longCount stands in front of a count of digits that takes four bytes.
const longCount = 0xFF

func appendVersion(dst, text []byte) []byte {
	switch {
	case len(text) == 0:
		return append(dst, versionEmpty)
	case string(text) == ".":
		return append(dst, versionDot)
	case string(text) == "..":
		return append(dst, versionDotDot)
	case text[0] == '.':
		dst = append(dst, versionHidden)
	default:
		dst = append(dst, versionOther)
	}
	return appendRuns(appendRuns(dst, withoutSuffixes(text)), text)
}

// withoutSuffixes drops each last part that is a dot, a letter or "~", and any letters, digits and "~".
func withoutSuffixes(text []byte) []byte {
	for {
		dot := len(text) - 1
		for dot >= 0 && (isLetter(text[dot]) || isDigit(text[dot]) || text[dot] == '~') {
			dot--
		}
		if dot < 0 || text[dot] != '.' || dot == len(text)-1 || isDigit(text[dot+1]) {
			return text
		}
		text = text[:dot]
	}
}

func appendRuns(dst, text []byte) []byte {
	for {
		for len(text) > 0 && !isDigit(text[0]) {
			dst, text = append(dst, rankInVersion(text[0])), text[1:]
		}
		dst = append(dst, runEnd)
		end := skipDigits(text, 0)
		digits := bytes.TrimLeft(text[:end], "0")
		if len(digits) < longCount {
			dst = append(dst, byte(len(digits)))
		} else {
			dst = binary.BigEndian.AppendUint32(append(dst, longCount), uint32(len(digits)))
		}
		dst, text = append(dst, digits...), text[end:]
		if len(text) == 0 {
			return append(dst, runEnd)
		}
	}
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

// rankInVersion numbers the bytes that are not digits. The others close ranks over the letters, so that all fit a byte.
func rankInVersion(b byte) byte {
	switch {
	case b == '~':
		return tildeRank
	case b < '0':
		return firstOtherRank + b
	case b < 'A':
		return firstOtherRank + b - 10
	case b <= 'Z':
		return firstLetterRank + b - 'A'
	case b < 'a':
		return firstOtherRank + b - 10 - 26
	case b <= 'z':
		return firstLetterRank + 26 + b - 'a'
	}
	return b - 10 - 52 + firstOtherRank
}

func versionCodeLength(code []byte) int {
	if code[0] < versionHidden {
		return 1
	}
	return runsEnd(code, runsEnd(code, 1))
}

// runsEnd returns where the runs that start at code[from] end.
func runsEnd(code []byte, from int) int {
	for from < len(code) {
		length := bytes.IndexByte(code[from:], runEnd)
		if length < 0 || from+length+1 == len(code) {
			break
		}
		count, digitsFrom := int(code[from+length+1]), from+length+2
		if count == longCount {
			if digitsFrom+4 > len(code) {
				break
			}
			count, digitsFrom = int(binary.BigEndian.Uint32(code[digitsFrom:])), digitsFrom+4
		}
		if from = digitsFrom + count; from < len(code) && code[from] == runEnd {
			return from + 1
		}
	}
	return len(code)
}
