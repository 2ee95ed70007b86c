package builtin

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gostream/gostream/internal/format/writable"
)

// maxSelectedFields bounds the numbers in a field spec, and how many fields it lists.
const maxSelectedFields = 1 << 16

// A fieldList is one side of a spec such as "2,0:1,3-5,7-".
type fieldList struct {
	numbers  []int
	restFrom int // -1, or the start of an open range, whose fields come last
}

func parseFieldList(spec string) (fieldList, error) {
	list := fieldList{restFrom: -1}
	for item := range strings.SplitSeq(spec, ",") {
		if item == "" {
			continue
		}
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(cmp.Or(from, "0"), 10, 16)
		last, lastErr := strconv.ParseUint(cmp.Or(to, "0"), 10, 16)
		if firstErr != nil || lastErr != nil {
			return list, fmt.Errorf("%q is not a field number below %d or a range of them", item, maxSelectedFields)
		}
		if to == "" {
			list.restFrom = int(first)
			continue
		}
		for n := first; n <= last; n++ {
			list.numbers = append(list.numbers, int(n))
		}
		if len(list.numbers) > maxSelectedFields {
			return list, fmt.Errorf("more than %d fields", maxSelectedFields)
		}
	}
	return list, nil
}

// fieldSelector makes a key and a value of the fields of a line. It keeps the
// oddities of Hadoop's, each noted where it is.
type fieldSelector struct {
	out        writable.Writer
	separator  []byte         // joins the fields, as it was typed
	pattern    *regexp.Regexp // splits them; nil if the separator does that too
	ignoreKey  bool
	key, value fieldList

	line, keyText, valueText []byte
	fields                   [][]byte
}

func newFieldSelector(c Config, out writable.Writer) (*fieldSelector, error) {
	s := &fieldSelector{out: out, separator: []byte(cmp.Or(c.FieldSeparator, "\t")), ignoreKey: c.IgnoreKey}
	s.pattern = separatorPattern(string(s.separator))
	keySpec, valueSpec, _ := strings.Cut(c.FieldSpec, ":")
	valueSpec, _, _ = strings.Cut(valueSpec, ":")
	var keyErr, valueErr error
	s.key, keyErr = parseFieldList(keySpec)
	s.value, valueErr = parseFieldList(valueSpec)
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return nil, fmt.Errorf("field selection %q: %w", c.FieldSpec, err)
	}
	s.key.restFrom = -1 // an open range selects nothing for the key
	return s, nil
}

// separatorPattern reads a separator as the regular expression that it is to Hadoop, whose scripts write \| or \t.
// It returns nil for plain text, and for what was surely meant as that: a bare . or |, or no useful expression.
func separatorPattern(separator string) *regexp.Regexp {
	if regexp.QuoteMeta(separator) == separator || strings.Trim(separator, ".|") == "" {
		return nil
	}
	inGoSyntax := regexp.MustCompile(`\\u([0-9a-fA-F]{4})`).ReplaceAllString(separator, `\x{$1}`)
	pattern, err := regexp.Compile(inGoSyntax)
	if err != nil || pattern.MatchString("") {
		return nil
	}
	return pattern
}

func (s *fieldSelector) cut(line []byte) (field, rest []byte, found bool) {
	if s.pattern == nil {
		return bytes.Cut(line, s.separator)
	}
	match := s.pattern.FindIndex(line)
	if match == nil || match[1] == 0 {
		return line, nil, false
	}
	return line[:match[0]], line[match[1]:], true
}

// choose selects from s.line. A side that lists no field is Null.
func (s *fieldSelector) choose() (key, value writable.Value) {
	s.fields = s.fields[:0]
	for rest, more := s.line, true; more; {
		var field []byte
		field, rest, more = s.cut(rest)
		s.fields = append(s.fields, field)
	}
	// Java's split drops the empty fields at the end.
	for len(s.line) > 0 && len(s.fields) > 0 && len(s.fields[len(s.fields)-1]) == 0 {
		s.fields = s.fields[:len(s.fields)-1]
	}
	return s.join(&s.keyText, s.key), s.join(&s.valueText, s.value)
}

func (s *fieldSelector) join(buffer *[]byte, list fieldList) writable.Value {
	if len(list.numbers) == 0 && list.restFrom < 0 {
		return writable.Value{Type: writable.Null}
	}
	text := (*buffer)[:0]
	for _, n := range list.numbers {
		if n < len(s.fields) {
			text = append(text, s.fields[n]...)
		}
		text = append(text, s.separator...)
	}
	for n := list.restFrom; n >= 0 && n < len(s.fields); n++ {
		text = append(append(text, s.fields[n]...), s.separator...)
	}
	*buffer = text
	// Only one character of the last separator is removed.
	_, size := utf8.DecodeLastRune(s.separator)
	return writable.TextOf(text[:max(0, len(text)-size)])
}

type fieldMapper struct{ *fieldSelector }

func (m fieldMapper) Write(key, value writable.Value) error {
	m.line = m.line[:0]
	if !m.ignoreKey {
		m.line = key.AppendText(m.line) // with no separator after it
	}
	m.line = value.AppendText(m.line)
	if key, value = m.choose(); key.Type == writable.Null {
		key, value = value, key
	}
	return m.out.Write(writable.TextOf(key.Data), writable.TextOf(value.Data))
}

type fieldReducer struct{ *fieldSelector }

func (r fieldReducer) Add(key, value writable.Value) error {
	r.line = value.AppendText(append(key.AppendText(r.line[:0]), r.separator...))
	return r.out.Write(r.choose())
}

func (fieldReducer) End(writable.Value) error { return nil }
