package glob

import (
	"errors"
	"fmt"
)

const (
	maxBraceDepth   = 32
	maxExpandedSize = 2 << 20 // of all alternatives together
)

// expandBraces returns the patterns without braces that s stands for.
// Inside a group (depth above 0) it stops before the comma or brace that ends the alternative.
func expandBraces(s string, depth int) (patterns []string, rest string, err error) {
	patterns = []string{""}
	for {
		plain := plainLength(s, depth > 0)
		if patterns, err = product(patterns, []string{s[:plain]}); err != nil {
			return nil, "", err
		}
		if s = s[plain:]; s == "" || s[0] != '{' {
			return patterns, s, nil
		}
		var choices []string
		if choices, s, err = expandGroup(s, depth+1); err != nil {
			return nil, "", err
		}
		if patterns, err = product(patterns, choices); err != nil {
			return nil, "", err
		}
	}
}

// expandGroup reads the group at the start of s.
func expandGroup(s string, depth int) (choices []string, rest string, err error) {
	if depth > maxBraceDepth {
		return nil, "", fmt.Errorf("its braces nest more than %d deep", maxBraceDepth)
	}
	for size := 0; s[0] != '}'; {
		var more []string
		if more, s, err = expandBraces(s[1:], depth); err != nil {
			return nil, "", err
		}
		if s == "" {
			return nil, "", errors.New("a { is not closed")
		}
		choices, size = append(choices, more...), size+totalLength(more)
		if err := checkExpansion(len(choices), size); err != nil {
			return nil, "", err
		}
	}
	return choices, s[1:], nil
}

// plainLength returns the length of the start of s in which braces play no part.
func plainLength(s string, inGroup bool) int {
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '[':
			_, rest, _ := parseSet(s[i+1:]) // a bad set takes all, and parseElement reports it
			i = len(s) - len(rest) - 1
		case c == '{', inGroup && (c == ',' || c == '}'):
			return i
		}
	}
	return len(s)
}

func product(heads, tails []string) ([]string, error) {
	count := len(heads) * len(tails)
	if err := checkExpansion(count, totalLength(heads)*len(tails)+totalLength(tails)*len(heads)); err != nil {
		return nil, err
	}
	if len(tails) == 1 && tails[0] == "" {
		return heads, nil
	}
	patterns := make([]string, 0, count)
	for _, head := range heads {
		for _, tail := range tails {
			patterns = append(patterns, head+tail)
		}
	}
	return patterns, nil
}

func totalLength(patterns []string) (length int) {
	for _, p := range patterns {
		length += len(p)
	}
	return length
}

func checkExpansion(count, size int) error {
	if count > maxAlternatives || size > maxExpandedSize {
		return fmt.Errorf("its braces give more than %d patterns or %d bytes", maxAlternatives, maxExpandedSize)
	}
	return nil
}
