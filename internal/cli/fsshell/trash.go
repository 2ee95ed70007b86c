package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

// On HDFS, -rm may move a path to /user/NAME/.Trash/Current. From time to time the NameNode, or -expunge,
// renames Current to a checkpoint, which is named for that moment, and deletes the checkpoints that are old enough.
const (
	currentTrash     = "Current"
	checkpointLayout = "060102150405"
)

// trashOf returns the trash folder for p: the one in the user's home, unless the server names another.
func (s *shell) trashOf(p fsys.Path) (fsys.Path, error) {
	trash, err := s.files.TrashFolder(s.ctx, p)
	if errors.Is(err, errors.ErrUnsupported) {
		p.Path = "/user"
		return p.Join(s.files.User, ".Trash"), nil
	}
	return trash, err
}

// trashInterval returns how long the file system of p keeps trash, or 0 if it has none. The server's setting wins over the client's.
func (s *shell) trashInterval(p fsys.Path) (time.Duration, error) {
	if p.Scheme != fsys.SchemeHDFS {
		return 0, nil
	}
	interval, err := s.files.TrashInterval(s.ctx, p)
	if err = unlessUnsupported(err); err != nil {
		return 0, fmt.Errorf("cannot ask the server whether it keeps trash: %w", err)
	}
	if interval > 0 {
		return interval, nil
	}
	const property = "fs.trash.interval"
	minutes, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(s.files.Properties[property]), "0"), 64)
	if err != nil {
		return 0, fmt.Errorf("%s must be a number of minutes", property)
	}
	return time.Duration(min(max(minutes, 0), 1e8) * float64(time.Minute)), nil
}

// moveToTrash keeps what is removed from an HDFS whose trash is on.
func (s *shell) moveToTrash(it item) (kept bool, err error) {
	if s.has("skipTrash") {
		return false, nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("`%s': Failed to move to trash: %w. Consider using -skipTrash option", it.shown, err)
		}
	}()
	if interval, err := s.trashInterval(it.Path); interval == 0 || err != nil {
		return false, err
	}
	trash, err := s.trashOf(it.Path)
	if _, inTrash := trash.Rel(it.Path); inTrash || it.Path == trash || err != nil {
		return false, err
	}
	err = s.moveInto(trash, it.Path)
	return err == nil, err
}

func (s *shell) moveInto(trash, p fsys.Path) error {
	to := trash.Join(currentTrash, p.Path)
	taken, err := fsys.Exists(s.ctx, s.files, to)
	if err != nil {
		return err
	}
	if taken {
		to.Path += strconv.FormatInt(time.Now().UnixMilli(), 10)
	}
	if err := s.files.MkdirAll(s.ctx, to.Dir()); err != nil {
		return err
	}
	if err := s.files.Chmod(s.ctx, trash, 0o700); err != nil {
		return err
	}
	if err := s.files.Rename(s.ctx, p, to); err != nil {
		return err
	}
	s.logTrash("Moved: '%s' to trash at: %s", p, to)
	return nil
}

func (s *shell) logTrash(format string, args ...any) {
	s.log("INFO fs.TrashPolicyDefault", fmt.Sprintf(format, args...))
}

// expunge does nothing on a file system where -rm keeps no trash.
func (s *shell) expunge([]string) error {
	root, err := s.files.Qualify(cmp.Or(s.options["fs"], "/"))
	if err != nil {
		return err
	}
	roots, err := s.files.NameSpaces(root)
	for _, root := range roots {
		s.report(s.expungeOn(root))
	}
	return err
}

func (s *shell) expungeOn(root fsys.Path) error {
	interval, err := s.trashInterval(root)
	if err != nil {
		return err
	}
	trash, err := s.trashOf(root)
	if err != nil {
		return err
	}
	entries, err := s.files.List(s.ctx, trash)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		name := entry.Path.Base()
		stamp, _, _ := strings.Cut(name, "-") // a second checkpoint of one second has a number after its time
		made, err := time.ParseInLocation(checkpointLayout, stamp, time.Local)
		switch isCheckpoint := err == nil; {
		case name == currentTrash && !s.has("immediate"):
			s.report(s.checkpoint(entry.Path))
		case name == currentTrash, isCheckpoint && (s.has("immediate") || time.Since(made) > interval):
			if err := s.files.RemoveAll(s.ctx, entry.Path); err != nil {
				return err
			}
			s.logTrash("Deleted trash checkpoint: %s", entry.Path.Path)
		}
	}
	return nil
}

func (s *shell) checkpoint(current fsys.Path) error {
	stamp := time.Now().Format(checkpointLayout)
	for name, number := stamp, 1; ; name, number = fmt.Sprintf("%s-%d", stamp, number), number+1 {
		to := current.Dir().Join(name)
		err := s.files.Rename(s.ctx, current, to)
		if err == nil {
			s.logTrash("Created trash checkpoint: %s", to.Path)
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}
