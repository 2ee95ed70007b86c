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
	fs     fsys.FS
	config Config
	files  []fsys.Info
	pipes  []fsys.Path // devices too: whatever can be read only once, and has no size

	// What warnings tells of.
	otherSuffix, mapFileIndexes fileCount
}

func list(ctx context.Context, fs fsys.FS, c Config) (*lister, error) {
	l := &lister{fs: fs, config: c}
	for _, pattern := range c.Paths {
		if err := l.addMatches(ctx, pattern); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *lister) addMatches(ctx context.Context, pattern fsys.Path) error {
	matches, err := glob.Expand(ctx, l.fs, pattern)
	if err != nil {
		return err
	}
	visible := 0
	for _, match := range matches {
		if isHidden(match.Path) {
			continue
		}
		visible++
		if !match.IsDir {
			l.addFile(match)
		} else if err := l.addFolder(ctx, match.Path); err != nil {
			return err
		}
	}
	switch {
	case visible > 0:
		return nil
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

func (l *lister) addFolder(ctx context.Context, dir fsys.Path) error {
	entries, err := l.fs.List(ctx, dir)
	if err != nil {
		return err
	}
	traits := l.config.format().traits()
	if traits.readsMapFiles && isMapFile(entries) {
		l.mapFileIndexes.add(dir.Join(mapFileIndex))
	}
	for _, entry := range entries {
		switch {
		case isHidden(entry.Path):
		case !entry.IsDir:
			l.addFile(entry)
		case l.config.Recursive || traits.alwaysRecursive:
			if err := l.addFolder(ctx, entry.Path); err != nil {
				return err
			}
		default:
			if err := l.addInnerFolder(ctx, entry); err != nil {
				return err
			}
		}
	}
	return nil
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
	case !file.Mode.IsRegular():
		l.pipes = append(l.pipes, file.Path)
	case side != "" && strings.HasSuffix(file.Path.Base(), side):
	case !l.hasWantedSuffix(file.Path):
		l.otherSuffix.add(file.Path)
	default:
		l.files = append(l.files, file)
	}
}

func isHidden(p fsys.Path) bool {
	return strings.HasPrefix(p.Base(), "_") || strings.HasPrefix(p.Base(), ".")
}
