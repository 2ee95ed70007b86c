// Package local is the file system of this machine.
package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

const defaultBlockSize = 32 << 20

// FS implements fsys.FS. The zero value is ready for use.
type FS struct {
	BlockSize int64 // 0 means Hadoop's default, 32 MiB
	// Umask, if it is set, takes the place of the process's for new files and folders.
	Umask *fs.FileMode
}

func (l FS) Stat(_ context.Context, p fsys.Path) (fsys.Info, error) {
	info, err := os.Stat(p.Path)
	if errors.Is(err, syscall.ENOTDIR) { // nothing exists below a file
		err = &fs.PathError{Op: "stat", Path: p.Path, Err: syscall.ENOENT}
	}
	if err != nil {
		return fsys.Info{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	var version fsys.Version
	if info.Mode().IsRegular() {
		version = fsys.Version{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changeTime(stat), ID: stat.Ino}
	}
	return fsys.Info{
		Version:     version,
		Path:        p,
		Size:        info.Size(),
		IsDir:       info.IsDir(),
		ModTime:     info.ModTime(),
		BlockSize:   cmp.Or(l.BlockSize, defaultBlockSize),
		Mode:        info.Mode(),
		Owner:       strconv.Itoa(int(stat.Uid)),
		Group:       strconv.Itoa(int(stat.Gid)),
		Replication: 1,
	}, nil
}

// entriesInBatch is how many entries of a folder one goroutine looks up in a row.
const entriesInBatch = 256

// List leaves out a link to nothing, as Hadoop does, unless fsys.WithBrokenLinks asks for it.
func (l FS) List(ctx context.Context, p fsys.Path) ([]fsys.Info, error) {
	entries, err := os.ReadDir(p.Path)
	if err != nil {
		return nil, err
	}
	// Each entry takes a look-up of its own, so a large folder is shared out among goroutines.
	infos := make([]fsys.Info, len(entries))
	batches := (len(entries) + entriesInBatch - 1) / entriesInBatch
	err = fsys.NewOverlap().Each(batches, func(batch int) (err error) {
		for i := batch * entriesInBatch; i < min((batch+1)*entriesInBatch, len(entries)) && err == nil; i++ {
			infos[i], err = l.describe(ctx, p, entries[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(infos, func(info fsys.Info) bool { return info.Path.IsZero() }), nil
}

// describe returns the Info of a folder's entry, or a zero one if List leaves it out.
func (l FS) describe(ctx context.Context, dir fsys.Path, entry fs.DirEntry) (fsys.Info, error) {
	info, err := l.Stat(ctx, dir.Join(entry.Name()))
	isLink := entry.Type() == fs.ModeSymlink
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && isLink && fsys.WantsBrokenLinks(ctx):
		info = fsys.Info{Path: dir.Join(entry.Name()), Mode: fs.ModeSymlink}
	case missing:
		return fsys.Info{}, nil
	case err != nil:
		return fsys.Info{}, err
	}
	info.IsLink = isLink
	return info, nil
}

func (FS) Open(_ context.Context, p fsys.Path, offset int64) (io.ReadCloser, error) {
	f, err := os.Open(p.Path)
	if err != nil {
		return nil, err
	}
	if offset != 0 { // a pipe cannot seek, even to its start
		if _, err := f.Seek(offset, io.SeekStart); err != nil {
			f.Close()
			return nil, err
		}
	}
	return f, nil
}

// masked returns the permissions that Umask leaves.
func (l FS) masked(permissions fs.FileMode) fs.FileMode {
	if l.Umask == nil {
		return permissions
	}
	return permissions &^ *l.Umask
}

// grant gives a new file or folder the permissions that the process's umask has taken from it, and Umask does not.
// A disk that has no permissions, such as FAT, refuses, which is no reason to fail.
func (l FS) grant(name string, permissions fs.FileMode) {
	if l.Umask == nil {
		return
	}
	if info, err := os.Lstat(name); err == nil && info.Mode().Perm() != l.masked(permissions) {
		os.Chmod(name, info.Mode()|l.masked(permissions))
	}
}

func (l FS) Create(_ context.Context, p fsys.Path) (fsys.Writer, error) {
	f, err := os.OpenFile(p.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, l.masked(0o666))
	if err != nil {
		return nil, err
	}
	l.grant(p.Path, 0o666)
	return writer{f}, nil
}

type writer struct{ *os.File }

func (w writer) Abort() error {
	w.Close() // its error does not matter to a file that is dropped
	if err := os.Remove(w.Name()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (l FS) Mkdir(_ context.Context, p fsys.Path) error {
	if err := os.Mkdir(p.Path, l.masked(0o777)); err != nil {
		return err
	}
	l.grant(p.Path, 0o777)
	return nil
}

func (l FS) MkdirAll(ctx context.Context, p fsys.Path) error {
	err := l.Mkdir(ctx, p)
	if errors.Is(err, fs.ErrNotExist) && !p.IsRoot() {
		if err := l.MkdirAll(ctx, p.Dir()); err != nil {
			return err
		}
		err = l.Mkdir(ctx, p)
	}
	if err == nil {
		return nil
	}
	switch info, statErr := os.Stat(p.Path); {
	case statErr != nil:
		return err
	case !info.IsDir():
		return &fs.PathError{Op: "mkdir", Path: p.Path, Err: syscall.ENOTDIR}
	}
	return nil
}

func (FS) Rename(_ context.Context, from, to fsys.Path) error { return os.Rename(from.Path, to.Path) }

func (FS) Remove(_ context.Context, p fsys.Path) error { return os.Remove(p.Path) }

func (FS) RemoveAll(_ context.Context, p fsys.Path) error { return os.RemoveAll(p.Path) }

func (FS) Chmod(_ context.Context, p fsys.Path, mode fs.FileMode) error {
	return os.Chmod(p.Path, mode)
}

func (FS) Chown(_ context.Context, p fsys.Path, owner, group string) error {
	uid, err := numericID(owner, func(name string) (string, error) {
		u, err := user.Lookup(name)
		if err != nil {
			return "", err
		}
		return u.Uid, nil
	})
	gid, groupErr := numericID(group, func(name string) (string, error) {
		g, err := user.LookupGroup(name)
		if err != nil {
			return "", err
		}
		return g.Gid, nil
	})
	if err := cmp.Or(err, groupErr); err != nil {
		return &fs.PathError{Op: "chown", Path: p.Path, Err: err}
	}
	return os.Chown(p.Path, uid, gid)
}

// numericID returns the id that chown(2) takes for a name or a number.
func numericID(name string, lookUp func(name string) (string, error)) (int, error) {
	if name == "" {
		return -1, nil
	}
	if id, err := strconv.Atoi(name); err == nil {
		return id, nil
	}
	id, err := lookUp(name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(id)
}

func (FS) SetModTime(_ context.Context, p fsys.Path, when time.Time) error {
	return os.Chtimes(p.Path, time.Time{}, when)
}

func (FS) Sync(_ context.Context, p fsys.Path) error {
	f, err := os.Open(p.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	// EINVAL comes from a file system that has no such call for a folder, such as CIFS.
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

func (FS) Lock(_ context.Context, p fsys.Path) (fsys.Lock, error) {
	f, err := os.OpenFile(p.Path, os.O_RDWR|syscall.O_NOFOLLOW, 0) // NFS locks only what is open for writing
	if err != nil {
		return nil, err
	}
	return LockFile(f)
}
