package mount

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
)

const mountTablePrefix = "fs.viewfs.mounttable."

// A view is the name space viewfs://NAME. It holds no files: its mount table, a set of properties that start with
// fs.viewfs.mounttable.NAME, links folders of other file systems into one tree.
//
//	link./data/logs = hdfs://ns1/logs   viewfs://NAME/data/logs/a is hdfs://ns1/logs/a
//	linkFallback    = hdfs://ns2/       viewfs://NAME/tmp, which is below no link, is hdfs://ns2/tmp
//
// A link's own name, such as /data/logs, is a mount point. The folders above one, / and /data, are inner folders:
// they exist because the table says so. Neither kind can be removed or renamed.
type view struct {
	root     fsys.Path
	links    map[string]fsys.Path // by mount point; linkMergeSlash is the one at /
	fallback fsys.Path            // zero if there is none
	home     string               // the folder of the users' homes
	refused  []refusedLink
}

// A refusedLink is of a kind that gostream does not have. The paths that it covers must not go to the fallback instead.
type refusedLink struct {
	property string
	covers   *regexp.Regexp
}

// tableOf returns the start of the names in a host's mount table, or "" if it has none.
func (c Config) tableOf(host string) string {
	name := cmp.Or(host, strings.TrimSpace(c.Properties[mountTablePrefix+"default.name.key"]), "default")
	withoutPort, _, _ := strings.Cut(name, ":")
	for _, name := range []string{name, withoutPort} {
		for property := range c.Properties {
			if strings.HasPrefix(property, mountTablePrefix+name+".link") {
				return mountTablePrefix + name + "."
			}
		}
	}
	return ""
}

// isViewInDisguise reports whether the site has hdfs://host go through a mount table, so that its users need not change their paths.
func (c Config) isViewInDisguise(host string) bool {
	class := strings.TrimSpace(c.Properties["fs.hdfs.impl"])
	overloaded := strings.HasSuffix(class, ".ViewFileSystemOverloadScheme") || strings.HasSuffix(class, ".ViewDistributedFileSystem")
	return overloaded && (c.tableOf(host) != "" || c.Properties[mountTablePrefix+"path"] != "")
}

// readView reads a host's mount table.
func (c Config) readView(host string) (*view, error) {
	v := &view{root: fsys.Path{Scheme: fsys.SchemeView, Host: host, Path: "/"}, links: map[string]fsys.Path{}, home: "/user"}
	prefix := c.tableOf(host)
	if prefix == "" {
		return nil, fmt.Errorf("%s has no mount table: no property starts with %s%s.link; set HADOOP_CONF_DIR, or name the table's file with -conf",
			v.root, mountTablePrefix, cmp.Or(host, "default"))
	}
	for property, value := range c.Properties {
		if entry, ok := strings.CutPrefix(property, prefix); ok {
			if err := v.add(property, entry, strings.TrimSpace(value)); err != nil {
				return nil, fmt.Errorf("%s: %w", property, err)
			}
		}
	}
	return v, nil
}

// add takes in one entry of the table, which is the end of a property's name.
func (v *view) add(property, entry, value string) (err error) {
	switch kind, name, _ := strings.Cut(entry, "."); kind {
	case "homedir":
		v.home = path.Join("/", value)
	case "linkFallback":
		v.fallback, err = linkTarget(value)
	case "link", "linkMergeSlash":
		if kind == "link" && !path.IsAbs(name) {
			return fmt.Errorf("the mount point %q must start with a slash", name)
		}
		v.links[path.Join("/", name)], err = linkTarget(value)
	case "linkMerge", "linkNfly":
		_, name, _ = strings.Cut(name, "/") // Settings may come first.
		covers, err := regexp.Compile("^" + regexp.QuoteMeta(path.Join("/", name)) + "(/|$)")
		v.refused = append(v.refused, refusedLink{property, covers})
		return err
	case "linkRegex":
		if _, pattern, hasSettings := strings.Cut(name, "#."); hasSettings {
			name = pattern
		}
		covers, err := regexp.Compile(name)
		v.refused = append(v.refused, refusedLink{property, covers})
		return err
	default:
		if strings.HasPrefix(kind, "link") { // Anything else belongs to a table whose name has a dot.
			return fmt.Errorf("%s is no kind of link; write link./FOLDER, linkFallback or linkMergeSlash", kind)
		}
	}
	return err
}

// linkTarget checks the form of a link's value. Its scheme is checked when the link is used, as a site may also mount
// file systems that gostream does not have.
func linkTarget(uri string) (fsys.Path, error) {
	scheme, host, name := fsys.Split(uri)
	switch {
	case scheme == "" || scheme == fsys.SchemeView || scheme == fsys.SchemeHDFS && host == "":
		return fsys.Path{}, fmt.Errorf("a link must lead to a full URI outside viewfs, such as hdfs://NAMESERVICE/FOLDER, and not to %q", uri)
	case holdsLogin(scheme, host, name):
		return fsys.Path{}, errHoldsLogin(scheme)
	case scheme == fsys.SchemeLocal:
		host = ""
	}
	return fsys.Path{Scheme: scheme, Host: host, Path: path.Clean(name)}, nil
}

// A place is what a path of a view stands for.
type place struct {
	target fsys.Path // zero if neither a link nor a fallback covers the path
	inner  bool
	fixed  bool // an inner folder or a mount point
}

// find follows the link with the longest mount point, or else the fallback.
func (v *view) find(p fsys.Path) (place, error) {
	for _, link := range v.refused {
		if link.covers.MatchString(p.Path) {
			return place{}, fmt.Errorf("%s: gostream cannot follow the link %s; name the path on its own file system", p, link.property)
		}
	}
	for point := p.Path; ; point = path.Dir(point) {
		if target, ok := v.links[point]; ok {
			return place{target: target.Join(p.Path[len(point):]), fixed: point == p.Path}, nil
		}
		if point == "/" {
			break
		}
	}
	inner := p.IsRoot() || len(v.namesIn(p)) > 0
	at := place{inner: inner, fixed: inner}
	if !v.fallback.IsZero() {
		at.target = v.fallback.Join(p.Path)
	}
	return at, nil
}

// namesIn returns the mount points and inner folders that are directly in dir, sorted.
func (v *view) namesIn(dir fsys.Path) (names []string) {
	for point := range v.links {
		if below, ok := dir.Rel(v.root.Join(point)); ok {
			name, _, _ := strings.Cut(below, "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// reachedBy returns the targets that a pattern, or what lies below its matches, may be on.
func (v *view) reachedBy(pattern fsys.Path) (targets []fsys.Path) {
	dir := pattern
	for strings.ContainsAny(dir.Path, `*?[{\`) {
		dir = dir.Dir()
	}
	if at, _ := v.find(dir); !at.target.IsZero() {
		targets = append(targets, at.target)
	}
	for point, target := range v.links {
		if _, below := dir.Rel(v.root.Join(point)); below {
			targets = append(targets, target)
		}
	}
	return targets
}

// Resolve returns the path that one on viewfs:// stands for, and any other as it is. It connects to nothing.
func (c Config) Resolve(p fsys.Path) (fsys.Path, error) {
	if p.Scheme != fsys.SchemeView {
		return p, nil
	}
	v, err := c.readView(p.Host)
	if err != nil {
		return p, err
	}
	at, err := v.find(p)
	if err == nil && at.target.IsZero() {
		err = outsideLinks(p)
	}
	return at.target, err
}

// NameSpaces returns the root of the HDFS that p is on, if any. For a path of a view it returns those of all its links.
func (c Config) NameSpaces(p fsys.Path) (roots []fsys.Path, _ error) {
	targets := []fsys.Path{p}
	if p.Scheme == fsys.SchemeView {
		v, err := c.readView(p.Host)
		if err != nil {
			return nil, err
		}
		targets = append(slices.Collect(maps.Values(v.links)), v.fallback)
	}
	for _, root := range targets {
		if root.Path = "/"; root.Scheme == fsys.SchemeHDFS && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots, nil
}
