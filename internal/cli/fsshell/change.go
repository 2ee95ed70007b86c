package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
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

func (s *shell) touch(args []string) error {
	when := time.Now()
	if s.has("t") {
		var err error
		if when, err = time.ParseInLocation("20060102:150405", s.options["t"], time.Local); err != nil {
			return usageError("Unable to parse the specified timestamp " + s.options["t"] + ", which must be like 20310501:093000")
		}
	}
	return s.eachNew(args, func(it item) error {
		if !it.exists {
			if err := s.checkParent(it); err != nil || s.has("c") {
				return err
			}
			if err := fsys.WriteFile(s.ctx, s.files, it.Path, nil); err != nil || !s.has("t") {
				return err
			}
		}
		if s.has("m") || !s.has("a") {
			if err := s.files.SetModTime(s.ctx, it.Path, when); err != nil {
				return err
			}
		}
		if s.has("a") || !s.has("m") {
			return unlessUnsupported(s.files.SetAccessTime(s.ctx, it.Path, when))
		}
		return nil
	})
}

// setrep succeeds, as Hadoop's does, on a file system that keeps only one copy.
func (s *shell) setrep(args []string) error {
	copies, err := strconv.ParseInt(args[0], 10, 16)
	if err != nil || copies < 1 {
		return usageError("Illegal replication, a positive integer expected")
	}
	var changed []item
	s.options["R"] = ""
	s.eachBelow(args[1:], func(it item) error {
		if it.IsDir {
			return nil
		}
		if err := unlessUnsupported(s.files.SetReplication(s.ctx, it.Path, int(copies))); err != nil {
			return err
		}
		fmt.Fprintf(s.stdout, "Replication %d set: %s\n", copies, it.shown)
		if s.has("w") {
			changed = append(changed, it)
		}
		return nil
	})
	s.forEach(changed, func(file item) error { return s.awaitReplicas(file, int(copies)) })
	return nil
}

func (s *shell) awaitReplicas(file item, copies int) error {
	fmt.Fprintf(s.stdout, "Waiting for %s ...", file.shown)
	for {
		blocks, err := s.files.Blocks(s.ctx, file.Info)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(blocks, func(b fsys.Block) bool { return len(b.Hosts) != copies }) {
			fmt.Fprintln(s.stdout, " done")
			return nil
		}
		s.stdout.Flush()
		if err := pause(s.ctx); err != nil {
			return err
		}
	}
}

func (s *shell) rmdir(args []string) error {
	return s.each(args, func(it item) error {
		if !it.IsDir {
			return it.fault(notDirectory)
		}
		if err := s.checkUnprotected(it, "removed"); err != nil {
			return err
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
