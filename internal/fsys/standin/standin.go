// Package standin presents a local folder as an HDFS, so that a script that was written for a cluster
// has a file system of its own, apart from the user's files.
package standin

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/local"
)

const (
	// Property names the folder.
	Property = "gostream.fs.hdfs.standin"
	// Host is the NameNode in the stand-in's paths. Nothing listens there, and nothing connects.
	Host = "localhost:8020"

	group = "supergroup" // HDFS's default
)

var errSafeMode = errors.New("Name node is in safe mode") //lint:ignore ST1005 Hadoop's words, for which scripts look

// FS implements fsys.FS for paths on Host. Every file belongs to User and has one replica.
// The errors of an open file name its local path; all others name the hdfs: one.
type FS struct {
	Disk local.FS
	Root fsys.Path // the local folder that is hdfs:/
	User string
}

// onDisk cannot leave Root, since a fsys.Path is absolute and clean.
func (s FS) onDisk(p fsys.Path) fsys.Path { return s.Root.Join(p.Path) }

// safeModeFlag is a file that exists while the stand-in is in safe mode.
func (s FS) safeModeFlag() fsys.Path { return fsys.Local(s.Root.Path + ".safemode") }

// renamed makes an error of the disk name p.
func renamed(p fsys.Path, err error) error {
	switch cause := err.(type) {
	case *fs.PathError:
		return &fs.PathError{Op: cause.Op, Path: p.String(), Err: cause.Err}
	case *os.LinkError:
		return &fs.PathError{Op: cause.Op, Path: p.String(), Err: cause.Err}
	}
	return err
}

// change calls do with p's name on the disk, unless the stand-in is in safe mode.
func (s FS) change(ctx context.Context, p fsys.Path, do func(context.Context, fsys.Path) error) error {
	if on, _ := fsys.Exists(ctx, s.Disk, s.safeModeFlag()); on {
		return &fs.PathError{Op: "change", Path: p.String(), Err: errSafeMode}
	}
	return renamed(p, do(ctx, s.onDisk(p)))
}

func (s FS) describe(p fsys.Path, info fsys.Info) fsys.Info {
	info.Path, info.Owner, info.Group = p, s.User, group
	if info.IsDir {
		info.Size, info.Replication = 0, 0
	}
	return info
}

func (s FS) Stat(ctx context.Context, p fsys.Path) (fsys.Info, error) {
	info, err := s.Disk.Stat(ctx, s.onDisk(p))
	if err != nil {
		return fsys.Info{}, renamed(p, err)
	}
	return s.describe(p, info), nil
}

func (s FS) List(ctx context.Context, p fsys.Path) ([]fsys.Info, error) {
	entries, err := s.Disk.List(ctx, s.onDisk(p))
	for i, entry := range entries {
		entries[i] = s.describe(p.Join(entry.Path.Base()), entry)
	}
	return entries, renamed(p, err)
}

func (s FS) Open(ctx context.Context, p fsys.Path, offset int64) (io.ReadCloser, error) {
	r, err := s.Disk.Open(ctx, s.onDisk(p), offset)
	return r, renamed(p, err)
}

func (s FS) Create(ctx context.Context, p fsys.Path) (w fsys.Writer, err error) {
	err = s.change(ctx, p, func(ctx context.Context, p fsys.Path) (err error) {
		w, err = s.Disk.Create(ctx, p)
		return err
	})
	return w, err
}

func (s FS) Append(ctx context.Context, p fsys.Path) (w io.WriteCloser, err error) {
	err = s.change(ctx, p, func(ctx context.Context, p fsys.Path) (err error) {
		w, err = s.Disk.Append(ctx, p)
		return err
	})
	return w, err
}

func (s FS) Mkdir(ctx context.Context, p fsys.Path) error { return s.change(ctx, p, s.Disk.Mkdir) }

func (s FS) MkdirAll(ctx context.Context, p fsys.Path) error {
	return s.change(ctx, p, s.Disk.MkdirAll)
}

func (s FS) Remove(ctx context.Context, p fsys.Path) error { return s.change(ctx, p, s.Disk.Remove) }

func (s FS) RemoveAll(ctx context.Context, p fsys.Path) error {
	return s.change(ctx, p, s.Disk.RemoveAll)
}

func (s FS) Rename(ctx context.Context, from, to fsys.Path) error {
	return s.change(ctx, from, func(ctx context.Context, from fsys.Path) error { return s.Disk.Rename(ctx, from, s.onDisk(to)) })
}

func (s FS) Chmod(ctx context.Context, p fsys.Path, mode fs.FileMode) error {
	return s.change(ctx, p, func(ctx context.Context, p fsys.Path) error { return s.Disk.Chmod(ctx, p, mode) })
}

// Chown does nothing: a cluster's users and groups do not exist on this machine.
func (FS) Chown(context.Context, fsys.Path, string, string) error { return nil }

func (s FS) SetModTime(ctx context.Context, p fsys.Path, when time.Time) error {
	return s.change(ctx, p, func(ctx context.Context, p fsys.Path) error { return s.Disk.SetModTime(ctx, p, when) })
}

func (s FS) SetAccessTime(ctx context.Context, p fsys.Path, when time.Time) error {
	return s.change(ctx, p, func(ctx context.Context, p fsys.Path) error { return s.Disk.SetAccessTime(ctx, p, when) })
}

func (s FS) AccessTime(ctx context.Context, p fsys.Path) (time.Time, error) {
	when, err := s.Disk.AccessTime(ctx, s.onDisk(p))
	return when, renamed(p, err)
}

func (s FS) CheckAccess(ctx context.Context, p fsys.Path, rights fs.FileMode) error {
	return renamed(p, s.Disk.CheckAccess(ctx, s.onDisk(p), rights))
}

func (s FS) Space(ctx context.Context, _ fsys.Path) (fsys.Space, error) {
	return s.Disk.Space(ctx, s.Root)
}

func (s FS) Sync(ctx context.Context, p fsys.Path) error {
	return renamed(p, s.Disk.Sync(ctx, s.onDisk(p)))
}

func (FS) Lock(_ context.Context, p fsys.Path) (fsys.Lock, error) {
	return nil, &fs.PathError{Op: "lock", Path: p.String(), Err: errors.ErrUnsupported}
}

func (s FS) SafeMode(ctx context.Context, _ fsys.Path, action fsys.SafeModeAction) (on bool, _ error) {
	switch action {
	case fsys.SafeModeGet:
		return fsys.Exists(ctx, s.Disk, s.safeModeFlag())
	case fsys.SafeModeEnter:
		return true, fsys.ReplaceFile(ctx, s.Disk, s.safeModeFlag(), nil)
	}
	return false, s.Disk.RemoveAll(ctx, s.safeModeFlag())
}

// Close has nothing to end.
func (FS) Close() error { return nil }
