package glob_test

import (
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
	"github.com/gostream/gostream/internal/testkit/faulty"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

var names = []string{"a1", "a2", "b1", "_x", "é", "\xff", "[s]", "p,q", "d/e/f", "d/g"}

func newTree(t testing.TB) fsystest.Site {
	s := fsystest.Local(t)
	for _, name := range names {
		if utf8.ValidString(name) || runtime.GOOS == "linux" {
			s.Write(name, "")
		}
	}
	return s
}

func expand(t *testing.T, s fsystest.Site, pattern string) (found []string, _ error) {
	matches, err := glob.Expand(t.Context(), s, fsys.Local(glob.Escape(s.Root.Path)).Join(pattern))
	for _, match := range matches {
		name, _ := s.Root.Rel(match.Path)
		found = append(found, name)
	}
	return found, err
}

func TestPatternsMatchAsOnHadoop(t *testing.T) {
	s := newTree(t)
	for pattern, want := range map[string]string{
		"a1":            "a1",
		"absent":        "",
		"absent/*":      "",
		"a1/*":          "",
		"a*":            "a1 a2",
		"?1":            "a1 b1",
		"[d-é]":         "d é",
		"[^a]?":         "_x b1",
		"[!a_]?":        "b1",
		"{b,a}1":        "a1 b1",
		"{a1,a?}":       "a1 a2",
		"{a{1,3},d/e}":  "a1 d/e",
		"a1{,x}":        "a1",
		"**/g":          "d/g",
		"**/f":          "",
		"*/*/*":         "d/e/f",
		`\[s\]`:         "[s]",
		"[[]s*":         "[s]",
		"{p[,]q,b*1*}":  "b1 p,q",
		`{p\,q,absent}`: "p,q",
	} {
		if got, err := expand(t, s, pattern); strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestBadAndHugePatternsAreRefused(t *testing.T) {
	s := newTree(t)
	for _, pattern := range []string{
		"[a", "{a,b", `a\`, "[z-a]", "absent/[", strings.Repeat("{a,b}", 40), strings.Repeat("{", 5000),
		"{" + strings.Repeat(strings.Repeat("{a,b}", 12)+",", 900) + "}", strings.Repeat("a", 70_000),
	} {
		if _, err := expand(t, s, pattern); !errors.Is(err, glob.ErrBadPattern) {
			t.Errorf("%.30s gave %v", pattern, err)
		}
	}
}

func TestAFolderThatCannotBeListedIsAnError(t *testing.T) {
	s := newTree(t)
	for n := 1; ; n++ {
		files, reached := faulty.FailNth(s, n)
		_, err := glob.Expand(t.Context(), files, s.Root.Join("*/*/f"))
		if reached() != (err != nil) {
			t.Fatalf("failing operation %d gave %v", n, err)
		}
		if !reached() {
			return
		}
	}
}

func TestListsAreCutOutsideBraces(t *testing.T) {
	if got, want := glob.SplitList(`a,{b,{c,d}}e,f\,g,},`), []string{"a", "{b,{c,d}}e", `f\,g`, "}", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzExpand holds the patterns that both understand to path.Match.
func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"a*", "[^a]?", "{a,{b,d/}}*", `\[*`, "[a-", "*1*", "{,}{,}", "[]]"} {
		f.Add(seed)
	}
	s := newTree(f)
	f.Fuzz(func(t *testing.T, pattern string) {
		if glob.Unescape(glob.Escape(pattern)) != pattern || glob.HasWildcard(glob.Escape(pattern)) {
			t.Fatalf("%q does not survive Escape", pattern)
		}
		if strings.Join(glob.SplitList(pattern), ",") != pattern {
			t.Fatalf("SplitList lost part of %q", pattern)
		}
		if strings.Contains(pattern, ".") { // it could leave the tree
			return
		}
		found, err := expand(t, s, pattern)
		if _, bad := path.Match(pattern, ""); err != nil || bad != nil || strings.ContainsAny(pattern, "{/!\uFFFD") {
			return
		}
		for _, name := range []string{"a1", "a2", "b1", "_x", "[s]", "p,q", "d"} {
			if want, _ := path.Match(pattern, name); want != slices.Contains(found, name) {
				t.Errorf("%q gave %q; path.Match says %v for %s", pattern, found, want, name)
			}
		}
	})
}
