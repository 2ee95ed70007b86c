package mount

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

// get calls op on the file system of p, which must be an F. For a path of a view, op gets the link's target.
func get[F, T any](t *Table, p fsys.Path, op func(F, fsys.Path) (T, error)) (none T, _ error) {
	p, err := t.follow(p)
	if err != nil {
		return none, err
	}
	files, err := t.fileSystemOf(p)
	if err != nil {
		return none, err
	}
	able, ok := files.(F)
	if !ok {
		return none, &fs.PathError{Op: "use", Path: p.String(), Err: errors.ErrUnsupported}
	}
	return op(able, p)
}

// do is get for an operation with no result.
func do[F any](t *Table, p fsys.Path, op func(F, fsys.Path) error) error {
	_, err := get(t, p, func(files F, p fsys.Path) (struct{}, error) { return struct{}{}, op(files, p) })
	return err
}

func (t *Table) Stat(ctx context.Context, p fsys.Path) (fsys.Info, error) {
	if p.Scheme == fsys.SchemeView {
		return t.statInView(ctx, p)
	}
	return get(t, p, func(f fsys.FS, p fsys.Path) (fsys.Info, error) { return f.Stat(ctx, p) })
}

func (t *Table) List(ctx context.Context, p fsys.Path) ([]fsys.Info, error) {
	if p.Scheme == fsys.SchemeView {
		return t.listInView(ctx, p)
	}
	return get(t, p, func(f fsys.FS, p fsys.Path) ([]fsys.Info, error) { return f.List(ctx, p) })
}

func (t *Table) Open(ctx context.Context, p fsys.Path, offset int64) (io.ReadCloser, error) {
	return get(t, p, func(f fsys.FS, p fsys.Path) (io.ReadCloser, error) { return f.Open(ctx, p, offset) })
}

func (t *Table) Create(ctx context.Context, p fsys.Path) (fsys.Writer, error) {
	if err := t.makeInnerParent(ctx, p); err != nil {
		return nil, err
	}
	return get(t, p, func(f fsys.FS, p fsys.Path) (fsys.Writer, error) { return f.Create(ctx, p) })
}

func (t *Table) Mkdir(ctx context.Context, p fsys.Path) error {
	if err := t.makeInnerParent(ctx, p); err != nil {
		return err
	}
	return do(t, p, func(f fsys.FS, p fsys.Path) error { return f.Mkdir(ctx, p) })
}

func (t *Table) MkdirAll(ctx context.Context, p fsys.Path) error {
	if at, _ := t.find(p); at.inner {
		return nil
	}
	return do(t, p, func(f fsys.FS, p fsys.Path) error { return f.MkdirAll(ctx, p) })
}

// Rename fails with syscall.EXDEV between file systems, as it does between local devices.
func (t *Table) Rename(ctx context.Context, from, to fsys.Path) error {
	source, err := t.Movable(from)
	if err != nil {
		return err
	}
	target, err := t.Movable(to)
	if err != nil {
		return err
	}
	if !source.SameFileSystem(target) {
		return &os.LinkError{Op: "rename", Old: from.String(), New: to.String(), Err: syscall.EXDEV}
	}
	if err := t.makeInnerParent(ctx, to); err != nil {
		return err
	}
	return do(t, source, func(f fsys.FS, source fsys.Path) error { return f.Rename(ctx, source, target) })
}

func (t *Table) Remove(ctx context.Context, p fsys.Path) error {
	if at, _ := t.find(p); at.fixed {
		return readOnly(p)
	}
	return do(t, p, func(f fsys.FS, p fsys.Path) error { return f.Remove(ctx, p) })
}

func (t *Table) RemoveAll(ctx context.Context, p fsys.Path) error {
	if at, _ := t.find(p); at.fixed {
		return readOnly(p)
	}
	return do(t, p, func(f fsys.FS, p fsys.Path) error { return f.RemoveAll(ctx, p) })
}

func (t *Table) Chmod(ctx context.Context, p fsys.Path, mode fs.FileMode) error {
	return do(t, p, func(f fsys.FS, p fsys.Path) error { return f.Chmod(ctx, p, mode) })
}

func (t *Table) Chown(ctx context.Context, p fsys.Path, owner, group string) error {
	return do(t, p, func(f fsys.FS, p fsys.Path) error { return f.Chown(ctx, p, owner, group) })
}

func (t *Table) SetModTime(ctx context.Context, p fsys.Path, when time.Time) error {
	return do(t, p, func(f fsys.FS, p fsys.Path) error { return f.SetModTime(ctx, p, when) })
}

func (t *Table) Sync(ctx context.Context, p fsys.Path) error {
	return do(t, p, func(f fsys.FS, p fsys.Path) error { return f.Sync(ctx, p) })
}

func (t *Table) Lock(ctx context.Context, p fsys.Path) (fsys.Lock, error) {
	return get(t, p, func(f fsys.FS, p fsys.Path) (fsys.Lock, error) { return f.Lock(ctx, p) })
}

func (t *Table) Blocks(ctx context.Context, file fsys.Info) ([]fsys.Block, error) {
	return get(t, file.Path, func(f fsys.FS, p fsys.Path) ([]fsys.Block, error) {
		if locator, ok := f.(fsys.Locator); ok {
			file.Path = p
			return locator.Blocks(ctx, file)
		}
		return nil, nil
	})
}

func (t *Table) BlocksIn(ctx context.Context, dir fsys.Path, visit func(name string, blocks []fsys.Block)) error {
	return do(t, dir, func(f fsys.FolderLocator, dir fsys.Path) error { return f.BlocksIn(ctx, dir, visit) })
}

func (t *Table) StartUpload(ctx context.Context, p fsys.Path) (fsys.UploadWriter, error) {
	return get(t, p, func(f fsys.Uploader, p fsys.Path) (fsys.UploadWriter, error) { return f.StartUpload(ctx, p) })
}

func (t *Table) CompleteUpload(ctx context.Context, u fsys.Upload) error {
	return do(t, u.Path, func(f fsys.Uploader, _ fsys.Path) error { return f.CompleteUpload(ctx, u) })
}

func (t *Table) AbortUpload(ctx context.Context, u fsys.Upload) error {
	return do(t, u.Path, func(f fsys.Uploader, _ fsys.Path) error { return f.AbortUpload(ctx, u) })
}

func (t *Table) AbortUploads(ctx context.Context, dir fsys.Path) error {
	return do(t, dir, func(f fsys.Uploader, dir fsys.Path) error { return f.AbortUploads(ctx, dir) })
}

func (t *Table) Copy(ctx context.Context, object fsys.Info, to fsys.Path) error {
	return do(t, to, func(f fsys.Uploader, to fsys.Path) error { return f.Copy(ctx, object, to) })
}
