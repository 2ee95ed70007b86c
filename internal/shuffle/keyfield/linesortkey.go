package keyfield

// A line's sort key is built as a Hadoop key's is (sortkey.go): the codes of its keys, joined, of which none
// is a prefix of another, each flipped if it is reversed. Under -k1,1 -k2,2nr the line "ab<TAB>12.5" has
//
//	61 62 01  the text "ab" and its end
//	7A E6 9B  the number 12.5 (85 19 64, see number.go), flipped
//
// A size (h) is one byte for its unit, then its number.

import (
	"bytes"
	"strings"
)

// LineKeyMaker makes the sort keys of lines, on one goroutine.
type LineKeyMaker struct {
	order    *LineOrder
	shortcut *WholeFields
	folded   []byte
}

// NewKeyMaker returns a maker of the sort keys of an order that has Keys.
func (o *LineOrder) NewKeyMaker() *LineKeyMaker {
	return &LineKeyMaker{order: o, shortcut: o.wholeFields()}
}

// Append appends bytes that bytes.Compare orders as sort orders the lines, which are given without their LF.
// Lines that tie get the same bytes.
func (m *LineKeyMaker) Append(dst, line []byte) []byte {
	if sortKey, ok := m.shortcut.Append(dst, line); ok {
		return sortKey
	}
	keys := m.order.Keys
	fields := lineFields{line: line, separator: m.order.Separator}
	for i := range keys {
		key := &keys[i]
		text, start := fields.cut(key), len(dst)
		if key.FoldCase {
			text = m.toUpper(text)
		}
		switch key.Compare {
		case AsText:
			if i == len(keys)-1 && !key.Reverse { // nothing follows, so it needs no end mark
				return append(dst, text...)
			}
			dst = appendText(dst, text)
		case AsNumber:
			dst = appendLeadingNumber(dst, text)
		case AsSize:
			dst = appendLeadingNumber(append(dst, unitCode(text)), text)
		case AsFloat:
			dst = AppendFloat(dst, text)
		case AsVersion:
			dst = appendVersion(dst, text)
		}
		if key.Reverse {
			flip(dst[start:])
		}
	}
	return dst
}

// toUpper changes only ASCII letters, as the C locale does.
func (m *LineKeyMaker) toUpper(text []byte) []byte {
	m.folded = append(m.folded[:0], text...)
	for i, b := range m.folded {
		if b-'a' < 26 {
			m.folded[i] = b - 'a' + 'A'
		}
	}
	return m.folded
}

func trimBlanks(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	return text
}

// appendLeadingNumber codes the value of the number that text starts with. Whatever follows it does not count.
func appendLeadingNumber(dst, text []byte) []byte {
	if code, ok := appendShortInteger(dst, text); ok {
		return code
	}
	text = trimBlanks(text)
	start, n := len(dst), parseNumber(text)
	dst = n.appendValue(dst, text)
	if n.negative && !n.isZero() {
		flip(dst[start:])
	}
	return dst
}

// unitCode ranks the letter after a size's number. The unit counts before the number, so 2000K is below 1M.
func unitCode(text []byte) byte {
	text = trimBlanks(text)
	n := parseNumber(text)
	if n.isZero() || n.stop == len(text) {
		return zero
	}
	rank := byte(strings.IndexByte("KMGTPEZY", text[n.stop]) + 1)
	if text[n.stop] == 'k' {
		rank = 1
	}
	if n.negative {
		return zero - rank
	}
	return zero + rank
}

// GroupStart shortens a sort key, or the start of one, to a bound that divides no group: lines that agree
// in the first key are all below it, or none is. With no Keys, the sort key is the line and a group is a first field.
func (o *LineOrder) GroupStart(sortKey []byte) []byte {
	switch len(o.Keys) {
	case 0:
		// The line "a" and the line "a<SEP>x" are one group, and every line that goes on after "a" with a byte
		// below the separator lies between them. So the bound may hold no such byte.
		for i, b := range sortKey {
			if b <= o.Separator {
				return sortKey[:i]
			}
		}
		return sortKey
	case 1:
		return sortKey
	}
	code := sortKey
	if o.Keys[0].Reverse {
		code = bytes.Clone(sortKey)
		flip(code)
	}
	return sortKey[:min(codeLength(o.Keys[0].Compare, code), len(sortKey))]
}

// codeLength returns the length of the code that code starts with, or at least len(code) if that is cut short.
func codeLength(compare Comparison, code []byte) int {
	if len(code) == 0 {
		return 0
	}
	switch compare {
	case AsNumber:
		return numberCodeLength(code)
	case AsSize:
		return 1 + codeLength(AsNumber, code[1:])
	case AsFloat:
		return floatCodeLength(code)
	case AsVersion:
		return versionCodeLength(code)
	}
	length := 0
	for length < len(code) && code[length] != textEnd {
		if code[length] == textEscape {
			length++
		}
		length++
	}
	return length + 1
}

func numberCodeLength(code []byte) int {
	negative := code[0] < zero
	switch code[0] {
	case zero:
		return 1
	case longNumber, ^byte(longNumber):
		return pairsEnd(code, 5, negative)
	}
	return pairsEnd(code, 1, negative)
}

// pairsEnd returns where the pairs of digits that start at code[from] end. The last is even, unless it is flipped.
func pairsEnd(code []byte, from int, flipped bool) int {
	for from < len(code) && (code[from]&1 == 1) != flipped {
		from++
	}
	return from + 1
}
