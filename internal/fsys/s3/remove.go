package s3

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/minio/minio-go/v7"

	"github.com/gostream/gostream/internal/fsys"
)

func (b *FS) Remove(ctx context.Context, p fsys.Path) error {
	info, err := b.Stat(ctx, p)
	if err != nil {
		return err
	}
	if !info.IsDir {
		return b.delete(ctx, p, key(p))
	}
	below, err := b.objects(ctx, "remove", p, true, 2)
	if err != nil {
		return err
	}
	if p.IsRoot() || slices.ContainsFunc(below, func(object minio.ObjectInfo) bool { return object.Key != folderKey(p) }) {
		return pathError("remove", p, syscall.ENOTEMPTY)
	}
	return b.delete(ctx, p, folderKey(p))
}

// RemoveAll also drops the open uploads below p, if the keys may list them.
func (b *FS) RemoveAll(ctx context.Context, p fsys.Path) error {
	objects, err := b.objects(ctx, "remove", p, true, 0)
	if err != nil {
		return err
	}
	if err := b.AbortUploads(ctx, p); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if object, err := b.head(ctx, p); err == nil {
		// Only an empty object is taken for the folder of its name, as in Stat.
		if err := b.delete(ctx, p, key(p)); err != nil || object.Size > 0 || len(objects) == 0 {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := b.deleteBelow(ctx, p, objects); err != nil {
		return err
	}
	return b.deleteHollow(ctx, p)
}

// deleteHollow deletes the folders below p that hold no key (see isHollow), which no recursive listing shows.
func (b *FS) deleteHollow(ctx context.Context, p fsys.Path) error {
	entries, err := b.objects(ctx, "remove", p, false, 0)
	if err != nil || len(entries) == 0 {
		return err
	}
	for _, entry := range entries {
		if name, isFolder := entryName(p, entry.Key); isFolder && name != "" {
			if err := b.deleteHollow(ctx, p.Join(name)); err != nil {
				return err
			}
		}
	}
	return b.deleteBelow(ctx, p, slices.DeleteFunc(entries, func(entry minio.ObjectInfo) bool { return !strings.HasSuffix(entry.Key, "/") }))
}

// deleteBelow deletes objects, and then the keys of all their folders down from p, deepest first:
// servers that keep real folders would go on listing those.
func (b *FS) deleteBelow(ctx context.Context, p fsys.Path, objects []minio.ObjectInfo) error {
	var files []minio.ObjectInfo
	folders := map[string]bool{}
	for _, object := range objects {
		if !strings.HasSuffix(object.Key, "/") {
			files = append(files, minio.ObjectInfo{Key: object.Key})
		}
		for i := max(len(folderKey(p))-1, 0); i < len(object.Key); i++ {
			if object.Key[i] == '/' {
				folders[object.Key[:i+1]] = true
			}
		}
	}
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(folders))) {
		files = append(files, minio.ObjectInfo{Key: folder})
	}
	const maxBatch = 1000
	for batch := range slices.Chunk(files, maxBatch) {
		if err := b.do(ctx, "remove", p, func() error { return b.deleteBatch(ctx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *FS) deleteBatch(ctx context.Context, batch []minio.ObjectInfo) error {
	results, err := b.client().RemoveObjectsWithIter(ctx, b.bucket, slices.Values(batch), minio.RemoveObjectsOptions{})
	if err != nil {
		return err
	}
	for result := range results {
		if result.Err != nil {
			return result.Err
		}
	}
	return ctx.Err()
}

func (b *FS) delete(ctx context.Context, p fsys.Path, key string) error {
	return b.do(ctx, "remove", p, func() error { return b.client().RemoveObject(ctx, b.bucket, key, minio.RemoveObjectOptions{}) })
}
