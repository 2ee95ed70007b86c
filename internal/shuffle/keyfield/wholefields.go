package keyfield

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// WholeFields is a shortcut to the sort keys of the usual order, such as -k1,1 -k3,3nr: each key is one whole
// field, text or a number, and the fields rise. It passes over a line once, a word at a time, and makes
// the same bytes as the general code. It declines the lines that need that code: those in which a key is
// empty or missing, text needs escapes, or a number is not a short positive integer.
type WholeFields struct {
	separator byte
	keys      []wholeField
}

type wholeField struct {
	skip    int    // fields between the key before and this one
	flip    uint64 // all ones for a reversed key
	numeric bool
	unended bool // it is the last key and ascending text, whose code has no end mark
}

const (
	// readAhead is how far past the end of a line Append may read, and past a key's code it may write.
	readAhead = 24
	topBits   = 0x80 * ones
)

// WholeFields returns the shortcut to AppendSortKey, or nil if it does not fit the options.
func (s *Spec) WholeFields() *WholeFields {
	if len(s.Separator) != 1 {
		return nil
	}
	w := &WholeFields{separator: s.Separator[0]}
	for i, r := range s.Ranges {
		if r.Float || r.BeginChar != 1 || r.EndField != r.BeginField || r.EndChar != 0 || !w.add(r.BeginField, r.Numeric, r.Reverse, i == len(s.Ranges)-1) {
			return nil
		}
	}
	if len(w.keys) == 0 {
		return nil
	}
	return w
}

func (o *LineOrder) wholeFields() *WholeFields {
	w := &WholeFields{separator: o.Separator}
	for i, k := range o.Keys {
		numeric := k.Compare == AsNumber
		// A number ends at the separator by itself, so -k2n is -k2,2n.
		isWhole := k.End == KeyPosition{Field: k.Begin.Field} || numeric && k.End.Field == 0 && o.Separator != '.' && !isDigit(o.Separator)
		if !isWhole || k.Begin != (KeyPosition{Field: k.Begin.Field, Char: 1}) || k.FoldCase || !numeric && k.Compare != AsText ||
			!w.add(k.Begin.Field, numeric, k.Reverse, i == len(o.Keys)-1) {
			return nil
		}
	}
	return w
}

// add reports whether the field comes after those of the earlier keys.
func (w *WholeFields) add(field int, numeric, reverse, last bool) bool {
	key := wholeField{skip: field - 1, numeric: numeric, unended: last && !numeric && !reverse}
	for _, earlier := range w.keys {
		key.skip -= earlier.skip + 1
	}
	if reverse {
		key.flip = ^uint64(0)
	}
	w.keys = append(w.keys, key)
	return key.skip >= 0
}

// Append appends the line's sort key, unless it declines the line. A nil WholeFields declines all.
func (w *WholeFields) Append(dst, line []byte) (_ []byte, ok bool) {
	if w == nil || cap(line)-len(line) < readAhead {
		return nil, false
	}
	// No code is more than one byte longer than its field, and all but the last field have a separator.
	dst = slices.Grow(dst, len(line)+readAhead)
	in, out := line[:len(line)+readAhead], dst[:cap(dst)]
	at, written, separators := 0, len(dst), uint64(w.separator)*ones
	for i := range w.keys {
		key := &w.keys[i]
		for range key.skip {
			length := bytes.IndexByte(line[min(at, len(line)):], w.separator)
			if length < 0 {
				return nil, false
			}
			at += length + 1
		}
		if at >= len(line) {
			return nil, false
		}

		// The field is copied, as if it were text, up to the first byte that is a separator or needs an escape.
		// Subtracting from eight bytes at once sets the top bit of the first byte that borrows, and of none before it.
		end := at
		for {
			word := binary.LittleEndian.Uint64(in[end : end+8])
			binary.LittleEndian.PutUint64(out[written+end-at:][:8], word^key.flip)
			others := word ^ separators
			stops := ((others-ones)&^others | (word-(textEscape+1)*ones)&^word) & topBits
			if stops != 0 || end+8 >= len(line) {
				end = min(end+bits.TrailingZeros64(stops)/8, len(line))
				break
			}
			end += 8
		}
		if end == at || end < len(line) && line[end] != w.separator {
			return nil, false
		}

		switch length := end - at; {
		case key.numeric:
			pairs, n := packShortInteger(in[at:end])
			if n == 0 {
				return nil, false
			}
			out[written] = byte(shortNumber+length) ^ byte(key.flip)
			binary.LittleEndian.PutUint64(out[written+1:][:8], pairs^key.flip)
			written += 1 + n
		case key.unended:
			written += length
		default:
			out[written+length] = textEnd ^ byte(key.flip)
			written += length + 1
		}
		at = end + 1
	}
	return out[:written], true
}
