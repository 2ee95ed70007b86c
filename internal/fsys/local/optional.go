package local

import (
	"context"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gostream/gostream/internal/fsys"
)

func (FS) Append(_ context.Context, p fsys.Path) (io.WriteCloser, error) {
	return os.OpenFile(p.Path, os.O_WRONLY|os.O_APPEND, 0)
}

func (FS) Space(_ context.Context, p fsys.Path) (fsys.Space, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(p.Path, &disk); err != nil {
		return fsys.Space{}, &fs.PathError{Op: "statfs", Path: p.Path, Err: err}
	}
	bytes := func(blocks uint64) int64 { return int64(blocks) * int64(disk.Bsize) }
	return fsys.Space{Capacity: bytes(disk.Blocks), Used: bytes(disk.Blocks - disk.Bfree), Available: bytes(disk.Bavail)}, nil
}

func (FS) CheckAccess(_ context.Context, p fsys.Path, rights fs.FileMode) error {
	if err := unix.Access(p.Path, uint32(rights)); err != nil {
		if err == unix.EROFS {
			err = fs.ErrPermission
		}
		return &fs.PathError{Op: "access", Path: p.Path, Err: err}
	}
	return nil
}

func (FS) AccessTime(_ context.Context, p fsys.Path) (time.Time, error) {
	var stat unix.Stat_t
	if err := unix.Stat(p.Path, &stat); err != nil {
		return time.Time{}, &fs.PathError{Op: "stat", Path: p.Path, Err: err}
	}
	return time.Unix(stat.Atim.Unix()), nil
}

func (FS) SetAccessTime(_ context.Context, p fsys.Path, when time.Time) error {
	return os.Chtimes(p.Path, when, time.Time{})
}
