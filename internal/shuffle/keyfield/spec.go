// Package keyfield reads options such as -k2,2nr, and turns keys into sort keys and hashes by them.
//
// Hadoop takes such options for two of its classes: KeyFieldBasedComparator sorts by some fields of the key,
// and KeyFieldBasedPartitioner picks a key's reducer by some. They look like those of sort(1), but differ in details.
package keyfield

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Spec names the parts of a key that count, in order of weight.
// With no Ranges the whole key counts, as it stands.
type Spec struct {
	Separator []byte
	Ranges    []Range
	Ignored   []string // words of the options that mean nothing, such as -rn
}

// Range is one -k option. Fields and characters (bytes, really) count from 1.
// A character position may reach past its field into the following ones.
type Range struct {
	BeginField, BeginChar int
	EndField              int // 0: the end of the key
	EndChar               int // 0: the end of EndField
	Numeric, Reverse      bool
	Float                 bool // the letter g of sort(1), which Hadoop lacks
}

// Parse reads options such as "-k1,1 -k2.3,2nr". The words -n, -r, -nr, -g and -gr apply to each
// range with no flag of its own, or to the whole key if there is no -k.
func Parse(options, separator string) (Spec, error) {
	spec := Spec{Separator: []byte(separator)}
	if options == "" {
		return spec, nil
	}
	if separator == "" {
		return Spec{}, errors.New("the key field separator is empty")
	}
	whole := Range{BeginField: 1, BeginChar: 1}
	words := strings.Fields(options)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-k" && i+1 < len(words) {
			i++
			word += words[i]
		}
		switch {
		case word == "-n" || word == "-r" || word == "-nr" || word == "-g" || word == "-gr":
			whole.setFlags(word)
		case strings.HasPrefix(word, "-k") && word != "-k":
			r, err := parseRange(word)
			if err != nil {
				return Spec{}, fmt.Errorf("bad key option %q: %w", word, err)
			}
			spec.Ranges = append(spec.Ranges, r)
		default:
			spec.Ignored = append(spec.Ignored, word)
		}
	}
	for i := range spec.Ranges {
		if r := &spec.Ranges[i]; !r.Numeric && !r.Reverse && !r.Float {
			r.Numeric, r.Reverse, r.Float = whole.Numeric, whole.Reverse, whole.Float
		}
	}
	if len(spec.Ranges) == 0 {
		spec.Ranges = []Range{whole}
	}
	if slices.ContainsFunc(spec.Ranges, func(r Range) bool { return r.Numeric && r.Float }) {
		return Spec{}, errors.New("a key has both the letters n and g; give one of them")
	}
	return spec, nil
}

func parseRange(word string) (Range, error) {
	const position = `(\d{1,9})(?:\.(\d{1,9}))?([ngr]*)`
	m := regexp.MustCompile(`^-k` + position + `(?:,` + position + `)?$`).FindStringSubmatch(word)
	if m == nil {
		return Range{}, errors.New("the form is -kPOS[,POS], where POS is FIELD[.CHARACTER][n or g][r]")
	}
	number := func(digits string, absent int) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return absent
	}
	r := Range{
		BeginField: max(number(m[1], 1), 1), // Hadoop reads -k0 as -k1
		BeginChar:  number(m[2], 1),
		EndField:   number(m[4], 0),
		EndChar:    number(m[5], 0),
	}
	if r.BeginChar == 0 {
		return Range{}, errors.New("a field's characters are numbered from 1")
	}
	r.setFlags(m[3] + m[6])
	return r, nil
}

func (r *Range) setFlags(letters string) {
	r.Numeric = r.Numeric || strings.Contains(letters, "n")
	r.Float = r.Float || strings.Contains(letters, "g")
	r.Reverse = r.Reverse || strings.Contains(letters, "r")
}
