// Package dcache puts shipped files into the working folders of tasks, as Hadoop's distributed cache does.
//
// [Localize] copies files and folders and unpacks archives, once for a job on a machine. [Cache.Link]
// then makes them appear in each attempt's own folder, so no task can change an original.
// Every file is executable and read-only, whatever its mode was.
package dcache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// DefaultMaxUnpackedBytes is the limit of [Options.MaxUnpackedBytes] when that is zero.
const DefaultMaxUnpackedBytes = 32 << 30

// ErrTooLarge is matched by the error for archives that unpack to more than [Options.MaxUnpackedBytes].
var ErrTooLarge = errors.New("unpacks to more than the limit")

const (
	fileMode   = 0o500
	folderMode = 0o700
	maxDepth   = 100 // of a shipped folder, where links may form a circle
)

// An Entry is one thing to ship.
type Entry struct {
	// Source is a file or folder in the Store.
	Source string
	// Name is its path in a task's folder. If empty, it is the last element of Source.
	Name string
	// Archive asks for Source to be unpacked into a folder called Name. A file for which
	// [IsArchive] is false is copied as it is.
	//
	// With the Name ".", an archive is unpacked into the task's folder itself. Where it holds
	// a path that another entry has too, the earlier of the two entries counts.
	Archive bool
}

func (e Entry) name() string {
	return path.Clean(cmp.Or(e.Name, path.Base(e.Source)))
}

// fillsFolder reports whether the entry is unpacked into the task's folder itself.
func (e Entry) fillsFolder() bool { return e.name() == "." && e.Archive && IsArchive(e.Source) }

// Options adjust [Localize].
type Options struct {
	// Store holds the sources. If nil, they are paths of local files.
	Store Store
	// MaxUnpackedBytes limits what all the archives together may unpack to.
	MaxUnpackedBytes int64
}

// A Cache is a folder of localized entries. Several goroutines may use it.
type Cache struct {
	dir   string
	names []string
	// merged says that an archive has been unpacked into dir itself, so that only dir knows all names.
	merged bool
}

// Check reports an entry whose name leads outside a task's folder, and two entries that claim one place.
func Check(entries []Entry) error {
	sources := make(map[string]string, len(entries))
	for _, e := range entries {
		name := e.name()
		if e.fillsFolder() {
			continue
		}
		if name == "." || !filepath.IsLocal(name) {
			return fmt.Errorf("cannot ship %s as %q: the name must lie inside the task's folder", e.Source, name)
		}
		if other, taken := sources[name]; taken {
			return fmt.Errorf("%s and %s would both be shipped as %q: give one another name with #name", other, e.Source, name)
		}
		sources[name] = e.Source
	}
	for _, e := range entries {
		for parent := path.Dir(e.name()); parent != "."; parent = path.Dir(parent) {
			if other, taken := sources[parent]; taken {
				return fmt.Errorf("cannot ship %s as %q: %s is shipped as %q", e.Source, e.name(), other, parent)
			}
		}
	}
	return nil
}

// Localize fetches the entries into dir, which it creates if need be. The caller removes dir when
// the Cache is no longer needed, and after an error.
//
// An archive is refused if it holds more than a million entries, or a path or link that leads outside
// its folder. The exception is a link to a program, such as a Python environment has to its interpreter.
func Localize(ctx context.Context, dir string, entries []Entry, o Options) (*Cache, error) {
	cache, err := Open(dir, entries)
	if err != nil {
		return nil, err
	}
	f := fetcher{store: o.Store, limit: cmp.Or(o.MaxUnpackedBytes, DefaultMaxUnpackedBytes)}
	if f.store == nil {
		f.store = localStore{}
	}
	// The entries lie side by side, so that a script which follows its own link still finds its neighbours.
	for _, e := range entries {
		if cache.merged {
			err = f.fetchAndMerge(ctx, e, cache.dir)
		} else {
			err = f.fetch(ctx, e, filepath.Join(cache.dir, e.name()))
		}
		if err != nil {
			return nil, fmt.Errorf("shipping %s: %w", e.Source, err)
		}
	}
	return cache, nil
}

// Open returns the Cache that an earlier [Localize] of the same entries has made in dir, perhaps in
// another process. It does not look at the files.
func Open(dir string, entries []Entry) (*Cache, error) {
	if err := Check(entries); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	cache := &Cache{dir: dir}
	for _, e := range entries {
		cache.names, cache.merged = append(cache.names, e.name()), cache.merged || e.fillsFolder()
	}
	return cache, nil
}

// Link puts an absolute symbolic link to each entry into workDir, which it creates if need be.
func (c *Cache) Link(workDir string) error {
	if err := os.MkdirAll(workDir, folderMode); err != nil {
		return err
	}
	names := c.names
	if c.merged {
		var err error
		if names, _, err = (localStore{}).List(context.Background(), c.dir); err != nil {
			return err
		}
	}
	for _, name := range names {
		link := filepath.Join(workDir, name)
		if err := os.MkdirAll(filepath.Dir(link), folderMode); err != nil {
			return err
		}
		if err := os.Symlink(filepath.Join(c.dir, name), link); err != nil {
			return err
		}
	}
	return nil
}

type fetcher struct {
	store           Store
	limit, unpacked int64
}

func (f *fetcher) fetch(ctx context.Context, e Entry, target string) error {
	// All is listed before anything is written, as the target may lie inside a shipped folder.
	files, folders, err := f.walk(ctx, e.Source, "", 0)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), folderMode); err != nil {
		return err
	}
	if e.Archive && IsArchive(e.Source) && len(folders) == 0 {
		return f.unpack(ctx, e.Source, target)
	}
	for _, folder := range folders {
		if err := os.Mkdir(target+folder, folderMode); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := f.copy(ctx, e.Source+file, target+file); err != nil {
			return err
		}
	}
	return nil
}

// fetchAndMerge fetches an entry into a folder of its own, and moves to dir what that does not have yet.
func (f *fetcher) fetchAndMerge(ctx context.Context, e Entry, dir string) error {
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return err
	}
	apart, err := os.MkdirTemp(dir, ".fetching")
	if err != nil {
		return err
	}
	fetched := filepath.Join(apart, "entry")
	if err := f.fetch(ctx, e, filepath.Join(fetched, e.name())); err != nil {
		return err
	}
	return cmp.Or(merge(fetched, dir), os.RemoveAll(apart))
}

// merge moves what is in one folder to another, except where that has the name already. It follows no link.
func merge(from, to string) error {
	children, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, child := range children {
		source, target := filepath.Join(from, child.Name()), filepath.Join(to, child.Name())
		present, err := os.Lstat(target)
		if errors.Is(err, fs.ErrNotExist) {
			err = os.Rename(source, target)
		} else if err == nil && present.IsDir() && child.IsDir() {
			err = merge(source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// walk lists what lies at and below source+below, parents first, as suffixes of source.
func (f *fetcher) walk(ctx context.Context, source, below string, depth int) (files, folders []string, err error) {
	if depth > maxDepth {
		return nil, nil, fmt.Errorf("folders nest more than %d deep", maxDepth)
	}
	names, isFolder, err := f.store.List(ctx, source+below)
	if err != nil || !isFolder {
		return []string{below}, nil, cmp.Or(err, ctx.Err())
	}
	folders = []string{below}
	for _, name := range names {
		if name != path.Base(name) || name == "." || name == ".." {
			return nil, nil, fmt.Errorf("%s holds the name %q: %w", source+below, name, fs.ErrInvalid)
		}
		moreFiles, moreFolders, err := f.walk(ctx, source, below+"/"+name, depth+1)
		if err != nil {
			return nil, nil, err
		}
		files, folders = append(files, moreFiles...), append(folders, moreFolders...)
	}
	return files, folders, nil
}

func (f *fetcher) copy(ctx context.Context, source, target string) error {
	in, err := f.store.Open(ctx, source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	return fill(ctx, out, in)
}

// fill copies in to out and closes out. It works in steps so that it can be stopped.
func fill(ctx context.Context, out *os.File, in io.Reader) error {
	const step = 16 << 20
	for {
		n, err := io.Copy(out, io.LimitReader(in, step))
		if err = cmp.Or(err, ctx.Err()); err != nil || n < step {
			return cmp.Or(err, out.Close())
		}
	}
}
