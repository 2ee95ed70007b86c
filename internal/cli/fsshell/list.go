package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/gostream/gostream/internal/fsys"
)

// listing prints the lines of -ls. As in Hadoop, its columns widen as it goes and never narrow.
type listing struct {
	*shell
	sizeWidth, ownerWidth, groupWidth int
}

func (s *shell) ls(args []string) error {
	l := &listing{shell: s, sizeWidth: 10}
	return s.each(orCurrentFolder(args), func(it item) error {
		if it.IsDir && !s.has("d") {
			return l.folder(it)
		}
		it, err := l.withShownTime(it)
		if err == nil {
			l.widen(it)
			l.print(it)
		}
		return err
	})
}

// withShownTime puts the time of the last access, given -u, in the place of that of the last change.
func (l *listing) withShownTime(it item) (_ item, err error) {
	if l.has("u") {
		it.ModTime, err = l.accessTime(it)
	}
	return it, err
}

// accessTime is 1970 on a file system that records none, as in Hadoop.
func (s *shell) accessTime(it item) (time.Time, error) {
	when, err := s.files.AccessTime(s.ctx, it.Path)
	if err != nil {
		return time.Unix(0, 0), unlessUnsupported(err)
	}
	return when, nil
}

func (l *listing) folder(dir item) error {
	items, err := l.children(dir)
	if err != nil {
		return err
	}
	for i := range items {
		if items[i], err = l.withShownTime(items[i]); err != nil {
			return err
		}
	}
	if len(items) > 0 && !l.has("R") && !l.has("C") {
		fmt.Fprintf(l.stdout, "Found %d items\n", len(items))
	}
	switch {
	case l.has("t"):
		slices.SortStableFunc(items, func(a, b item) int { return b.ModTime.Compare(a.ModTime) })
	case l.has("S"):
		slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(b.Size, a.Size) })
	}
	if l.has("r") {
		slices.Reverse(items)
	}
	for _, it := range items {
		l.widen(it)
	}
	l.forEach(items, func(it item) error {
		l.print(it)
		if it.IsDir && l.has("R") {
			return l.folder(it)
		}
		return nil
	})
	return nil
}

func (l *listing) widen(it item) {
	l.sizeWidth = max(l.sizeWidth, len(strconv.FormatInt(it.Size, 10)))
	l.ownerWidth = max(l.ownerWidth, len(l.owner(it)))
	l.groupWidth = max(l.groupWidth, len(l.group(it)))
}

func (l *listing) print(it item) {
	if l.has("q") {
		it.shown = strings.Map(func(c rune) rune {
			if !unicode.IsGraphic(c) {
				return '?'
			}
			return c
		}, it.shown)
	}
	if l.has("C") {
		fmt.Fprintln(l.stdout, it.shown)
		return
	}
	kind, replicas := "-", strconv.Itoa(it.Replication)
	if it.IsDir {
		kind, replicas = "d", "-"
	}
	fmt.Fprintf(l.stdout, "%s%s %3s %-*s %-*s %*s %s %s\n", kind, permissions(it.Mode), replicas,
		l.ownerWidth, l.owner(it), l.groupWidth, l.group(it), l.sizeWidth, l.size(it.Size),
		it.ModTime.Local().Format("2006-01-02 15:04"), it.shown)
}

// permissions returns the nine letters of a mode.
func permissions(mode fs.FileMode) string {
	letters := mode.Perm().String()[1:]
	switch {
	case mode&fs.ModeSticky == 0:
		return letters
	case mode&1 == 0:
		return letters[:8] + "T"
	}
	return letters[:8] + "t"
}

func (s *shell) owner(it item) string {
	return s.localName(it, "user ", it.Owner, func(id string) string {
		if u, err := user.LookupId(id); err == nil {
			return u.Username
		}
		return id
	})
}

func (s *shell) group(it item) string {
	return s.localName(it, "group ", it.Group, func(id string) string {
		if g, err := user.LookupGroupId(id); err == nil {
			return g.Name
		}
		return id
	})
}

// localName turns a local file's numeric id into a name, and looks each up once.
func (s *shell) localName(it item, kind, id string, lookUp func(id string) string) string {
	if !it.Path.IsLocal() {
		return id
	}
	if s.names[kind+id] == "" {
		s.names[kind+id] = lookUp(id)
	}
	return s.names[kind+id]
}

func (s *shell) stat(args []string) error {
	format := "%y"
	if strings.Contains(args[0], "%") {
		format, args = args[0], args[1:]
	}
	if len(args) == 0 {
		return tooFew(1, 0)
	}
	return s.eachBelow(args, func(it item) error {
		for rest := format; rest != ""; {
			var text string
			text, rest, _ = strings.Cut(rest, "%")
			s.stdout.WriteString(text)
			if rest != "" {
				fmt.Fprint(s.stdout, s.fact(it, rest[:1]))
				rest = rest[1:]
			}
		}
		return s.stdout.WriteByte('\n')
	})
}

// fact returns what a letter of -stat's format stands for.
func (s *shell) fact(it item, letter string) any {
	switch letter {
	case "a":
		return strconv.FormatInt(fsys.UnixMode(it.Mode), 8)
	case "A":
		return permissions(it.Mode)
	case "b":
		return it.Size
	case "F":
		if it.IsDir {
			return "directory"
		}
		return "regular file"
	case "g":
		return s.group(it)
	case "n":
		return strings.TrimPrefix(it.Path.Base(), "/")
	case "o":
		return it.BlockSize
	case "r":
		return it.Replication
	case "u":
		return s.owner(it)
	case "x", "X":
		when, err := s.accessTime(it)
		s.report(err)
		it.ModTime = when
		return s.fact(it, map[string]string{"x": "y", "X": "Y"}[letter])
	case "y":
		return it.ModTime.UTC().Format(time.DateTime)
	case "Y":
		return it.ModTime.UnixMilli()
	}
	return letter
}

func (s *shell) test(args []string) error {
	switch len(s.options) {
	case 0:
		return usageError("No test flag given")
	case 1:
	default:
		return usageError("Only one test flag is allowed")
	}
	for _, it := range s.expandAll(args) {
		holds := s.has("e") || s.has("d") && it.IsDir || s.has("f") && !it.IsDir ||
			s.has("s") && it.Size > 0 || s.has("z") && it.Size == 0 ||
			it.exists && (s.has("r") && s.mayAccess(it, 4) || s.has("w") && s.mayAccess(it, 2))
		if !it.exists || !holds {
			s.failed = true
		}
	}
	return nil
}

// mayAccess is true on a file system that has no permissions.
func (s *shell) mayAccess(it item, rights fs.FileMode) bool {
	err := unlessUnsupported(s.files.CheckAccess(s.ctx, it.Path, rights))
	if !errors.Is(err, fs.ErrPermission) {
		s.report(err)
	}
	return err == nil
}
