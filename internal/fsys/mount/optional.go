package mount

import (
	"context"
	"io"
	"io/fs"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

func (t *Table) Append(ctx context.Context, p fsys.Path) (io.WriteCloser, error) {
	return get(t, p, func(f fsys.Appender, p fsys.Path) (io.WriteCloser, error) { return f.Append(ctx, p) })
}

func (t *Table) SetReplication(ctx context.Context, p fsys.Path, copies int) error {
	return do(t, p, func(f fsys.Replicator, p fsys.Path) error { return f.SetReplication(ctx, p, copies) })
}

func (t *Table) Space(ctx context.Context, p fsys.Path) (fsys.Space, error) {
	return get(t, p, func(f fsys.SpaceReporter, p fsys.Path) (fsys.Space, error) { return f.Space(ctx, p) })
}

func (t *Table) Quota(ctx context.Context, p fsys.Path) (fsys.Quota, error) {
	return get(t, p, func(f fsys.QuotaReporter, p fsys.Path) (fsys.Quota, error) { return f.Quota(ctx, p) })
}

func (t *Table) CheckAccess(ctx context.Context, p fsys.Path, rights fs.FileMode) error {
	return do(t, p, func(f fsys.AccessChecker, p fsys.Path) error { return f.CheckAccess(ctx, p, rights) })
}

func (t *Table) AccessTime(ctx context.Context, p fsys.Path) (time.Time, error) {
	return get(t, p, func(f fsys.AccessTimer, p fsys.Path) (time.Time, error) { return f.AccessTime(ctx, p) })
}

func (t *Table) SetAccessTime(ctx context.Context, p fsys.Path, when time.Time) error {
	return do(t, p, func(f fsys.AccessTimer, p fsys.Path) error { return f.SetAccessTime(ctx, p, when) })
}

func (t *Table) TrashInterval(ctx context.Context, p fsys.Path) (time.Duration, error) {
	return get(t, p, func(f fsys.TrashKeeper, p fsys.Path) (time.Duration, error) { return f.TrashInterval(ctx, p) })
}

func (t *Table) TrashFolder(ctx context.Context, p fsys.Path) (fsys.Path, error) {
	return get(t, p, func(f fsys.TrashKeeper, p fsys.Path) (fsys.Path, error) { return f.TrashFolder(ctx, p) })
}

func (t *Table) SafeMode(ctx context.Context, p fsys.Path, action fsys.SafeModeAction) (bool, error) {
	return get(t, p, func(f fsys.SafeModeSwitch, p fsys.Path) (bool, error) { return f.SafeMode(ctx, p, action) })
}
