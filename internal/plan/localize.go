package plan

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gostream/gostream/dcache"
	"github.com/gostream/gostream/internal/conf/backoff"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/scratch"
)

// Localize fetches what the job ships into dir, unless the node's workers share a copy.
// It fails if any of that has changed since the job was planned.
func (j *Job) Localize(ctx context.Context, files fsys.FS, dir string) (*dcache.Cache, error) {
	if j.Cluster.NodeDir == "" || len(j.Shipped) == 0 {
		return j.fetchShipped(ctx, files, dir)
	}
	// The first worker to get the lock makes the copy, and marks it as whole. If that worker dies, the next starts anew.
	shared := fsys.Local(j.Cluster.NodeDir).Join("shipped")
	lockFile, wholeMark := shared.Dir().Join("shipped.lock"), shared.Dir().Join("shipped.whole")
	fsys.WriteFile(ctx, files, lockFile, nil) // It usually exists, and Lock reports any other trouble.
	for range backoff.Tries(ctx, 5*time.Millisecond, 500*time.Millisecond) {
		lock, err := files.Lock(ctx, lockFile)
		if errors.Is(err, fsys.ErrLocked) {
			continue
		} else if err != nil { // This disk has failed, or has no locks.
			return j.fetchShipped(ctx, files, dir)
		}
		defer lock.Close()
		if whole, _ := fsys.Exists(ctx, files, wholeMark); whole {
			return dcache.Open(shared.Path, j.Shipped)
		}
		if err := scratch.RemoveAll(shared.Path); err != nil {
			return nil, err
		}
		cache, err := j.fetchShipped(ctx, files, shared.Path)
		if err != nil {
			return nil, errors.Join(err, scratch.RemoveAll(shared.Path))
		}
		return cache, fsys.WriteFile(ctx, files, wholeMark, nil)
	}
	return nil, context.Cause(ctx)
}

func (j *Job) fetchShipped(ctx context.Context, files fsys.FS, dir string) (*dcache.Cache, error) {
	cache, err := dcache.Localize(ctx, dir, j.Shipped, dcache.Options{Store: store{files}, MaxUnpackedBytes: j.MaxUnpackedBytes})
	if errors.Is(err, dcache.ErrTooLarge) {
		return nil, fmt.Errorf("%w; raise gostream.archive.max.mb to allow it", err)
	} else if err != nil {
		return nil, err
	}
	// This comes last, to see a change in the middle of a copy too.
	for _, entry := range j.Shipped {
		if planned, recorded := j.ShippedVersions[entry.Source]; recorded {
			if now, err := versionOf(ctx, files, pathOf(entry.Source)); err != nil {
				return nil, err
			} else if now != planned {
				return nil, fmt.Errorf("%s was changed after the job was submitted, so its tasks would not all get the same; submit the job again", entry.Source)
			}
		}
	}
	return cache, nil
}

// versionOf returns a digest of the names, sizes and modification times of the files at and below source.
func versionOf(ctx context.Context, files fsys.FS, source fsys.Path) (string, error) {
	digest := sha256.New()
	var add func(info fsys.Info) error
	add = func(info fsys.Info) error {
		if !info.IsDir {
			fmt.Fprintf(digest, "%q %d %d %s\n", info.Path, info.Size, info.ModTime.UnixMilli(), info.Version.ETag)
			return nil
		}
		children, err := files.List(ctx, info.Path)
		for _, child := range children {
			if err == nil {
				err = add(child)
			}
		}
		return err
	}
	info, err := files.Stat(ctx, source)
	if err == nil {
		err = add(info)
	}
	return string(digest.Sum(nil)), err
}

// store lets dcache read any file system.
type store struct{ files fsys.FS }

func (s store) List(ctx context.Context, location string) (names []string, isFolder bool, err error) {
	info, err := s.files.Stat(ctx, pathOf(location))
	switch {
	case err != nil:
		return nil, false, err
	case !info.IsDir && !info.Mode.IsRegular():
		return nil, false, fmt.Errorf("%s is neither a plain file nor a folder", location)
	case !info.IsDir:
		return nil, false, nil
	}
	children, err := s.files.List(ctx, info.Path)
	for _, child := range children {
		names = append(names, child.Path.Base())
	}
	return names, true, err
}

func (s store) Open(ctx context.Context, location string) (io.ReadCloser, error) {
	return s.files.Open(ctx, pathOf(location), 0)
}

// pathOf undoes fsys.Path's String.
func pathOf(location string) fsys.Path {
	scheme, host, name := fsys.Split(location)
	return fsys.Path{Scheme: scheme, Host: host, Path: name}
}
