package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/gostream/gostream/internal/fsys"
)

// maxSimpleCopy is the largest object that one request can copy.
const maxSimpleCopy = 5 << 30

func (b *FS) fileInfo(p fsys.Path, object minio.ObjectInfo) fsys.Info {
	var version fsys.Version
	if object.ETag != "" {
		version = fsys.Version{Size: object.Size, ETag: object.ETag}
	}
	return fsys.Info{
		Version: version, Path: p, Size: object.Size, BlockSize: b.settings.BlockSize, Mode: 0o666, Owner: b.user, Group: b.user, Replication: 1,
		ModTime: object.LastModified.Truncate(time.Second), // a listing may be finer than a HEAD
	}
}

func (b *FS) folderInfo(p fsys.Path) fsys.Info {
	return fsys.Info{Path: p, IsDir: true, Mode: fs.ModeDir | 0o777, Owner: b.user, Group: b.user, ModTime: time.Unix(0, 0)}
}

// head describes the object with p's very key.
func (b *FS) head(ctx context.Context, p fsys.Path) (object minio.ObjectInfo, _ error) {
	if p.IsRoot() {
		return object, pathError("stat", p, syscall.ENOENT)
	}
	err := b.do(ctx, "stat", p, func() (err error) {
		object, err = b.client().StatObject(ctx, b.bucket, key(p), minio.StatObjectOptions{})
		return err
	})
	return object, err
}

// objects lists what starts with p's folder key, page by page, and stops at limit unless that is 0.
func (b *FS) objects(ctx context.Context, op string, p fsys.Path, recursive bool, limit int) (objects []minio.ObjectInfo, _ error) {
	options := minio.ListObjectsOptions{Prefix: folderKey(p), Recursive: recursive, MaxKeys: limit, FetchOwner: new(false)}
	err := b.do(ctx, op, p, func() error {
		objects = objects[:0]
		for object := range b.client().ListObjectsIter(ctx, b.bucket, options) {
			if object.Err != nil {
				return object.Err
			}
			if objects = append(objects, object); len(objects) == limit {
				break
			}
		}
		return ctx.Err() // a cancelled listing just ends
	})
	return objects, err
}

// Stat takes an empty object for a folder if there are keys below it, since some tools mark a folder so.
func (b *FS) Stat(ctx context.Context, p fsys.Path) (fsys.Info, error) {
	object, headErr := b.head(ctx, p)
	if headErr == nil && object.Size > 0 {
		return b.fileInfo(p, object), nil
	}
	if headErr != nil && !errors.Is(headErr, fs.ErrNotExist) && !errors.Is(headErr, fs.ErrPermission) {
		return fsys.Info{}, headErr
	}
	// The reply to a HEAD has no body, so it is the listing that tells of a wrong key or a missing bucket.
	below, err := b.objects(ctx, "stat", p, true, 1)
	switch {
	case headErr == nil && len(below) == 0 && (err == nil || errors.Is(err, fs.ErrPermission)):
		return b.fileInfo(p, object), nil
	case err != nil:
		return fsys.Info{}, err
	case len(below) == 0 && !p.IsRoot():
		return fsys.Info{}, headErr
	}
	return b.folderInfo(p), nil
}

// List leaves out the empty objects that only mark a folder. An object that has bytes and a folder of the same name are both listed.
func (b *FS) List(ctx context.Context, p fsys.Path) ([]fsys.Info, error) {
	objects, err := b.objects(ctx, "list", p, false, 0)
	if err != nil {
		return nil, err
	}
	isListedFolder := map[string]bool{}
	for _, object := range objects {
		if name, isFolder := entryName(p, object.Key); isFolder {
			isListedFolder[name] = true
		}
	}
	var entries []fsys.Info
	for _, object := range objects {
		switch name, isFolder := entryName(p, object.Key); {
		case name == "":
		case key(p.Join(name)) != strings.TrimSuffix(object.Key, "/"):
			return nil, pathError("list", p, fmt.Errorf("no path can name the key %q, since %s stands for another", object.Key, name))
		case isFolder:
			entries = append(entries, b.folderInfo(p.Join(name)))
		case object.Size > 0 || !isListedFolder[name] && !strings.HasSuffix(name, oldFolderSuffix):
			entries = append(entries, b.fileInfo(p.Join(name), object))
		}
	}
	if len(objects) == 0 {
		switch info, err := b.Stat(ctx, p); {
		case errors.Is(err, fs.ErrNotExist) && b.isHollow(ctx, p):
		case err != nil:
			return nil, err
		case !info.IsDir:
			return nil, pathError("list", p, syscall.ENOTDIR)
		}
	}
	slices.SortStableFunc(entries, func(x, y fsys.Info) int { return strings.Compare(x.Path.Path, y.Path.Path) })
	return slices.Compact(entries), nil // a server may name a folder on two pages
}

// isHollow reports whether p, which holds no key, is still listed as a folder. A server that keeps real folders,
// such as SeaweedFS, does that for a while after the last object has gone, and a walk must get past it.
func (b *FS) isHollow(ctx context.Context, p fsys.Path) bool {
	return b.do(ctx, "list", p, func() error {
		_, err := b.client().StatObject(ctx, b.bucket, folderKey(p), minio.StatObjectOptions{})
		return err
	}) == nil
}

func (b *FS) Mkdir(ctx context.Context, p fsys.Path) error {
	if _, err := b.Stat(ctx, p); err == nil {
		return pathError("mkdir", p, syscall.EEXIST)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return b.putFolder(ctx, p)
}

func (b *FS) MkdirAll(ctx context.Context, p fsys.Path) error {
	info, err := b.Stat(ctx, p)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return b.putFolder(ctx, p)
	case err == nil && !info.IsDir:
		return pathError("mkdir", p, syscall.ENOTDIR)
	}
	return err
}

func (b *FS) putFolder(ctx context.Context, p fsys.Path) error {
	return b.do(ctx, "mkdir", p, func() error {
		return b.put(ctx, folderKey(p), nil, minio.PutObjectOptions{ContentType: "application/x-directory"})
	})
}

func (b *FS) Rename(ctx context.Context, from, to fsys.Path) error {
	source, err := b.Stat(ctx, from)
	if err != nil || from == to {
		return err
	}
	switch target, err := b.Stat(ctx, to); {
	case err == nil && (target.IsDir || source.IsDir):
		return pathError("rename to", to, syscall.EEXIST)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if !source.IsDir {
		if err := b.Copy(ctx, source, to); err != nil {
			return err
		}
		return b.delete(ctx, from, key(from))
	}
	if _, below := from.Rel(to); below {
		return pathError("rename to", to, syscall.EINVAL)
	}
	objects, err := b.objects(ctx, "rename", from, true, 0)
	if err != nil {
		return err
	}
	for _, object := range objects {
		name := strings.TrimPrefix(object.Key, folderKey(from))
		if strings.HasSuffix(object.Key, "/") {
			err = b.putFolder(ctx, to.Join(name))
		} else {
			err = b.copy(ctx, from, object, folderKey(to)+name)
		}
		if err != nil {
			return err
		}
	}
	if err := b.deleteBelow(ctx, from, objects); err != nil {
		return err
	}
	return b.delete(ctx, from, key(from)) // an empty object may have marked the folder
}

func (b *FS) Copy(ctx context.Context, object fsys.Info, to fsys.Path) error {
	return b.copy(ctx, object.Path, minio.ObjectInfo{Key: key(object.Path), Size: object.Size}, key(to))
}

func (b *FS) copy(ctx context.Context, p fsys.Path, object minio.ObjectInfo, newKey string) error {
	from, to := minio.CopySrcOptions{Bucket: b.bucket, Object: object.Key}, minio.CopyDestOptions{Bucket: b.bucket, Object: newKey}
	return b.do(ctx, "rename", p, func() (err error) {
		if object.Size > maxSimpleCopy {
			_, err = b.client().ComposeObject(ctx, to, from)
			return err
		}
		copied, err := b.client().Client.CopyObject(ctx, to, from)
		if err == nil && copied.ETag == "" { // a copy that fails late has status 200
			return minio.ErrorResponse{Code: "InternalError", Message: "the copy did not finish"}
		}
		return err
	})
}

func (*FS) Chmod(context.Context, fsys.Path, fs.FileMode) error { return nil }

func (*FS) Chown(context.Context, fsys.Path, string, string) error { return nil }

func (*FS) SetModTime(context.Context, fsys.Path, time.Time) error { return nil }

// Sync has nothing to do: an object is stored before its request is answered.
func (*FS) Sync(context.Context, fsys.Path) error { return nil }

func (*FS) Lock(_ context.Context, p fsys.Path) (fsys.Lock, error) {
	return nil, pathError("lock", p, errors.ErrUnsupported)
}
