// Package mapcache stores the results of maps for later jobs, on any file system. docs/cache.md is its manual.
//
//	DIR/_gostream-cache-1/RECIPE/KEY.map            an entry: one map's result, as entry.go describes
//	DIR/_gostream-cache-1/RECIPE/KEY.RANDOM.draft   one that is being written, or whose job was killed
//
// RECIPE is the Digest of a mapper and all its settings, and KEY that of the recipe and one split.
// The underscore keeps the folder out of the input of a job that reads DIR.
//
// Jobs share a folder without locks. An entry gets its name only when it is whole, and a reader copies and
// checks all of it before using any. So an entry may be replaced or removed at any moment.
package mapcache

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

// RootName is the folder, below the one that the user names, that holds all else. Its number is the format's version.
const RootName = "_gostream-cache-1"

const entrySuffix, draftSuffix = ".map", ".draft"

// Folder is a cache. It need not exist yet.
type Folder struct {
	FS  fsys.FS
	Dir fsys.Path
}

// Name says which map an entry is of.
type Name struct{ Recipe, Key Digest }

func (f Folder) root() fsys.Path { return f.Dir.Join(RootName) }

func (f Folder) pathOf(name Name) fsys.Path {
	return f.root().Join(string(name.Recipe), string(name.Key)+entrySuffix)
}

// MarkUsed keeps an entry from being pruned for its age. That is not possible in an object store,
// or for another user's file, and then a prune may cost a map.
func (f Folder) MarkUsed(ctx context.Context, name Name) {
	_ = f.FS.SetModTime(ctx, f.pathOf(name), time.Now())
}

// remove removes a file, unless another process has.
func (f Folder) remove(ctx context.Context, file fsys.Path) error {
	if err := f.FS.Remove(ctx, file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
