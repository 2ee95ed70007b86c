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
func IsKnown(current string) bool {
	return strings.HasPrefix(known, current+"\n") || strings.Contains(known, "\n"+current+"\n")
}
