package plan

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gostream/gostream/internal/conf/props"
)

// namesIn returns the names in one of the lists of properties.go, with each {map,reduce} spelt out.
func namesIn(table string) []string {
	var names []string
	for name := range strings.FieldsSeq(table) {
		if before, after, ok := strings.Cut(name, "{map,reduce}"); ok {
			names = append(names, before+"map"+after, before+"reduce"+after)
		} else {
			names = append(names, name)
		}
	}
	return names
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

func (b *builder) refuseClasses() {
	for _, name := range namesIn(refused) {
		if b.has(name) {
			b.fail("%s names a Java class, which cannot be loaded, and the result would differ without it", b.label(name))
		}
	}
}

// warnOfNames points out properties that do nothing although they look as if they should.
func (b *builder) warnOfNames(ctx context.Context) {
	effective := namesIn(obeyed + own)
	spellings := sync.OnceValue(func() []spelling { return spellingsOf(effective) })
	for _, name := range slices.Sorted(maps.Keys(b.values)) {
		if ctx.Err() != nil || len(b.warnings) > maxWarnings {
			return
		}
		if matches(effective, name) || isProtection(name) {
			continue
		}
		known := props.IsKnown(name)
		if advice := adviceOn(name); advice != "" {
			if !known || b.conf.Origin(name).File == "" { // A cluster's files may spell out Hadoop's defaults.
				b.warn("%s has no effect: %s", name, advice)
			}
			continue
		}
		if known {
			continue
		}
		if meant := nearestName(name, spellings()); meant != "" {
			b.warn("%s is not a known property and has no effect; did you mean %s?", b.label(name), meant)
		} else if strings.HasPrefix(name, "gostream.") {
			b.warn("%s is not a known property and has no effect", b.label(name))
		}
	}
}

func adviceOn(name string) string {
	for _, p := range ineffective {
		if matches(namesIn(p.name), name) {
			return p.advice
		}
	}
	return ""
}

// spelling is a name of a property, and the form in which it is compared with what the user typed.
type spelling struct{ name, normal string }

// normalName lets a mix-up of the old prefix and the new count as one slip.
func normalName(name string) string {
	return strings.Replace(strings.ToLower(name), "mapreduce.", "mapred.", 1)
}

// spellingsOf returns the current and old names of some properties.
func spellingsOf(properties []string) (all []spelling) {
	for _, current := range properties {
		for _, name := range append([]string{current}, props.OldNames(current)...) {
			if !strings.HasSuffix(name, "*") {
				all = append(all, spelling{name, normalName(name)})
			}
		}
	}
	return all
}

// nearestName returns the candidate of which name is most likely a slip, or "".
// A user's own properties are seldom that close to any.
func nearestName(name string, candidates []spelling) string {
	typed := normalName(name)
	best, bestDistance := "", min(3, 1+len(typed)/8)
	for _, candidate := range candidates {
		if d := editDistance(typed, candidate.normal, bestDistance); d < bestDistance {
			best, bestDistance = candidate.name, d
		}
	}
	return best
}

// editDistance counts the insertions, deletions and changes that turn a into b. It may stop at limit.
func editDistance(a, b string, limit int) int {
	if max(len(a)-len(b), len(b)-len(a)) >= limit {
		return limit
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
		if slices.Min(row) >= limit {
			return limit
		}
	}
	return row[len(b)]
}

// warnOfSeparators catches a separator such as '\t', which stays a backslash and a t: neither the shell nor Hadoop makes it a tab.
func (b *builder) warnOfSeparators() {
	for _, name := range namesIn(obeyed) {
		if !strings.HasSuffix(name, ".separator") && !strings.HasSuffix(name, ".delimiter") {
			continue
		}
		value := b.text(name, "")
		if slices.ContainsFunc([]string{`\t`, `\n`, `\r`, `\0`, `\x`, `\u`}, func(escape string) bool { return strings.Contains(value, escape) }) {
			b.warn("%s is %s with a literal backslash, as escapes are not undone; in bash, write $'%[2]s'", b.label(name), value)
		}
	}
}
