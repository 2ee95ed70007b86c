package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/conf/props"
)

const (
	// maxExpandedBytes keeps many references to one long value from filling the memory.
	maxExpandedBytes = 64 << 20
	maxWarnings      = 100
)

// settings reads properties and keeps the first error, so that reading needs no check at each step.
type settings struct {
	conf          *genericopts.Configuration
	values        map[string]string // every property, expanded
	warnings      []string
	expandedBytes int // of values
	err           error
}

func readSettings(conf *genericopts.Configuration) *settings {
	s := &settings{conf: conf, values: map[string]string{}, warnings: conf.Warnings()}
	for _, name := range conf.Names() {
		s.expand(conf, name)
	}
	return s
}

// expand puts a property's value into s.values, with each ${name} expanded by conf.
func (s *settings) expand(conf *genericopts.Configuration, name string) {
	if s.err != nil {
		return
	}
	value, err := conf.Get(name, "")
	s.check(err)
	s.expandedBytes += len(value) - len(s.values[name])
	if s.values[name] = value; s.expandedBytes > maxExpandedBytes {
		s.fail("with %s, the properties hold more than %d MiB once each ${name} is expanded", s.label(name), maxExpandedBytes>>20)
	}
}

func (s *settings) check(err error) {
	s.err = cmp.Or(s.err, err)
}

func (s *settings) fail(format string, args ...any) {
	s.check(fmt.Errorf(format, args...))
}

func (s *settings) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if len(s.warnings) >= maxWarnings {
		warning = "more warnings about the settings are left out"
	}
	if !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

// has reports whether a property has a value. As on Hadoop, an empty value counts as none.
func (s *settings) has(name string) bool {
	return s.text(name, "") != ""
}

// text returns a value as it stands, spaces and all.
func (s *settings) text(name, fallback string) string {
	return cmp.Or(s.values[props.CurrentName(name)], fallback)
}

// word returns a value without the spaces around it.
func (s *settings) word(name, fallback string) string {
	return cmp.Or(strings.TrimSpace(s.text(name, "")), fallback)
}

func (s *settings) list(name string) []string {
	items, err := s.conf.Strings(name)
	s.check(err)
	return items
}

// flag returns a boolean. A value that is neither true nor false gives fallback, as on Hadoop, and a warning.
func (s *settings) flag(name string, fallback bool) bool {
	value, err := s.conf.Bool(name, fallback)
	if err != nil {
		s.warn("%v, so it counts as %t", err, fallback)
	}
	return value
}

// number returns a whole number from least up to the largest of Java's int.
func (s *settings) number(name string, fallback, least int) int {
	return s.numberIn(name, fallback, least, math.MaxInt32)
}

func (s *settings) numberIn(name string, fallback, least, most int) int {
	value, err := s.conf.Int(name, int64(fallback))
	s.check(err)
	if value != int64(fallback) && (value < int64(least) || value > int64(most)) {
		s.fail("%s is %d, but must be from %d to %d", s.label(name), value, least, most)
		return fallback
	}
	return int(value)
}

// limit returns a positive number, or 0. It is for the properties in which Hadoop reads anything below 1 as "not set".
func (s *settings) limit(name string) int {
	return max(0, s.number(name, 0, math.MinInt32))
}

func (s *settings) size(name string) int64 {
	value, err := s.conf.Size(name, 0)
	s.check(err)
	return max(0, value)
}

// label names a property in a message as the user would know it: "-numReduceTasks" if that flag set it,
// and otherwise by its name, with the file that set it, if one did.
func (s *settings) label(name string) string {
	switch origin := s.conf.Origin(name); {
	case origin.File != "":
		return name + " (in " + origin.File + ")"
	case origin.Option == "" || isDefinition(origin):
		return name
	default:
		return origin.Option
	}
}

// isDefinition reports whether the user set a property by its name, in a file or with -D, and not through a flag of its own.
func isDefinition(origin genericopts.Origin) bool {
	return origin.File != "" || origin.Option == "-D" || origin.Option == "-jobconf"
}
