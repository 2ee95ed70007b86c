package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
	"github.com/gostream/gostream/internal/fsys/mount"
)

// Hadoop's words for what is wrong with a path. Clients parse them.
const (
	notFound     = "No such file or directory"
	exists       = "File exists"
	isDirectory  = "Is a directory"
	notDirectory = "Is not a directory"
)

// item is a path that a command works on. If it does not exist, Info holds only the Path.
type item struct {
	fsys.Info
	shown  string // spelt in the manner of the argument that led to it
	exists bool
}

func (it item) fault(problem string) error { return fmt.Errorf("`%s': %s", it.shown, problem) }

func (it item) childName(name string) string {
	if it.shown == "." {
		return name
	}
	return strings.TrimSuffix(it.shown, "/") + "/" + name
}

// spell returns p in the manner of arg: relative, absolute or with a scheme.
func spell(names mount.Config, arg string, p fsys.Path) (string, error) {
	scheme, host, name := fsys.Split(arg)
	prefix, start := "", "/"
	switch {
	case scheme != "":
		prefix = scheme + "://" + host
	case !path.IsAbs(name):
		start = "."
	}
	base, err := names.Qualify(prefix + start)
	if err != nil {
		return "", err
	}
	rel, err := filepath.Rel(base.Path, p.Path)
	return prefix + path.Join(start, rel), err
}

func (s *shell) look(p fsys.Path, shown string) (item, error) {
	info, err := s.files.Stat(s.ctx, p)
	if errors.Is(err, fs.ErrNotExist) {
		return item{Info: fsys.Info{Path: p}, shown: shown}, nil
	}
	return item{info, shown, true}, err
}

// literal returns the item that arg names with no wildcards.
func (s *shell) literal(names mount.Config, arg string) (item, error) {
	p, err := names.Qualify(arg)
	if err != nil {
		return item{}, err
	}
	shown, err := spell(names, arg, p)
	if err != nil {
		return item{}, err
	}
	return s.look(p, shown)
}

// expand returns the matches of a pattern, or else one item that does not exist.
func (s *shell) expand(arg string) ([]item, error) {
	pattern, err := s.files.QualifyGlob(arg)
	if err != nil {
		return nil, err
	}
	matches, err := glob.Expand(s.ctx, s.files, pattern)
	if err != nil {
		return nil, err
	}
	var items []item
	for _, match := range matches {
		if isChecksumFile(match) && glob.HasWildcard(arg) {
			continue
		}
		shown, err := spell(s.files.Config, arg, match.Path)
		if err != nil {
			return nil, err
		}
		items = append(items, item{match, shown, true})
	}
	if len(items) > 0 {
		return items, nil
	}
	p, err := s.files.Qualify(glob.Unescape(arg))
	return []item{{Info: fsys.Info{Path: p}, shown: arg}}, err
}

// isChecksumFile reports whether info is one of the side files that Hadoop keeps, and hides, on a local disk.
func isChecksumFile(info fsys.Info) bool {
	name := info.Path.Base()
	return info.Path.IsLocal() && strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".crc")
}

// expandAll returns the items of all args, and reports those that cannot be looked at.
func (s *shell) expandAll(args []string) []item {
	var all []item
	for _, arg := range args {
		items, err := s.expand(arg)
		s.report(err)
		if err == nil {
			all = append(all, items...)
		}
	}
	return all
}

// forEach calls do for each item and reports its errors.
func (s *shell) forEach(items []item, do func(item) error) {
	for _, it := range items {
		if !s.stopped() {
			s.report(do(it))
		}
	}
}

// existing wraps do so that it refuses an item that does not exist.
func existing(do func(item) error) func(item) error {
	return func(it item) error {
		if !it.exists {
			return it.fault(notFound)
		}
		return do(it)
	}
}

// each calls do for every match of args. Its result is always nil, for a command to return.
func (s *shell) each(args []string, do func(item) error) error {
	s.forEach(s.expandAll(args), existing(do))
	return nil
}

// eachBelow is each that, given -R, goes on into folders, though not through links.
func (s *shell) eachBelow(args []string, do func(item) error) error {
	var visit func(item) error
	visit = func(it item) error {
		if it.IsLink {
			return nil
		}
		if err := do(it); err != nil || !it.IsDir || !s.has("R") {
			return err
		}
		children, err := s.children(it)
		s.forEach(children, visit)
		return err
	}
	return s.each(args, func(it item) error {
		it.IsLink = false // a link that was asked for is followed
		return visit(it)
	})
}

func (s *shell) children(dir item) ([]item, error) {
	infos, err := s.files.List(s.ctx, dir.Path)
	var items []item
	for _, info := range infos {
		if !isChecksumFile(info) {
			items = append(items, item{info, dir.childName(info.Path.Base()), true})
		}
	}
	return items, err
}

// checkParent refuses a new path whose folder is missing.
func (s *shell) checkParent(it item) error {
	there, err := fsys.Exists(s.ctx, s.files, it.Path.Dir())
	if err != nil || there || it.Path.IsObjectStore() {
		return err
	}
	return it.fault(fmt.Sprintf("%s: `%s://%s%s'", notFound, it.Path.Scheme, it.Path.Host, it.Path.Path))
}

// keepParent keeps the folder of a removed object in being, which in a bucket it may not be by itself.
func (s *shell) keepParent(it item) error {
	if !it.Path.IsObjectStore() {
		return nil
	}
	return s.files.MkdirAll(s.ctx, it.Path.Dir())
}

func orCurrentFolder(args []string) []string {
	if len(args) == 0 {
		return []string{"."}
	}
	return args
}
