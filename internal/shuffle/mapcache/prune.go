package mapcache

import (
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

// abandonedAfter is how long a draft may go without a write before it is taken for a killed job's.
const abandonedAfter = 24 * time.Hour

// File is an entry or a draft, as its folder lists it.
type File struct {
	Recipe  Digest
	Path    fsys.Path
	Size    int64
	Used    time.Time // when it was last written or reused
	IsDraft bool
}

// Files returns all entries and drafts, the most recently used first. It follows no link, and goes by the
// names that gostream gives, so it never returns a file of the user's.
func (f Folder) Files(ctx context.Context) ([]File, error) {
	recipeName := regexp.MustCompile(`^[0-9a-f]{32}$`)
	fileName := regexp.MustCompile(`^[0-9a-f]{32}(\.map|\.[A-Z2-7]{12}\.draft)$`)
	recipes, err := f.list(ctx, f.root())
	if err != nil {
		return nil, err
	}
	var all []File
	for _, recipe := range recipes {
		if !recipe.IsDir || recipe.IsLink || !recipeName.MatchString(recipe.Path.Base()) {
			continue
		}
		infos, err := f.list(ctx, recipe.Path)
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			if name := info.Path.Base(); info.Mode.IsRegular() && !info.IsLink && fileName.MatchString(name) {
				all = append(all, File{Digest(recipe.Path.Base()), info.Path, info.Size, info.ModTime, strings.HasSuffix(name, draftSuffix)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b File) int { return b.Used.Compare(a.Used) })
	return all, nil
}

// list takes a folder that is not there for an empty one.
func (f Folder) list(ctx context.Context, dir fsys.Path) ([]fsys.Info, error) {
	infos, err := f.FS.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return infos, err
}

// Limits say what Prune keeps.
type Limits struct {
	UsedSince time.Time
	Bytes     int64
}

// Prune removes what was not used lately, and then the least recently used until the rest fits.
// It also removes abandoned drafts. A job that is running loses nothing but the chance to reuse or keep a map.
func (f Folder) Prune(ctx context.Context, limits Limits) (removed []File, _ error) {
	files, err := f.Files(ctx)
	if err != nil {
		return nil, err
	}
	var bytes int64
	for _, file := range files {
		abandoned := file.IsDraft && time.Since(file.Used) > abandonedAfter
		if !abandoned {
			bytes += file.Size
		}
		if abandoned || file.Used.Before(limits.UsedSince) || bytes > limits.Bytes || limits.Bytes == 0 {
			removed = append(removed, file)
		}
	}
	if err := fsys.NewOverlap().Each(len(removed), func(i int) error { return f.remove(ctx, removed[i].Path) }); err != nil {
		return nil, err
	}
	dirs := map[fsys.Path]bool{}
	for _, file := range removed {
		dirs[file.Path.Dir()] = true
	}
	for dir := range dirs {
		_ = f.FS.Remove(ctx, dir) // It goes only if it is empty.
	}
	return removed, nil
}
