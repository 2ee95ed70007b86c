package mount

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
	"github.com/gostream/gostream/internal/fsys/standin"
)

const (
	defaultFSProperty = "fs.defaultFS"
	hdfsRootProperty  = "gostream.fs.hdfs.root"
)

// Qualify resolves a path as a user typed it, and connects to nothing. With no scheme it is on
// fs.defaultFS. A relative path starts from the working folder, or on HDFS and S3 from /user/NAME.
// With a StandIn, every NameNode and every view is that one. With gostream.fs.hdfs.root, a path on no NameNode becomes a local one.
func (c Config) Qualify(text string) (fsys.Path, error) {
	return c.qualify(text, func(folder string) string { return folder })
}

// QualifyGlob is Qualify for a pattern: wildcards in the folders that it puts in front stay literal.
func (c Config) QualifyGlob(text string) (fsys.Path, error) {
	return c.qualify(text, glob.Escape)
}

// OnLocalDisk returns c with local files as the default, for arguments that name them without a scheme.
func (c Config) OnLocalDisk() Config {
	c.Properties = map[string]string{hdfsRootProperty: c.Properties[hdfsRootProperty], standin.Property: c.Properties[standin.Property]}
	return c
}

// StandIn returns the local folder that stands in for every HDFS, or "".
func (c Config) StandIn() string {
	dir := c.Properties[standin.Property]
	if dir != "" && !path.IsAbs(dir) {
		return path.Join(c.WorkDir, dir)
	}
	return dir
}

func (c Config) qualify(text string, quote func(folder string) string) (fsys.Path, error) {
	if text == "" {
		return fsys.Path{}, errors.New("a path cannot be empty")
	}
	scheme, host, name := fsys.Split(text)
	defaultScheme, defaultHost := c.defaultFS()
	if scheme = cmp.Or(scheme, defaultScheme); host == "" && scheme == defaultScheme {
		host = defaultHost
	}
	if holdsLogin(scheme, host, name) {
		return fsys.Path{}, errHoldsLogin(scheme)
	}
	homes := "/user"
	switch {
	case scheme == fsys.SchemeView && c.StandIn() != "":
		scheme = fsys.SchemeHDFS
	case scheme == fsys.SchemeView, scheme == fsys.SchemeHDFS && c.StandIn() == "" && c.isViewInDisguise(host):
		v, err := c.readView(host)
		if err != nil {
			return fsys.Path{}, err
		}
		scheme, homes = fsys.SchemeView, v.home
	}
	if !path.IsAbs(name) {
		start := path.Join(homes, c.User)
		if scheme == fsys.SchemeLocal {
			start = c.WorkDir
		}
		name = path.Join(quote(start), name)
	}
	p := fsys.Path{Scheme: scheme, Host: host, Path: path.Clean(name)}
	switch {
	case p.IsLocal():
		if host != "" && host != "localhost" {
			return fsys.Path{}, fmt.Errorf("%s: a local path has no host; write file:///%s%s", text, host, name)
		}
		p.Host = ""
	case scheme == fsys.SchemeHDFS && c.StandIn() != "":
		p.Host = standin.Host
	case scheme == fsys.SchemeHDFS && host == "":
		root := c.Properties[hdfsRootProperty]
		if root == "" {
			return fsys.Path{}, fmt.Errorf("%s: no NameNode is configured; set %s (or -fs), or make a stand-in with gostream shims --hdfs, or set %s to a local folder",
				text, defaultFSProperty, hdfsRootProperty)
		}
		if _, _, root = fsys.Split(root); !path.IsAbs(root) {
			root = path.Join(c.WorkDir, root)
		}
		p = fsys.Local(quote(root)).Join(p.Path)
	case p.IsObjectStore() && host == "":
		return fsys.Path{}, fmt.Errorf("%s: the path names no bucket", text)
	case scheme != fsys.SchemeHDFS && scheme != fsys.SchemeView && !p.IsObjectStore():
		return fsys.Path{}, unknownScheme(p)
	}
	return p, nil
}

// holdsLogin allows for a secret key with a slash, which puts the @ in the path. No bucket's name has a colon.
func holdsLogin(scheme, host, name string) bool {
	return strings.Contains(host, "@") || strings.Contains(host, ":") && strings.HasPrefix(scheme, fsys.SchemeS3) && strings.Contains(name, "@")
}

func errHoldsLogin(scheme string) error {
	return fmt.Errorf("a path on %s cannot hold a login; use fs.s3a.access.key and fs.s3a.secret.key, or HADOOP_USER_NAME", scheme)
}

// defaultFS also reads Hadoop's old spellings: "local", and a NameNode's bare address.
func (c Config) defaultFS() (scheme, host string) {
	value := strings.TrimSpace(c.Properties[defaultFSProperty])
	scheme, host, _ = fsys.Split(value)
	switch {
	case scheme != "":
		return scheme, host
	case value == "" || value == "local" || strings.Contains(value, "/"):
		return fsys.SchemeLocal, ""
	}
	return fsys.SchemeHDFS, value
}

func unknownScheme(p fsys.Path) error {
	return fmt.Errorf("%s: No FileSystem for scheme %q; the known ones are file, hdfs, viewfs, s3a and s3", p, p.Scheme)
}
