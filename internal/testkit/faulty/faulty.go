// Package faulty wraps a file system so that a test can fail or watch any of its operations.
package faulty

import (
	"context"
	"io"
	"io/fs"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

// FS calls Before ahead of each operation on Inner, reads, writes and closes included.
// If that returns an error, the operation fails with it and has no effect.
type FS struct {
	Inner  fsys.FS
	Before func(op string, p fsys.Path) error
}

// FailNth returns a file system whose nth operation, from 1, fails with EIO, and a report of whether it came.
func FailNth(inner fsys.FS, n int) (files FS, reached func() bool) {
	var count atomic.Int64
	before := func(string, fsys.Path) error {
		if count.Add(1) == int64(n) {
			return syscall.EIO
		}
		return nil
	}
	return FS{inner, before}, func() bool { return count.Load() >= int64(n) }
}

func get[T any](f FS, op string, p fsys.Path, call func() (T, error)) (none T, _ error) {
	if err := f.Before(op, p); err != nil {
		return none, &fs.PathError{Op: op, Path: p.Path, Err: err}
	}
	return call()
}

func (f FS) do(op string, p fsys.Path, call func() error) error {
	_, err := get(f, op, p, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

func (f FS) Stat(ctx context.Context, p fsys.Path) (fsys.Info, error) {
	return get(f, "stat", p, func() (fsys.Info, error) { return f.Inner.Stat(ctx, p) })
}

func (f FS) List(ctx context.Context, p fsys.Path) ([]fsys.Info, error) {
	return get(f, "list", p, func() ([]fsys.Info, error) { return f.Inner.List(ctx, p) })
}

// Open never returns an *os.File, so that no read gets round Before.
func (f FS) Open(ctx context.Context, p fsys.Path, offset int64) (io.ReadCloser, error) {
	r, err := get(f, "open", p, func() (io.ReadCloser, error) { return f.Inner.Open(ctx, p, offset) })
	if err != nil {
		return nil, err
	}
	return reader{r, f, p}, nil
}

func (f FS) Create(ctx context.Context, p fsys.Path) (fsys.Writer, error) {
	w, err := get(f, "create", p, func() (fsys.Writer, error) { return f.Inner.Create(ctx, p) })
	if err != nil {
		return nil, err
	}
	return writer{w, f, p}, nil
}

func (f FS) Mkdir(ctx context.Context, p fsys.Path) error {
	return f.do("mkdir", p, func() error { return f.Inner.Mkdir(ctx, p) })
}

func (f FS) MkdirAll(ctx context.Context, p fsys.Path) error {
	return f.do("mkdirall", p, func() error { return f.Inner.MkdirAll(ctx, p) })
}

// Rename shows Before the new name.
func (f FS) Rename(ctx context.Context, from, to fsys.Path) error {
	return f.do("rename", to, func() error { return f.Inner.Rename(ctx, from, to) })
}

func (f FS) Remove(ctx context.Context, p fsys.Path) error {
	return f.do("remove", p, func() error { return f.Inner.Remove(ctx, p) })
}

func (f FS) RemoveAll(ctx context.Context, p fsys.Path) error {
	return f.do("removeall", p, func() error { return f.Inner.RemoveAll(ctx, p) })
}

func (f FS) Chmod(ctx context.Context, p fsys.Path, mode fs.FileMode) error {
	return f.do("chmod", p, func() error { return f.Inner.Chmod(ctx, p, mode) })
}

func (f FS) Chown(ctx context.Context, p fsys.Path, owner, group string) error {
	return f.do("chown", p, func() error { return f.Inner.Chown(ctx, p, owner, group) })
}

func (f FS) SetModTime(ctx context.Context, p fsys.Path, when time.Time) error {
	return f.do("chtimes", p, func() error { return f.Inner.SetModTime(ctx, p, when) })
}

func (f FS) Sync(ctx context.Context, p fsys.Path) error {
	return f.do("sync", p, func() error { return f.Inner.Sync(ctx, p) })
}

func (f FS) Lock(ctx context.Context, p fsys.Path) (fsys.Lock, error) {
	return get(f, "lock", p, func() (fsys.Lock, error) { return f.Inner.Lock(ctx, p) })
}

type reader struct {
	io.ReadCloser
	files FS
	path  fsys.Path
}

func (r reader) Read(data []byte) (int, error) {
	return get(r.files, "read", r.path, func() (int, error) { return r.ReadCloser.Read(data) })
}

type writer struct {
	fsys.Writer
	files FS
	path  fsys.Path
}

func (w writer) Write(data []byte) (int, error) {
	return get(w.files, "write", w.path, func() (int, error) { return w.Writer.Write(data) })
}

// Close closes the file even when it fails, as close(2) does.
func (w writer) Close() error {
	err := w.Writer.Close()
	return w.files.do("close", w.path, func() error { return err })
}
