package mount

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/gostream/gostream/internal/fsys"
)

// Most operations on a path of a view (view.go) go to the link's target as they are. Those here also concern
// the view's own folders, or return paths, which must be the view's again.

// viewError says why a view refuses a path, and matches one of package fs's errors.
type viewError struct {
	path fsys.Path
	why  string
	kind error
}

func (e viewError) Error() string { return e.path.String() + ": " + e.why }
func (e viewError) Unwrap() error { return e.kind }

func outsideLinks(p fsys.Path) error {
	return viewError{p, "the path is below no mount point of the viewfs mount table", fs.ErrNotExist}
}

func readOnly(p fsys.Path) error {
	return viewError{p, "this is part of the viewfs mount table, which cannot be changed; name a path below a mount point", fs.ErrPermission}
}

// view returns a host's view, which it reads once.
func (t *Table) view(host string) (v *view, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if v = t.views[host]; v == nil {
		if v, err = t.readView(host); err == nil {
			t.views[host] = v
		}
	}
	return v, err
}

// find returns what p stands for. Outside a view that is p itself.
func (t *Table) find(p fsys.Path) (place, error) {
	if p.Scheme != fsys.SchemeView {
		return place{target: p}, nil
	}
	v, err := t.view(p.Host)
	if err != nil {
		return place{}, err
	}
	return v.find(p)
}

// follow returns the target of p, which must have one.
func (t *Table) follow(p fsys.Path) (fsys.Path, error) {
	at, err := t.find(p)
	switch {
	case err != nil || !at.target.IsZero():
		return at.target, err
	case at.inner:
		return p, readOnly(p)
	}
	return p, outsideLinks(p)
}

// Movable is Resolve for a path that is about to be removed or renamed. It refuses a view's inner folders and mount points.
func (t *Table) Movable(p fsys.Path) (fsys.Path, error) {
	if at, _ := t.find(p); at.fixed {
		return p, readOnly(p)
	}
	return t.follow(p)
}

// makeInnerParent gives the fallback the inner folder in which p is about to be made. With no fallback nothing can be made there.
func (t *Table) makeInnerParent(ctx context.Context, p fsys.Path) error {
	parent, _ := t.find(p.Dir())
	switch at, _ := t.find(p); {
	case !parent.inner || at.fixed:
		return nil
	case parent.target.IsZero():
		return readOnly(p.Dir())
	}
	return t.MkdirAll(ctx, parent.target)
}

func (t *Table) innerFolder(p fsys.Path) fsys.Info {
	return fsys.Info{Path: p, IsDir: true, Mode: fs.ModeDir | 0o555, Owner: t.User, Group: t.User, ModTime: t.made}
}

func (t *Table) statInView(ctx context.Context, p fsys.Path) (fsys.Info, error) {
	if at, _ := t.find(p); at.inner {
		return t.innerFolder(p), nil
	}
	target, err := t.follow(p)
	if err != nil {
		return fsys.Info{}, err
	}
	info, err := t.Stat(ctx, target)
	info.Path = p
	return info, err
}

// listInView gives an inner folder its mount points, and what the fallback has there under other names.
func (t *Table) listInView(ctx context.Context, dir fsys.Path) ([]fsys.Info, error) {
	at, err := t.find(dir)
	if err != nil {
		return nil, err
	}
	var entries []fsys.Info
	if !at.target.IsZero() {
		entries, err = t.List(ctx, at.target)
	} else if !at.inner {
		err = outsideLinks(dir)
	}
	if err != nil && !(at.inner && errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	byName := map[string]fsys.Info{}
	for _, entry := range entries {
		entry.Path = dir.Join(entry.Path.Base())
		byName[entry.Path.Base()] = entry
	}
	if at.inner {
		v, _ := t.view(dir.Host) // find has read it
		for _, name := range v.namesIn(dir) {
			// One target that is missing or down must not hide the others. Its error shows when it is used.
			if byName[name], err = t.statInView(ctx, dir.Join(name)); err != nil {
				byName[name] = t.innerFolder(dir.Join(name))
			}
		}
	}
	entries = entries[:0]
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, byName[name])
	}
	return entries, nil
}
