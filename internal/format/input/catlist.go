package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
)

// list returns the files and pipes of all inputs, in the order of reading.
func (p *catPlanner) list(ctx context.Context) ([]*catFile, error) {
	ctx = fsys.WithBrokenLinks(ctx)
	found := make([][]*catFile, len(p.Inputs))
	err := p.overlap.Each(len(p.Inputs), func(i int) (err error) {
		found[i], err = p.listInput(ctx, &p.Inputs[i])
		return err
	})
	return slices.Concat(found...), err
}

func (p *catPlanner) listInput(ctx context.Context, in *CatInput) ([]*catFile, error) {
	if in.Stdin {
		return p.listStdin(in), nil
	}
	info, err := p.fs.Stat(ctx, in.Path)
	var files []*catFile
	switch {
	case err == nil:
		files, err = p.listBelow(ctx, in, in.Typed, info)
	case errors.Is(err, fs.ErrNotExist) && glob.HasWildcard(in.Typed):
		files, err = p.listMatches(ctx, in)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("the input %s: %w", in.Path, fs.ErrNotExist)
	}
	if err == nil && len(files) == 0 {
		p.warn("%s holds no file to read; names that start with . or _ are left out of a folder", in.Typed)
	}
	return files, err
}

func (p *catPlanner) listStdin(in *CatInput) []*catFile {
	if p.source == nil { // a cluster's dry run
		return nil
	}
	f, isFile := inPlace(p.source.streams.Stdin, stdinPath(), 0)
	if !isFile {
		f = file{Info: fsys.Info{Path: stdinPath(), Mode: fs.ModeNamedPipe}}
	}
	return []*catFile{{file: f, input: in, name: in.Typed}}
}

// listMatches expands a glob. As in a shell, a wildcard does not match a leading dot.
func (p *catPlanner) listMatches(ctx context.Context, in *CatInput) ([]*catFile, error) {
	matches, err := glob.Expand(ctx, p.fs, in.Pattern)
	if err != nil {
		return nil, err
	}
	plain := plainFolders(in.Typed) // These keep their spelling in the names of the matches.
	wild, root := strings.Trim(in.Typed[len(plain):], "/"), in.Path
	for range strings.SplitSeq(wild, "/") {
		root = root.Dir()
	}
	hasDotName := func(names string) bool { return strings.Contains("/"+names, "/.") }
	matches = slices.DeleteFunc(matches, func(match fsys.Info) bool {
		name, _ := root.Rel(match.Path)
		return hasDotName(name) && !hasDotName(wild)
	})
	if len(matches) == 0 {
		return nil, fmt.Errorf("the input %s: %w, and as a pattern it matches nothing", in.Path, fs.ErrNotExist)
	}
	return p.listEach(ctx, in, matches, func(match fsys.Path) string {
		name, _ := root.Rel(match)
		return plain + name
	})
}

// plainFolders returns the folders before a pattern's first wildcard.
func plainFolders(pattern string) string {
	return pattern[:strings.LastIndexByte(pattern[:max(strings.IndexAny(pattern, `*?[{\`), 0)], '/')+1]
}

// listBelow returns a file itself, or the files of a folder and of all folders in it.
func (p *catPlanner) listBelow(ctx context.Context, in *CatInput, name string, info fsys.Info) ([]*catFile, error) {
	if info.IsBrokenLink() {
		return nil, fmt.Errorf("the input %s is a link whose target is gone: %w", name, fs.ErrNotExist)
	}
	if !info.IsDir {
		return []*catFile{{file: file{Info: info}, input: in, name: name}}, nil
	}
	entries, err := p.fs.List(ctx, info.Path)
	if err != nil {
		return nil, err
	}
	return p.listEach(ctx, in, withoutHidden(entries), func(entry fsys.Path) string { return strings.TrimSuffix(name, "/") + "/" + entry.Base() })
}

func (p *catPlanner) listEach(ctx context.Context, in *CatInput, entries []fsys.Info, nameOf func(fsys.Path) string) ([]*catFile, error) {
	found := make([][]*catFile, len(entries))
	err := p.overlap.Each(len(entries), func(i int) (err error) {
		if err = context.Cause(ctx); err == nil {
			found[i], err = p.listBelow(ctx, in, nameOf(entries[i].Path), entries[i])
		}
		return err
	})
	return slices.Concat(found...), err
}
