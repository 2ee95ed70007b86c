package builtin

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/gostream/gostream/internal/format/writable"
)

type inverseMapper struct{ out writable.Writer }

func (m inverseMapper) Write(key, value writable.Value) error { return m.out.Write(value, key) }

// tokenMapper gives each word of a value a count of one.
type tokenMapper struct {
	out     writable.Writer
	one     writable.Value
	scratch []byte
}

func (m *tokenMapper) Write(_, value writable.Value) error {
	text, start := value.TextIn(&m.scratch), 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && !endsToken(text[i]) {
			continue
		}
		if i > start {
			if err := m.out.Write(writable.TextOf(text[start:i]), m.one); err != nil {
				return err
			}
		}
		start = i + 1
	}
	return nil
}

// endsToken knows the delimiters of Java's StringTokenizer.
func endsToken(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' || b == '\f' }

// regexMapper gives each match in a value, or one group of it, a count of one.
type regexMapper struct {
	out     writable.Writer
	pattern *regexp.Regexp
	group   int
	one     writable.Value
	scratch []byte
}

func newRegexMapper(c Config, out writable.Writer) (writable.Writer, error) {
	if c.Pattern == "" {
		return nil, errors.New("RegexMapper needs a pattern in mapreduce.mapper.regex")
	}
	pattern, err := regexp.Compile(c.Pattern)
	if err != nil {
		return nil, fmt.Errorf("mapreduce.mapper.regex must be in RE2 syntax, which has no look-around or back references: %w", err)
	}
	if c.Group < 0 || c.Group > pattern.NumSubexp() {
		return nil, fmt.Errorf("mapreduce.mapper.regex has no group %d (mapreduce.mapper.regexmapper..group)", c.Group)
	}
	return &regexMapper{out: out, pattern: pattern, group: c.Group, one: writable.LongOf(new([8]byte), 1)}, nil
}

func (m *regexMapper) Write(_, value writable.Value) error {
	text := value.TextIn(&m.scratch)
	for _, match := range m.pattern.FindAllSubmatchIndex(text, -1) {
		start, end := match[2*m.group], match[2*m.group+1]
		if start < 0 {
			return fmt.Errorf("RegexMapper: group %d has no part in the match %s",
				m.group, writable.TextOf(text[match[0]:match[1]]).Quote())
		}
		if err := m.out.Write(writable.TextOf(text[start:end]), m.one); err != nil {
			return err
		}
	}
	return nil
}
