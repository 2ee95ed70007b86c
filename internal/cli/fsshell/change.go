package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
)

// eachNew calls do for the matches of args, and for those args that are plain names and do not exist.
func (s *shell) eachNew(args []string, do func(item) error) error {
	for _, arg := range args { // one at a time, as an argument may be the parent of the next
		s.forEach(s.expandAll([]string{arg}), func(it item) error {
			if !it.exists && glob.HasWildcard(arg) {
				return it.fault(notFound)
			}
			return do(it)
		})
	}
	return nil
}

func (s *shell) mkdir(args []string) error {
	return s.eachNew(args, func(it item) error {
		switch {
		case it.exists && !it.IsDir:
			return it.fault(notDirectory)
		case s.has("p"):
			return s.files.MkdirAll(s.ctx, it.Path)
		case it.exists:
			return it.fault(exists)
		}
		err := s.files.Mkdir(s.ctx, it.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return item{shown: it.Path.Dir().String()}.fault(notFound)
		}
		return err
	})
}

func (s *shell) touchz(args []string) error {
	return s.eachNew(args, func(it item) error {
		switch {
		case it.IsDir:
			return it.fault(isDirectory)
		case it.Size != 0:
			return it.fault("Not a zero-length file")
		case it.exists:
			return s.files.SetModTime(s.ctx, it.Path, time.Now())
		}
		if err := s.checkParent(it); err != nil {
			return err
		}
		return fsys.WriteFile(s.ctx, s.files, it.Path, nil)
	})
}

func (s *shell) rm(args []string) error {
	s.forEach(s.expandAll(args), func(it item) error {
		switch {
		case !it.exists && s.has("f"):
			return nil
		case !it.exists:
			return it.fault(notFound)
		case it.IsDir && !s.has("r") && !s.has("R"):
			return it.fault(isDirectory)
		case it.Path.IsRoot():
			return it.fault("Cannot remove the root of a file system")
		}
		if kept, err := s.moveToTrash(it); kept || err != nil {
			return err
		}
		if err := s.files.RemoveAll(s.ctx, it.Path); err != nil {
			return err
		}
		fmt.Fprintln(s.stdout, "Deleted", it.shown)
		return s.keepParent(it)
	})
	return nil
}

// moveToTrash keeps what is removed from an HDFS whose trash is on. The NameNode empties it in time.
func (s *shell) moveToTrash(it item) (kept bool, err error) {
	trash := fsys.Path{Scheme: it.Path.Scheme, Host: it.Path.Host, Path: path.Join("/user", s.files.User, ".Trash")}
	minutes, _ := strconv.ParseFloat(strings.TrimSpace(s.files.Properties["fs.trash.interval"]), 64)
	if _, inTrash := trash.Rel(it.Path); inTrash || it.Path == trash || minutes <= 0 || s.has("skipTrash") || it.Path.Scheme != fsys.SchemeHDFS {
		return false, nil
	}
	to := trash.Join("Current", it.Path.Path)
	taken, err := fsys.Exists(s.ctx, s.files, to)
	if taken {
		to.Path += strconv.FormatInt(time.Now().UnixMilli(), 10)
	}
	if err == nil {
		err = s.files.MkdirAll(s.ctx, to.Dir())
	}
	if err == nil {
		err = s.files.Chmod(s.ctx, trash, 0o700)
	}
	if err == nil {
		err = s.files.Rename(s.ctx, it.Path, to)
	}
	if err != nil {
		return false, fmt.Errorf("`%s': Failed to move to trash: %w. Consider using -skipTrash option", it.shown, err)
	}
	// Hadoop logs this, and mrjob accepts a record of that shape on stderr.
	fmt.Fprintf(s.stderr, "%s INFO fs.TrashPolicyDefault: Moved: '%s' to trash at: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), it.Path, to)
	return true, nil
}

func (s *shell) rmdir(args []string) error {
	return s.each(args, func(it item) error {
		if !it.IsDir {
			return it.fault(notDirectory)
		}
		switch err := s.files.Remove(s.ctx, it.Path); {
		case err == nil:
			return s.keepParent(it)
		case !errors.Is(err, fs.ErrExist):
			return err
		case s.has("-ignore-fail-on-non-empty"):
			return nil
		}
		return it.fault("Directory is not empty")
	})
}
