package fsshell

import (
	"errors"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys/glob"
)

// A findStep is a test or an action of -find. The steps run in order on each path, until one returns false.
type findStep func(item) bool

// find does not go on through a link below a path that it was given.
func (s *shell) find(words []string) error {
	split := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
	if split < 0 {
		split = len(words)
	}
	steps, err := s.parseFind(words[split:])
	if err != nil {
		return err
	}
	var visit func(item) error
	visit = func(it item) error {
		for _, step := range steps {
			if !step(it) {
				break
			}
		}
		if !it.IsDir || it.IsLink {
			return nil
		}
		children, err := s.children(it)
		s.forEach(children, visit)
		return err
	}
	return s.each(orCurrentFolder(words[:split]), func(it item) error {
		it.IsLink = false
		return visit(it)
	})
}

// parseFind reads an expression. Hadoop's only operator is "and", so that is a list, and brackets change nothing.
func (s *shell) parseFind(words []string) (steps []findStep, _ error) {
	printer := func(end string) findStep {
		return func(it item) bool {
			s.stdout.WriteString(it.shown + end)
			return true
		}
	}
	prints := false
	for ; len(words) > 0; words = words[1:] {
		switch word := words[0]; word {
		case "-a", "-and", "(", ")":
		case "-print":
			steps, prints = append(steps, printer("\n")), true
		case "-print0":
			steps, prints = append(steps, printer("\x00")), true
		case "-name", "-iname":
			if words = words[1:]; len(words) == 0 {
				return nil, usageError(word + " needs a pattern")
			}
			step, err := nameTest(words[0], word == "-iname")
			if err != nil {
				return nil, err
			}
			steps = append(steps, step)
		default:
			return nil, errors.New("Unexpected argument: " + word)
		}
	}
	if !prints {
		steps = append(steps, printer("\n"))
	}
	return steps, nil
}

func nameTest(pattern string, anyCase bool) (findStep, error) {
	fold := func(text string) string { return text }
	if anyCase {
		fold = strings.ToLower
	}
	matches, err := glob.NameMatcher(fold(pattern))
	return func(it item) bool { return matches(fold(it.Path.Base())) }, err
}
