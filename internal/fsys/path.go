package fsys

import (
	"path"
	"strings"
)

// The schemes that name a file system.
const (
	SchemeLocal = "file"
	SchemeHDFS  = "hdfs"
	SchemeView  = "viewfs"
	SchemeS3A   = "s3a"
	SchemeS3    = "s3"
)

// Path is a qualified name of a file or folder.
type Path struct {
	Scheme string
	Host   string // a NameNode, name service or bucket; empty for local files
	Path   string // absolute, clean and never %-escaped
}

// Local returns the Path of an absolute local file name.
func Local(name string) Path {
	return Path{Scheme: SchemeLocal, Path: path.Clean(name)}
}

// Split cuts text into its scheme, host and path, and changes none of them but the scheme's case.
// A colon starts a scheme only before a slash, so "12:30.log" is a file name.
func Split(text string) (scheme, host, name string) {
	scheme, rest, found := strings.Cut(text, ":")
	if !found || !isScheme(scheme) || !strings.HasPrefix(rest, "/") {
		return "", "", text
	}
	scheme = strings.ToLower(scheme)
	rest, hasHost := strings.CutPrefix(rest, "//")
	if !hasHost {
		return scheme, "", rest
	}
	host, name, _ = strings.Cut(rest, "/")
	return scheme, host, "/" + name
}

func isScheme(s string) bool {
	for i, c := range []byte(s) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || strings.IndexByte("0123456789+-.", c) < 0) {
			return false
		}
	}
	return s != ""
}

// String spells p as Hadoop does: file:/a/b, hdfs://host:8020/a.
func (p Path) String() string {
	if p.Host == "" {
		return p.Scheme + ":" + p.Path
	}
	return p.Scheme + "://" + p.Host + p.Path
}

// IsZero reports whether p names nothing.
func (p Path) IsZero() bool { return p == Path{} }

// IsLocal reports whether p.Path is a name that package os understands.
func (p Path) IsLocal() bool { return p.Scheme == SchemeLocal }

// IsObjectStore reports whether p is in a bucket, where a rename is a copy and folders are only implied.
func (p Path) IsObjectStore() bool { return p.Scheme == SchemeS3A || p.Scheme == SchemeS3 }

// IsRoot reports whether p has no parent.
func (p Path) IsRoot() bool { return p.Path == "/" }

// Join returns the path of names below p.
func (p Path) Join(names ...string) Path {
	p.Path = path.Join(p.Path, path.Join(names...))
	return p
}

// Base returns the last element of p.
func (p Path) Base() string { return path.Base(p.Path) }

// Dir returns the folder that holds p.
func (p Path) Dir() Path {
	p.Path = path.Dir(p.Path)
	return p
}

// SameFileSystem reports whether a file can be renamed from p to q.
func (p Path) SameFileSystem(q Path) bool { return p.Scheme == q.Scheme && p.Host == q.Host }

// Canonical returns the same for paths that differ only in spelling: s3 for s3a, or a NameNode's default port.
// It serves to compare paths, and not to reach them.
func (p Path) Canonical() Path {
	switch p.Scheme {
	case SchemeS3:
		p.Scheme = SchemeS3A
	case SchemeHDFS:
		p.Host = strings.TrimSuffix(p.Host, ":8020")
	}
	return p
}

// Rel returns the name of q relative to p, and whether q lies below p.
func (p Path) Rel(q Path) (name string, below bool) {
	name, below = strings.CutPrefix(q.Path, strings.TrimSuffix(p.Path, "/")+"/")
	return name, below && name != "" && p.SameFileSystem(q)
}

// IsHidden reports whether a job passes over this name in its input.
func IsHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }
