package commit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
)

// folder is the folder that a job writes, and the means to reach it.
type folder struct {
	Config
	files   fsys.FS
	storage storage
	final   fsys.Path // where the finished output will be
	dir     fsys.Path // where the job writes: final, or with Overwrite the draft
}

func newFolder(files fsys.FS, c Config) folder {
	f := folder{Config: c, files: files, storage: storageOf(files, c.Output), final: c.Output, dir: c.Output}
	if c.Overwrite {
		f.final = followLinks(c.Output) // a link stays, and what it leads to is replaced
		f.dir = beside(f.final, draftSuffix)
	}
	return f
}

// beside returns a hidden name next to p, which depends only on p's name and on suffix.
func beside(p fsys.Path, suffix string) fsys.Path {
	sum := sha256.Sum256([]byte(p.Base()))
	return p.Dir().Join(fmt.Sprintf(".gostream-%x%s", sum[:8], suffix))
}

// followLinks returns the real name of a local path that exists, and any other path as it is.
func followLinks(p fsys.Path) fsys.Path {
	if p.IsLocal() {
		if name, err := filepath.EvalSymlinks(p.Path); err == nil {
			return fsys.Local(name)
		}
	}
	return p
}

// realPath returns one name for the ways to reach p, by which an input is compared with the output.
func (f folder) realPath(p fsys.Path) fsys.Path {
	if views, ok := f.files.(fsys.Resolver); ok {
		if behind, err := views.Resolve(p); err == nil {
			p = behind
		}
	}
	return followLinks(p).Canonical()
}

// taken returns the error for an output that this job may not have.
func (f folder) taken(detail string) error { return outputError(f.Output, ErrExists, detail) }

const byRunningJob = ": another job is writing it"

// list returns nothing for a folder that is missing.
func (f folder) list(ctx context.Context, dir fsys.Path) ([]fsys.Info, error) {
	entries, err := f.files.List(ctx, dir)
	return entries, ignore(err, fs.ErrNotExist)
}

// drop removes the job's folder and all in it.
func (f folder) drop(ctx context.Context, held claim) error {
	if err := f.clear(ctx); err != nil {
		return err
	}
	return held.removeFolder(ctx)
}

// clear removes all but the claim's markers, and _SUCCESS before the data that it vouches for.
func (f folder) clear(ctx context.Context) error {
	if f.Overwrite {
		if err := f.restoreOld(ctx); err != nil {
			return err
		}
	}
	if err := f.files.RemoveAll(ctx, f.dir.Join(successName)); err != nil {
		return err
	}
	if err := f.storage.abortUploads(ctx, f.dir); err != nil {
		return err
	}
	entries, err := f.list(ctx, f.dir)
	if err != nil {
		return err
	}
	err = inParallel(ctx, entries, func(ctx context.Context, entry fsys.Info) error {
		if isMarker(entry.Path.Base()) {
			return nil
		}
		return f.files.RemoveAll(ctx, entry.Path)
	})
	if err != nil || !holds(entries, movingName) {
		return err
	}
	return f.files.RemoveAll(ctx, f.dir.Join(movingName))
}

func (f folder) sync(ctx context.Context, paths ...fsys.Path) error {
	if !f.Sync {
		return nil
	}
	return inParallel(ctx, paths, f.files.Sync)
}

// partName matches the parts of gostream and Hadoop (part-00000, part-r-00000.avro, part-m-00000.snappy.parquet),
// and those of Spark, which have a UUID (part-00000-UUID-c000.csv). A user's part-00000.bak is not one.
var partName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^part-([mr]-)?\d{5,}(\.avro|(\.\w+)?\.parquet|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}[^/]*)?$`)
})

// isPart allows for a codec's suffix.
func isPart(name string) bool {
	return partName().MatchString(name[:len(name)-len(codec.ForName(name).Suffix())])
}

func isPlainFile(entry fsys.Info) bool {
	return entry.Mode.IsRegular() && !entry.IsDir && !entry.IsLink
}

func find(entries []fsys.Info, name string) (fsys.Info, bool) {
	i := slices.IndexFunc(entries, func(entry fsys.Info) bool { return entry.Path.Base() == name })
	if i < 0 {
		return fsys.Info{}, false
	}
	return entries[i], true
}

func holds(entries []fsys.Info, name string) bool {
	_, found := find(entries, name)
	return found
}

// ignore returns err unless it is one of the harmless kinds.
func ignore(err error, harmless ...error) error {
	if slices.ContainsFunc(harmless, func(kind error) bool { return errors.Is(err, kind) }) {
		return nil
	}
	return err
}
