package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
)

// lister gathers the files that the input paths reach, once for each path that reaches them.
type lister struct {
	fs      fsys.FS
	config  *Config
	overlap fsys.Overlap
	files   []fsys.Info
	pipes   []fsys.Path // devices too: whatever can be read only once, and has no size

	// What warnings tells of.
	otherSuffix, mapFileIndexes, brokenLinks fileCount
}

func list(ctx context.Context, fs fsys.FS, c Config) (*lister, error) {
	ctx = fsys.WithBrokenLinks(ctx)
	l := &lister{fs: fs, config: &c, overlap: fsys.NewOverlap()}
	return l, l.addSideBySide(len(c.Paths), func(own *lister, i int) error { return own.addMatches(ctx, c.Paths[i]) })
}

// addSideBySide calls add for every i below n, several at once and each with a lister of its own.
// What they find is added to l in the order of i.
func (l *lister) addSideBySide(n int, add func(own *lister, i int) error) error {
	found := make([]*lister, n)
	err := l.overlap.Each(n, func(i int) error {
		found[i] = &lister{fs: l.fs, config: l.config, overlap: l.overlap}
		return add(found[i], i)
	})
	if err != nil {
		return err
	}
	for _, own := range found {
		l.files, l.pipes = append(l.files, own.files...), append(l.pipes, own.pipes...)
		l.otherSuffix.addAll(own.otherSuffix)
		l.mapFileIndexes.addAll(own.mapFileIndexes)
		l.brokenLinks.addAll(own.brokenLinks)
	}
	return nil
}

// addEntries adds files and folders in the order given. Each folder, with the files up to the next, is one step
// of addSideBySide, so that folders are listed at once and a file costs no lister.
func (l *lister) addEntries(ctx context.Context, entries []fsys.Info, addFolder func(*lister, context.Context, fsys.Info) error) error {
	var steps [][]fsys.Info
	for start, i := 0, 1; i <= len(entries); i++ {
		if i == len(entries) || entries[i].IsDir {
			steps, start = append(steps, entries[start:i]), i
		}
	}
	return l.addSideBySide(len(steps), func(own *lister, i int) error {
		for _, entry := range steps[i] {
			if !entry.IsDir {
				own.addFile(entry)
			} else if err := addFolder(own, ctx, entry); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

func withoutHidden(entries []fsys.Info) []fsys.Info {
	return slices.DeleteFunc(entries, func(entry fsys.Info) bool { return fsys.IsHidden(entry.Path.Base()) })
}

func (l *lister) addMatches(ctx context.Context, pattern fsys.Path) error {
	matches, err := glob.Expand(ctx, l.fs, pattern)
	if err != nil {
		return err
	}
	switch visible := withoutHidden(matches); {
	case len(visible) > 0 && !slices.ContainsFunc(visible, func(match fsys.Info) bool { return !match.IsBrokenLink() }):
		return missingError(fmt.Sprintf("input pattern %s matches only links whose targets are gone, such as %s", pattern, visible[0].Path))
	case len(visible) > 0:
		return l.addEntries(ctx, visible, (*lister).addFolder)
	case len(matches) > 0:
		return missingError(fmt.Sprintf("input path does not exist: %s (a name that starts with _ or . is hidden from jobs)", pattern))
	case glob.HasWildcard(pattern.Path):
		return missingError(fmt.Sprintf("input pattern %s matches 0 files%s", pattern, l.spellingAdvice(ctx, pattern)))
	default:
		return missingError(fmt.Sprintf("input path does not exist: %s%s", pattern, l.spellingAdvice(ctx, pattern)))
	}
}

// missingError is about an input path that reaches nothing. It matches fs.ErrNotExist.
type missingError string

func (e missingError) Error() string      { return string(e) }
func (missingError) Is(target error) bool { return target == os.ErrNotExist }

// spellingAdvice adds to the message about a pattern with no match, if a file's own name was read as a pattern or a list.
func (l *lister) spellingAdvice(ctx context.Context, pattern fsys.Path) string {
	if _, err := l.fs.Stat(ctx, pattern); err == nil {
		return fmt.Sprintf(" (for the file of that very name, write %s)", glob.Escape(pattern.Path))
	}
	pattern.Path += ",*"
	if longer, _ := glob.Expand(ctx, l.fs, pattern); len(longer) > 0 {
		return fmt.Sprintf(" (a comma separates paths, so write ? for the one in %s)", longer[0].Path.Base())
	}
	return ""
}

func (l *lister) addFolder(ctx context.Context, folder fsys.Info) error {
	entries, err := l.fs.List(ctx, folder.Path)
	if err != nil {
		return err
	}
	traits := l.config.format().traits()
	if traits.readsMapFiles && isMapFile(entries) {
		l.mapFileIndexes.add(folder.Path.Join(mapFileIndex))
	}
	if l.config.Recursive || traits.alwaysRecursive {
		return l.addEntries(ctx, withoutHidden(entries), (*lister).addFolder)
	}
	return l.addEntries(ctx, withoutHidden(entries), (*lister).addInnerFolder)
}

// A MapFile is a folder of two SequenceFiles: the records, and every 128th key with its offset.
const mapFileData, mapFileIndex = "data", "index"

func isMapFile(entries []fsys.Info) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fsys.Info) bool { return entry.Path.Base() == name })
	}
	return has(mapFileData) && has(mapFileIndex)
}

// addInnerFolder takes a folder inside an input folder, where those are not walked.
func (l *lister) addInnerFolder(ctx context.Context, folder fsys.Info) error {
	if l.config.format().traits().readsMapFiles {
		data, err := l.fs.Stat(ctx, folder.Path.Join(mapFileData))
		if err == nil && !data.IsDir {
			l.addFile(data)
			return nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if !l.config.IgnoreSubdirs && l.hasWantedSuffix(folder.Path) {
		return fmt.Errorf("not a file: %s (to read the folders inside an input folder, "+
			"set -D mapreduce.input.fileinputformat.input.dir.recursive=true)", folder.Path)
	}
	return nil
}

func (l *lister) hasWantedSuffix(p fsys.Path) bool {
	return l.config.AnySuffix || strings.HasSuffix(p.Base(), l.config.format().traits().onlySuffix)
}

func (l *lister) addFile(file fsys.Info) {
	switch side := l.config.format().traits().sideSuffix; {
	case file.IsBrokenLink():
		l.brokenLinks.add(file.Path)
	case !file.Mode.IsRegular():
		l.pipes = append(l.pipes, file.Path)
	case side != "" && strings.HasSuffix(file.Path.Base(), side):
	case !l.hasWantedSuffix(file.Path):
		l.otherSuffix.add(file.Path)
	default:
		l.files = append(l.files, file)
	}
}
