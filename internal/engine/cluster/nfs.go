package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/gostream/gostream/internal/fsys"
)

// readFresh reads a file that another machine may have only just made.
//
// An NFS client remembers "no such file" for up to a minute, but checks with the server whenever a folder is opened.
// So on a mounted file system a name is never opened before a listing of its folder has shown it.
func readFresh(ctx context.Context, files fsys.FS, p fsys.Path) ([]byte, error) {
	if p.IsLocal() && isUnlisted(p) {
		return nil, fs.ErrNotExist
	}
	data, err := fsys.ReadFile(ctx, files, p)
	if p.IsLocal() && errors.Is(err, fs.ErrNotExist) && !isUnlisted(p) {
		return nil, fmt.Errorf("%s is listed in its folder, but cannot be opened on this machine yet", p)
	}
	return data, err
}

// isUnlisted reports whether a local folder's listing shows that p does not exist.
func isUnlisted(p fsys.Path) bool {
	entries, err := os.ReadDir(p.Dir().Path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == p.Base() })
}
