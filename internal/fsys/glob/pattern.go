package glob

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// element is the pattern for one name in a path: tokens if it has a wildcard, else literal.
type element struct {
	literal string
	tokens  []token
}

// token matches any run of characters, or else one that is in ranges (or, if negated, is not).
type token struct {
	star    bool
	negated bool
	ranges  []charRange
}

type charRange struct{ low, high rune }

// parse returns the elements of each alternative that the pattern's braces give.
func parse(pattern string) ([][]element, error) {
	if len(pattern) > maxPatternLength {
		return nil, fmt.Errorf("it is longer than %d bytes", maxPatternLength)
	}
	texts, _, err := expandBraces(pattern, 0)
	if err != nil {
		return nil, err
	}
	alternatives := make([][]element, len(texts))
	for i, text := range texts {
		for name := range strings.SplitSeq(text, "/") {
			e, err := parseElement(name)
			if err != nil {
				return nil, err
			}
			alternatives[i] = append(alternatives[i], e)
		}
	}
	return alternatives, nil
}

// nextChar reads one character. A byte that is not UTF-8 gets a code of its own, past Unicode's.
func nextChar(s string) (c rune, rest string) {
	c, size := utf8.DecodeRuneInString(s)
	if c == utf8.RuneError && size == 1 {
		c = utf8.MaxRune + rune(s[0])
	}
	return c, s[size:]
}

// nextLiteral reads one character, which may be escaped.
func nextLiteral(s string) (c rune, rest string, err error) {
	if s = strings.TrimPrefix(s, `\`); s == "" {
		return 0, "", errors.New("a backslash has nothing to escape")
	}
	c, rest = nextChar(s)
	return c, rest, nil
}

func parseElement(text string) (element, error) {
	var tokens []token
	for s := text; s != ""; {
		switch s[0] {
		case '*':
			tokens, s = append(tokens, token{star: true}), s[1:]
		case '?':
			tokens, s = append(tokens, token{negated: true}), s[1:]
		case '[':
			set, rest, err := parseSet(s[1:])
			if err != nil {
				return element{}, err
			}
			tokens, s = append(tokens, set), rest
		default:
			c, rest, err := nextLiteral(s)
			if err != nil {
				return element{}, err
			}
			tokens, s = append(tokens, token{ranges: []charRange{{c, c}}}), rest
		}
	}
	if !HasWildcard(text) {
		return element{literal: Unescape(text)}, nil
	}
	return element{tokens: tokens}, nil
}

// parseSet reads what follows a "[". A "]" that comes first is a member.
func parseSet(s string) (set token, rest string, err error) {
	if strings.HasPrefix(s, "^") || strings.HasPrefix(s, "!") {
		set.negated, s = true, s[1:]
	}
	for s != "" {
		if s[0] == ']' && set.ranges != nil {
			return set, s[1:], nil
		}
		var r charRange
		r.low, s, err = nextLiteral(s)
		r.high = r.low
		if len(s) > 1 && s[0] == '-' && s[1] != ']' {
			r.high, s, err = nextLiteral(s[1:])
		}
		if err != nil {
			return token{}, "", err
		}
		if r.high < r.low {
			return token{}, "", errors.New("a range runs backwards")
		}
		set.ranges = append(set.ranges, r)
	}
	return token{}, "", errors.New("a [ is not closed")
}

func (t token) accepts(c rune) bool {
	for _, r := range t.ranges {
		if r.low <= c && c <= r.high {
			return !t.negated
		}
	}
	return t.negated
}

// match goes back only to the last star, so its time is at most quadratic.
func (e element) match(name string) bool {
	next, afterStar, starEnd := 0, -1, ""
	for name != "" {
		c, rest := nextChar(name)
		switch {
		case next < len(e.tokens) && e.tokens[next].star:
			next++
			afterStar, starEnd = next, name
		case next < len(e.tokens) && e.tokens[next].accepts(c):
			next, name = next+1, rest
		case afterStar >= 0:
			_, starEnd = nextChar(starEnd)
			next, name = afterStar, starEnd
		default:
			return false
		}
	}
	for next < len(e.tokens) && e.tokens[next].star {
		next++
	}
	return next == len(e.tokens)
}

// NameMatcher returns a test of whether a file's name, with no folder, matches pattern.
func NameMatcher(pattern string) (func(name string) bool, error) {
	alternatives, err := parse(pattern)
	return func(name string) bool {
		return slices.ContainsFunc(alternatives, func(elements []element) bool {
			e := elements[0]
			return len(elements) == 1 && (e.tokens == nil && e.literal == name || e.tokens != nil && e.match(name))
		})
	}, err
}
