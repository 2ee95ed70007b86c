// Package props knows how Hadoop spells its configuration: which properties exist, which were renamed,
// and the items of those that list shipped files.
package props

import (
	_ "embed"
	"strings"
	"sync"
)

// renamed holds one "old new" pair on each line.
//
//go:embed renamed.txt
var renamed string

// known holds the current names of MapReduce's properties, one on each line.
//
//go:embed known.txt
var known string

// defaults holds one "name value" pair on each line: those of Hadoop's defaults that a ${name} is likely to mean.
//
//go:embed defaults.txt
var defaults string

type renames struct {
	current map[string]string
	old     map[string][]string
}

var table = sync.OnceValue(func() renames {
	size := strings.Count(renamed, "\n")
	t := renames{make(map[string]string, size), make(map[string][]string, size)}
	for line := range strings.Lines(renamed) {
		old, current, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		t.current[old] = current
		t.old[current] = append(t.old[current], old)
	}
	return t
})

// CurrentName returns the name by which Hadoop 3 knows a property. Space around name is dropped.
func CurrentName(name string) string {
	name = strings.TrimSpace(name)
	if current, ok := table().current[name]; ok {
		return current
	}
	return name
}

// OldNames returns the former names of a property, given its current one. The caller must not change the slice.
func OldNames(current string) []string {
	return table().old[current]
}

// IsKnown reports whether current is the name of one of MapReduce's properties.
func IsKnown(current string) bool { return knownNames()[current] }

var knownNames = sync.OnceValue(func() map[string]bool {
	names := make(map[string]bool, strings.Count(known, "\n"))
	for name := range strings.FieldsSeq(known) {
		names[name] = true
	}
	return names
})

// Default returns the value that Hadoop gives a property which nobody sets, if that is on record here.
func Default(name string) (value string, ok bool) {
	name = CurrentName(name)
	for line := range strings.Lines(defaults) {
		if key, value, _ := strings.Cut(line, " "); key == name {
			return strings.TrimSuffix(value, "\n"), true
		}
	}
	return "", false
}
