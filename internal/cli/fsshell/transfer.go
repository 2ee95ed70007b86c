package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
)

// destination is the last argument of a copy or a move.
type destination struct {
	item
	meansFolder bool // it was written as one: "a/", "."
}

// splitDestination takes the destination off args. With only one argument it is the current folder.
func (s *shell) splitDestination(args []string, local bool) (sources []string, d destination, err error) {
	arg := "."
	if last := len(args) - 1; last > 0 {
		args, arg = args[:last], args[last]
	}
	d.meansFolder = strings.HasSuffix(arg, "/") || path.Base(arg) == "." || path.Base(arg) == ".."
	if local {
		d.item, err = s.literal(s.files.OnLocalDisk(), arg)
		return args, d, err
	}
	matches, err := s.expand(arg)
	switch {
	case err != nil:
		return nil, d, err
	case len(matches) > 1:
		return nil, d, item{shown: arg}.fault("Too many matches")
	case !matches[0].exists && glob.HasWildcard(arg):
		return nil, d, matches[0].fault(notFound)
	}
	d.item = matches[0]
	return args, d, nil
}

// transfer calls do with each source and the place where it is to go.
func (s *shell) transfer(sources []item, d destination, do func(from, to item) error) error {
	switch {
	case len(sources) == 0:
		return nil
	case d.exists && !d.IsDir && len(sources) > 1:
		return d.fault(notDirectory)
	case d.exists:
	case len(sources) > 1 || d.meansFolder:
		if !d.Path.IsObjectStore() {
			return d.fault(notFound)
		}
	default:
		if err := s.checkParent(d.item); err != nil {
			return err
		}
	}
	s.forEach(sources, existing(func(from item) (err error) {
		to := d.item
		if d.IsDir || !d.exists && (len(sources) > 1 || d.meansFolder) {
			if to, err = s.inside(to, from); err != nil {
				return err
			}
		}
		source, target := s.realPath(from.Path), s.realPath(to.Path)
		if from.IsDir && source == target {
			return fmt.Errorf("`%s' to `%s': are identical", from.shown, to.shown)
		}
		if _, below := source.Rel(target); below {
			return fmt.Errorf("`%s' to `%s': is a subdirectory of itself", from.shown, to.shown)
		}
		return do(from, to)
	}))
	return nil
}

// realPath returns one name for all the ways to reach a file: through links, a view or the stand-in HDFS,
// which may well lie in the local folder that is being copied into it.
func (s *shell) realPath(p fsys.Path) fsys.Path {
	if real, err := s.files.Resolve(p); err == nil {
		p = real
	}
	if dir := s.files.StandIn(); dir != "" && p.Scheme == fsys.SchemeHDFS {
		p = fsys.Local(dir).Join(p.Path)
	}
	if p.IsLocal() {
		p.Path = realName(p.Path)
	}
	return p.Canonical()
}

// inside returns the item in dir that has the name of from.
func (s *shell) inside(dir, from item) (item, error) {
	return s.look(dir.Path.Join(from.Path.Base()), dir.childName(from.Path.Base()))
}

func (s *shell) cp(args []string) error {
	if letters := s.options["p"]; strings.Trim(letters, "top") != "" {
		return usageError("-p" + letters + ": only times (t), owners (o) and permissions (p) can be kept, and not ACLs or extended attributes")
	}
	return s.transferMatches(args, false, s.copy)
}

func (s *shell) get(args []string) error { return s.transferMatches(args, true, s.copy) }

func (s *shell) mv(args []string) error { return s.transferMatches(args, false, s.move) }

func (s *shell) transferMatches(args []string, toLocal bool, do func(from, to item) error) error {
	args, d, err := s.splitDestination(args, toLocal)
	if err != nil {
		return err
	}
	return s.transfer(s.expandAll(args), d, do)
}

func (s *shell) put(args []string) error { return s.transferLocal(args, s.copy) }

func (s *shell) moveFromLocal(args []string) error { return s.transferLocal(args, s.copyAndRemove) }

func (s *shell) transferLocal(args []string, do func(from, to item) error) error {
	args, d, err := s.splitDestination(args, false)
	if err != nil {
		return err
	}
	if len(args) == 1 && args[0] == "-" {
		return s.putStdin(d)
	}
	var sources []item
	for _, arg := range args {
		source, err := s.literal(s.files.OnLocalDisk(), arg)
		s.report(err)
		if err == nil {
			sources = append(sources, source)
		}
	}
	return s.transfer(sources, d, do)
}

func (s *shell) putStdin(d destination) (err error) {
	to := d.item
	if d.IsDir || d.meansFolder {
		if to, err = s.look(d.Path.Join("-"), d.childName("-")); err != nil {
			return err
		}
	}
	if err := s.checkFree(to); err != nil {
		return err
	}
	if err := s.makeParent(to); err != nil {
		return err
	}
	return s.write(to, func(w io.Writer) error { return s.pour(w, s.stdin) })
}

func (s *shell) checkFree(to item) error {
	if to.exists && (to.IsDir || !s.has("f")) {
		return to.fault(exists)
	}
	return nil
}

func (s *shell) makeParent(it item) error {
	if it.Path.IsObjectStore() {
		return nil
	}
	return s.files.MkdirAll(s.ctx, it.Path.Dir())
}

func (s *shell) copy(from, to item) error {
	var err error
	if from.IsDir {
		err = s.copyFolder(from, to)
	} else if err = s.checkFree(to); err == nil {
		err = s.write(to, func(w io.Writer) error { return s.send(w, from) })
	}
	if err != nil || !s.has("p") {
		return err
	}
	return s.preserve(from, to.Path, cmp.Or(s.options["p"], "tp"))
}

// preserve gives a copy the owner (o), the permissions (p) and the time (t) of its source, as far as letters asks.
func (s *shell) preserve(from item, to fsys.Path, letters string) (err error) {
	if strings.Contains(letters, "o") {
		err = s.files.Chown(s.ctx, to, s.owner(from), s.group(from))
	}
	if err == nil && strings.Contains(letters, "p") {
		err = s.files.Chmod(s.ctx, to, from.Mode)
	}
	if err == nil && strings.Contains(letters, "t") {
		err = s.files.SetModTime(s.ctx, to, from.ModTime)
	}
	return err
}

func (s *shell) copyFolder(from, to item) error {
	if to.exists && !to.IsDir {
		return to.fault(notDirectory)
	}
	children, err := s.children(from)
	if err != nil {
		return err
	}
	if err := s.files.MkdirAll(s.ctx, to.Path); err != nil {
		return err
	}
	s.forEach(children, func(child item) error {
		target, err := s.inside(to, child)
		if err != nil {
			return err
		}
		return s.copy(child, target)
	})
	return nil
}

// write makes or replaces a file with what fill writes. The name never shows a part of it.
func (s *shell) write(to item, fill func(io.Writer) error) error {
	if to.exists && to.Path.IsLocal() && (!to.Mode.IsRegular() || slices.Contains([]string{"/dev", "/dev/fd"}, to.Path.Dir().Path)) {
		return writeDevice(to.Path.Path, fill)
	}
	if to.Path.IsObjectStore() && !to.exists {
		return fsys.Fill(s.ctx, s.files, to.Path, fill)
	}
	return fsys.Replace(s.ctx, s.files, to.Path, fill)
}

func (s *shell) move(from, to item) error {
	switch {
	case !from.Path.SameFileSystem(to.Path):
		return from.fault("Does not match target filesystem")
	case to.exists:
		return to.fault(exists)
	}
	if err := s.checkUnprotected(from, "moved"); err != nil {
		return err
	}
	err := s.files.Rename(s.ctx, from.Path, to.Path)
	if errors.Is(err, syscall.EXDEV) && from.Path.IsLocal() { // between local devices
		s.options["p"] = ""
		return s.copyAndRemove(from, to)
	}
	if err != nil {
		return err
	}
	return s.keepParent(from)
}

// copyAndRemove keeps the source unless all of it was copied.
func (s *shell) copyAndRemove(from, to item) error {
	if to.IsDir || isSameLocalFile(s.realPath(from.Path), s.realPath(to.Path)) {
		return to.fault(exists)
	}
	if err := s.checkUnprotected(from, "moved"); err != nil {
		return err
	}
	failedBefore := s.failed
	s.failed = false
	s.report(s.copy(from, to))
	if s.failed || s.stopped() {
		return nil
	}
	s.failed = failedBefore
	return s.files.RemoveAll(s.ctx, from.Path)
}

// isSameLocalFile also sees through a second mount, and a disk that ignores case.
func isSameLocalFile(p, q fsys.Path) bool {
	first, firstErr := os.Stat(p.Path)
	second, secondErr := os.Stat(q.Path)
	return p.IsLocal() && q.IsLocal() && firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// writeDevice writes to a name such as /dev/stdout, which must not be replaced.
func writeDevice(name string, fill func(io.Writer) error) error {
	device, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(fill(device), device.Close())
}
