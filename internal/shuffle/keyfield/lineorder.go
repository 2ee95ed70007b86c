package keyfield

// This file and those that it names serve `gostream run`, whose keys are those of GNU sort in the C locale.
// They look like Hadoop's and differ in detail: a missing field is an empty one, 07 ties with 7, and there are
// more letters.

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// LineOrder is the order of `sort -s -t Separator -k KEY...`. With no Keys, whole lines are compared.
type LineOrder struct {
	Separator byte
	Keys      []LineKey
}

// LineKey is one -k option.
type LineKey struct {
	Text       string // as typed, without -k
	Begin, End KeyPosition
	Compare    Comparison
	FoldCase   bool // f
	Reverse    bool // r
}

// KeyPosition is one end of a key. Fields and characters (bytes, really) count from 1.
// A character position may reach past its field into the following ones.
type KeyPosition struct {
	Field      int  // of an end, 0 is the end of the line
	Char       int  // of an end, 0 is the end of the field
	SkipBlanks bool // b: characters are counted from the field's first that is no space or tab
}

// Comparison says what a key's bytes stand for. Each value is the letter that asks for it.
type Comparison byte

const (
	AsText    Comparison = 0
	AsNumber  Comparison = 'n' // -12.5
	AsFloat   Comparison = 'g' // 1e-3, 0x1f, inf; see float.go
	AsSize    Comparison = 'h' // 2K, 1.5G
	AsVersion Comparison = 'V' // v1.9 before v1.10; see version.go
)

// ParseLineKey reads the value of a -k option: POS[,POS], where POS is FIELD[.CHARACTER][LETTERS].
func ParseLineKey(text string) (LineKey, error) {
	key := LineKey{Text: text, Begin: KeyPosition{Char: 1}}
	begin, end, hasEnd := strings.Cut(text, ",")
	if err := key.parsePosition(begin, &key.Begin); err != nil {
		return key, err
	}
	if key.Begin.Char == 0 {
		return key, errors.New("a field's characters are numbered from 1")
	}
	if hasEnd {
		return key, key.parsePosition(end, &key.End)
	}
	return key, nil
}

var errKeyForm = errors.New("the form is FIELD[.CHARACTER][LETTERS], or two of those with a comma between, as in -k2,2nr")

func (k *LineKey) parsePosition(text string, p *KeyPosition) error {
	var ok bool
	if p.Field, text, ok = cutCount(text); !ok {
		return errKeyForm
	}
	if p.Field == 0 {
		return errors.New("fields are numbered from 1")
	}
	if rest, hasChar := strings.CutPrefix(text, "."); hasChar {
		if p.Char, text, ok = cutCount(rest); !ok {
			return errKeyForm
		}
	}
	for _, letter := range text {
		switch letter {
		case 'b':
			p.SkipBlanks = true
		case 'f':
			k.FoldCase = true
		case 'r':
			k.Reverse = true
		case 'n', 'g', 'h', 'V':
			if k.Compare != AsText && k.Compare != Comparison(letter) {
				return fmt.Errorf("the letters %c and %c cannot go together", k.Compare, letter)
			}
			k.Compare = Comparison(letter)
		case ',':
			return errors.New("a key has at most two positions; give -k again for the next key")
		default:
			return fmt.Errorf("%q is not one of the letters b, f, g, h, n, r and V", letter)
		}
	}
	return nil
}

// cutCount takes the digits off the start of text. A count that no line could reach is lowered to one that none does.
func cutCount(text string) (count int, rest string, ok bool) {
	rest = strings.TrimLeft(text, "0123456789")
	n, _ := strconv.ParseInt(text[:len(text)-len(rest)], 10, 32) // too large gives the largest
	return int(n), rest, len(rest) < len(text)
}

// LeadingFields returns n if lines sort as their first n fields do as they stand, so that they need no sort key.
// Otherwise, and for whole lines, it returns 0.
func (o *LineOrder) LeadingFields() int {
	if len(o.Keys) != 1 {
		return 0
	}
	k := &o.Keys[0]
	if !k.isPlain() || k.Begin != (KeyPosition{Field: 1, Char: 1}) || k.End.Char != 0 {
		return 0
	}
	return k.End.Field
}

func (k *LineKey) isPlain() bool { return k.Compare == AsText && !k.Reverse && !k.FoldCase }

// LastStarting returns the key that starts in the latest field. There must be a key.
func (o *LineOrder) LastStarting() LineKey {
	return slices.MaxFunc(o.Keys, func(a, b LineKey) int { return a.Begin.Field - b.Begin.Field })
}

// lineFields walks over a line's fields. It only turns back when asked for an earlier one.
type lineFields struct {
	line       []byte
	separator  byte
	field      int // 0 before the first
	begin, end int // the field's bytes; both are the line's length for a field that it lacks
}

func (f *lineFields) seek(field int) {
	if field < f.field {
		f.field = 0
	}
	for f.field < field {
		switch {
		case f.field == 0:
			f.begin = 0
		case f.end == len(f.line):
			f.field, f.begin = field, f.end
			return
		default:
			f.begin = f.end + 1
		}
		f.field, f.end = f.field+1, len(f.line)
		if length := bytes.IndexByte(f.line[f.begin:], f.separator); length >= 0 {
			f.end = f.begin + length
		}
	}
}

// cut returns the bytes of a key.
func (f *lineFields) cut(k *LineKey) []byte {
	f.seek(k.Begin.Field)
	begin, end := f.after(k.Begin.SkipBlanks, k.Begin.Char-1), len(f.line)
	if k.End.Field != 0 {
		if k.End.Field != f.field {
			f.seek(k.End.Field)
		}
		end = f.end
		if k.End.Char != 0 {
			end = f.after(k.End.SkipBlanks, k.End.Char)
		}
	}
	return f.line[begin:max(begin, end)]
}

// after returns the place that lies a number of characters into the current field.
func (f *lineFields) after(skipBlanks bool, chars int) int {
	at := f.begin
	for skipBlanks && at < len(f.line) && isBlank(f.line[at]) {
		at++
	}
	return min(at+chars, len(f.line))
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }
