package mapcache

// Map output is as confidential as the input, and whoever can write an entry can change a job's result.
// So the root of a cache is private unless the user has arranged otherwise, and all below it gets the root's permissions.

import (
	"context"
	"errors"
	"io/fs"

	"github.com/gostream/gostream/internal/fsys"
)

// prepare makes the folder of a recipe, and those above it, where they are missing. It returns its permissions.
func (f Folder) prepare(ctx context.Context, recipe Digest) (fs.FileMode, error) {
	dir := f.root().Join(string(recipe))
	if dir.IsObjectStore() { // It has no folders, and the bucket's policy says who may read it.
		return 0, nil
	}
	if info, err := f.FS.Stat(ctx, dir); !errors.Is(err, fs.ErrNotExist) {
		return info.Mode, err
	}
	if err := f.FS.MkdirAll(ctx, f.Dir.Dir()); err != nil {
		return 0, err
	}
	if _, err := f.ensure(ctx, f.Dir, privateUnlessShared); err != nil {
		return 0, err
	}
	rootMode, err := f.ensure(ctx, f.root(), privateUnlessShared)
	if err != nil {
		return 0, err
	}
	return f.ensure(ctx, dir, func(fsys.Info) fs.FileMode { return rootMode })
}

// ensure returns the mode of a folder. If there is none it makes one, with the mode that choose gives for it.
func (f Folder) ensure(ctx context.Context, dir fsys.Path, choose func(made fsys.Info) fs.FileMode) (fs.FileMode, error) {
	err := f.FS.Mkdir(ctx, dir)
	existed := errors.Is(err, fs.ErrExist)
	info, statErr := f.FS.Stat(ctx, dir)
	switch {
	case existed, err != nil && statErr == nil: // HDFS checks the right to write before it looks for the name.
		return info.Mode, statErr
	case err != nil:
		return 0, err
	}
	mode := choose(info)
	if err = statErr; err == nil && mode != info.Mode {
		err = f.chmod(ctx, dir, mode)
	}
	if err != nil { // It must not stay with wider permissions than were meant.
		return 0, errors.Join(err, f.FS.Remove(context.WithoutCancel(ctx), dir))
	}
	return mode, nil
}

// chmod accepts the refusal of a disk that has no permissions, such as FAT.
func (f Folder) chmod(ctx context.Context, p fsys.Path, mode fs.FileMode) error {
	if err := f.FS.Chmod(ctx, p, mode); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// privateUnlessShared narrows what the umask has left a new folder. The usual umask lets all read without anyone
// having chosen that, so the group and the others keep their rights only if they may also write: 755 becomes 700,
// and 775 becomes 770. A default ACL is a choice, and stands.
func privateUnlessShared(made fsys.Info) fs.FileMode {
	mode := made.Mode
	if made.Path.IsLocal() && hasDefaultACL(made.Path.Path) {
		return mode
	}
	if mode&0o020 == 0 {
		mode &^= 0o070
	}
	if mode&0o002 == 0 {
		mode &^= 0o007
	}
	return mode
}
