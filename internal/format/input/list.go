package input

import (
	"context"
	"fmt"
	"os"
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
}

func list(ctx context.Context, fs fsys.FS, c Config) (files []fsys.Info, pipes []fsys.Path, err error) {
	l := lister{fs: fs, config: c}
	for _, pattern := range c.Paths {
		if err := l.addMatches(ctx, pattern); err != nil {
			return nil, nil, err
		}
	}
	return l.files, l.pipes, nil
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
	for _, entry := range entries {
		switch {
		case isHidden(entry.Path):
		case !entry.IsDir:
			l.addFile(entry)
		case l.config.Recursive:
			if err := l.addFolder(ctx, entry.Path); err != nil {
				return err
			}
		case !l.config.IgnoreSubdirs:
			return fmt.Errorf("not a file: %s (to read the folders inside an input folder, "+
				"set -D mapreduce.input.fileinputformat.input.dir.recursive=true)", entry.Path)
		}
	}
	return nil
}

func (l *lister) addFile(file fsys.Info) {
	if file.Mode.IsRegular() {
		l.files = append(l.files, file)
	} else {
		l.pipes = append(l.pipes, file.Path)
	}
}

func isHidden(p fsys.Path) bool {
	return strings.HasPrefix(p.Base(), "_") || strings.HasPrefix(p.Base(), ".")
}
