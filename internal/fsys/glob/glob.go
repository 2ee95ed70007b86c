// Package glob expands Hadoop's file name patterns on any file system.
//
// Within one path element, * matches any run of characters, ? one, and [a-z], [^a-z] or [!a-z] one of
// a set. {a,b} gives alternatives, which may nest and hold slashes. A backslash makes the next character literal.
package glob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gostream/gostream/internal/fsys"
)

// Limits on one pattern.
const (
	maxPatternLength = 64 << 10
	maxAlternatives  = 10_000
	maxMatches       = 1_000_000
)

// ErrBadPattern marks a pattern that is malformed or too large.
var ErrBadPattern = errors.New("Illegal file pattern") //lint:ignore ST1005 Hadoop's words

const special = `\*?[]{},`

// Escape returns a pattern that matches only name.
func Escape(name string) string {
	var pattern strings.Builder
	for _, c := range []byte(name) {
		if strings.IndexByte(special, c) >= 0 {
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(c)
	}
	return pattern.String()
}

// Unescape returns the name that a pattern without wildcards matches.
func Unescape(pattern string) string {
	var name strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		name.WriteByte(pattern[i])
	}
	return name.String()
}

// HasWildcard reports whether pattern can match anything but one name.
func HasWildcard(pattern string) bool {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '*', '?', '[', '{':
			return true
		}
	}
	return false
}

// SplitList cuts a list of patterns at the commas outside braces. Escaped commas stay, with their backslash.
func SplitList(list string) []string {
	var patterns []string
	depth, start := 0, 0
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			patterns = append(patterns, list[start:i])
			start = i + 1
		}
	}
	return append(patterns, list[start:])
}

// Expand returns the files and folders that match, sorted by path and each once, hidden ones too.
// No match, even for a plain name, is an empty result and no error.
func Expand(ctx context.Context, files fsys.FS, pattern fsys.Path) ([]fsys.Info, error) {
	alternatives, err := parse(pattern.Path)
	if err != nil {
		return nil, fmt.Errorf("%w: %.200s: %v", ErrBadPattern, pattern, err)
	}
	s := search{files: files, pattern: pattern, overlap: fsys.NewOverlap(), found: map[string]fsys.Info{}}
	root := fsys.Path{Scheme: pattern.Scheme, Host: pattern.Host, Path: "/"}
	if err := s.overlap.Each(len(alternatives), func(i int) error { return s.descend(ctx, root, alternatives[i]) }); err != nil {
		return nil, err
	}
	matches := make([]fsys.Info, 0, len(s.found))
	for _, info := range s.found {
		matches = append(matches, info)
	}
	slices.SortFunc(matches, func(a, b fsys.Info) int { return strings.Compare(a.Path.Path, b.Path.Path) })
	return matches, nil
}

// search looks into several folders at once.
type search struct {
	files    fsys.FS
	pattern  fsys.Path
	overlap  fsys.Overlap
	listings sync.Map     // a listing for each folder's path, so that alternatives do not list it again
	matches  atomic.Int64 // of every element, not only the last

	mu    sync.Mutex
	found map[string]fsys.Info
}

// A listing returns a folder's entries, and asks for them only once.
type listing = func() ([]fsys.Info, error)

func (s *search) add(match fsys.Info) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found[match.Path.Path] = match
}

// descend finds what matches elements below p, which may not exist.
func (s *search) descend(ctx context.Context, p fsys.Path, elements []element) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for ; len(elements) > 0 && elements[0].tokens == nil; elements = elements[1:] {
		p = p.Join(elements[0].literal)
	}
	if len(elements) == 0 {
		info, err := s.files.Stat(ctx, p)
		if err == nil {
			s.add(info)
		}
		return unlessMissing(err)
	}
	entries, err := s.list(ctx, p)
	if err != nil {
		return unlessMissing(err)
	}
	var folders []fsys.Path
	for _, entry := range entries {
		if !elements[0].match(entry.Path.Base()) {
			continue
		}
		if s.matches.Add(1) > maxMatches {
			return fmt.Errorf("%w: %.200s: it matches more than %d paths", ErrBadPattern, s.pattern, maxMatches)
		}
		if len(elements) == 1 {
			s.add(entry)
		} else if entry.IsDir {
			folders = append(folders, entry.Path)
		}
	}
	return s.overlap.Each(len(folders), func(i int) error { return s.descend(ctx, folders[i], elements[1:]) })
}

func (s *search) list(ctx context.Context, dir fsys.Path) ([]fsys.Info, error) {
	shared, _ := s.listings.LoadOrStore(dir.Path, sync.OnceValues(func() ([]fsys.Info, error) {
		info, err := s.files.Stat(ctx, dir)
		if err != nil || !info.IsDir {
			return nil, err
		}
		return s.files.List(ctx, dir)
	}))
	return shared.(listing)()
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
