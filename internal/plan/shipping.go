package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gostream/gostream/dcache"
	"github.com/gostream/gostream/internal/conf/props"
	"github.com/gostream/gostream/internal/fsys"
)

// shipping lists the files that the user asks to have copied to the tasks, and decides whether attempts get private folders.
func (b *builder) shipping(ctx context.Context) {
	b.shipped, b.job.ShippedVersions = map[dcache.Entry]bool{}, map[string]string{}
	for _, list := range []struct {
		property       string
		archive, local bool // local: a path with no scheme is a local file, whatever fs.defaultFS is
		missingStatus  int
	}{
		{"tmpfiles", false, true, statusFailed},
		{"tmparchives", true, true, statusFailed},
		{"mapreduce.job.cache.files", false, false, statusFileNotFound},
		{"mapreduce.job.cache.archives", true, false, statusFileNotFound},
	} {
		for _, item := range b.list(list.property) {
			location, name := props.SplitCacheURI(item)
			paths := b.job.Files
			if list.local && !props.HasScheme(location) {
				paths = paths.OnLocalDisk()
			}
			source, err := paths.Qualify(location)
			if err == nil {
				err = b.ship(ctx, source, name, list.archive)
			}
			if errors.Is(err, fs.ErrNotExist) {
				b.check(statusError{fmt.Errorf("%s: %s: %w", b.label(list.property), source, fs.ErrNotExist), list.missingStatus})
			} else if err != nil {
				b.fail("%s: %w", b.label(list.property), err)
			}
		}
	}
	b.check(dcache.Check(b.job.Shipped))
	b.job.PrivateTemp = b.asOnCluster()
	b.job.Isolate = b.asOnCluster() || len(b.job.Shipped) > 0
	b.job.MaxUnpackedBytes = int64(b.number("gostream.archive.max.mb", dcache.DefaultMaxUnpackedBytes>>20, 1)) << 20
}

// asOnCluster reports whether the commands must do without this machine's files, in earnest or for a rehearsal.
func (b *builder) asOnCluster() bool {
	return b.flag("gostream.local.isolate", false) || b.job.Engine != Local
}

// ship adds a file, folder or archive to what the job ships.
func (b *builder) ship(ctx context.Context, source fsys.Path, name string, archive bool) error {
	if b.err != nil { // Do not wait for a file system on behalf of a job that cannot run.
		return nil
	}
	info, err := b.files.Stat(ctx, source)
	if err != nil {
		return err
	}
	if archive && (info.IsDir || !dcache.IsArchive(source.Path)) {
		if archive = false; !info.IsDir {
			b.warn("%s is shipped as it is: only names that end in .zip, .jar, .tar, .tgz or .tar.gz are unpacked", source)
		}
	}
	entry := dcache.Entry{Source: source.String(), Name: path.Clean(cmp.Or(name, source.Base())), Archive: archive}
	if b.shipped[entry] {
		return nil
	}
	b.shipped[entry], b.job.Shipped = true, append(b.job.Shipped, entry)
	// A local job fetches its files once, and the submitter copies local files to a cluster's staging folder.
	if b.job.Engine != Local && !source.IsLocal() {
		b.job.ShippedVersions[entry.Source], err = versionOf(ctx, b.files, source)
	}
	return err
}

// shipNamedFiles ships each file below the launch folder that is a word of a command, under that same path.
// In a local job, it replaces the word for an installed program by its full name instead.
func (b *builder) shipNamedFiles(argv []string) {
	if !b.job.Isolate {
		return
	}
	for i, word := range argv {
		if !filepath.IsLocal(word) || i == 0 && !strings.Contains(word, "/") {
			continue
		}
		source := fsys.Local(b.job.LaunchDir).Join(word)
		info, isFile := plainFile(source.Path)
		if !isFile {
			continue
		}
		if _, _, shipped := b.job.shippedAt(word); !shipped && isInstalled(word, info) {
			if !b.asOnCluster() {
				argv[i] = source.Path
				continue
			}
			if root := path.Dir(path.Dir(word)); isVirtualenv(b.inLaunchDir(root).Path) {
				b.warn("%s is shipped without the rest of its virtualenv: ship all of it, with -files %s or as an archive", word, root)
			}
		}
		shipped := append(slices.Clip(b.job.Shipped), dcache.Entry{Source: source.String(), Name: path.Clean(word)})
		if dcache.Check(shipped) == nil { // What the user shipped under that name stays.
			b.job.Shipped = shipped
		}
	}
}

// isInstalled reports whether a file is a program in a folder of programs, such as venv/bin/python or
// node_modules/.bin/tsx. Those find their libraries from where they lie, so a copy would not work.
func isInstalled(name string, info fs.FileInfo) bool {
	return info.Mode()&0o111 != 0 && slices.Contains([]string{"bin", ".bin", "sbin", "libexec"}, path.Base(path.Dir(name)))
}

func isVirtualenv(dir string) bool {
	_, found := plainFile(dir + "/pyvenv.cfg")
	return found
}

func plainFile(name string) (fs.FileInfo, bool) {
	info, err := os.Stat(name)
	return info, err == nil && info.Mode().IsRegular()
}

// shippedAt finds the entry that provides a path in a task's folder. below is the rest of the path, inside the entry.
func (j *Job) shippedAt(name string) (entry dcache.Entry, below string, ok bool) {
	for _, entry := range j.Shipped {
		if below, ok := strings.CutPrefix(path.Clean(name)+"/", entry.Name+"/"); ok {
			return entry, strings.TrimSuffix(below, "/"), true
		}
	}
	return dcache.Entry{}, "", false
}

// mayBeUnpacked reports whether a path in a task's folder could come from an archive that is shipped as "#.".
func (j *Job) mayBeUnpacked(name string) bool {
	return filepath.IsLocal(name) && slices.ContainsFunc(j.Shipped, func(e dcache.Entry) bool { return e.Name == "." })
}

// shippedAs finds the entry whose source is a given local file.
func (j *Job) shippedAs(file fs.FileInfo) (dcache.Entry, bool) {
	for _, entry := range j.Shipped {
		if source := pathOf(entry.Source); source.IsLocal() && !entry.Archive {
			if info, ok := plainFile(source.Path); ok && os.SameFile(info, file) {
				return entry, true
			}
		}
	}
	return dcache.Entry{}, false
}
