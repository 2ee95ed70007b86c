// Package mount resolves the paths that users type, and sends each operation to the path's file system.
package mount

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/hdfs"
	"github.com/gostream/gostream/internal/fsys/local"
	"github.com/gostream/gostream/internal/fsys/s3"
	"github.com/gostream/gostream/internal/fsys/standin"
)

// Config is all that a process needs to reach a job's files. It may hold keys.
type Config struct {
	// Properties are expanded and have their current names. Those read are fs.*, dfs.*,
	// hadoop.security.* and gostream.fs.*.
	Properties     map[string]string
	WorkDir        string // absolute; where relative local paths start
	User           string // HADOOP_USER_NAME, or else the login name
	LocalBlockSize int64  // fs.local.block.size; 0 for the default

	// HDFS and S3 hold what ReadSettings has read, by host and by bucket. A plan has them for every path that its job names.
	HDFS map[string]hdfs.Settings
	S3   map[string]s3.Settings
}

// ReadSettings checks the properties of p's file system, and keeps the result. It connects to nothing, and leaves copies of c as they are.
func (c *Config) ReadSettings(p fsys.Path) error {
	switch {
	case p.IsLocal(), p.Scheme == fsys.SchemeHDFS && c.StandIn() != "":
		_, err := c.disk()
		return err
	case p.Scheme == fsys.SchemeView:
		v, err := c.readView(p.Host)
		if err != nil {
			return err
		}
		for _, target := range v.reachedBy(p) {
			if err := c.ReadSettings(target); err != nil {
				return err
			}
		}
	case p.Scheme == fsys.SchemeHDFS:
		return readOnce(&c.HDFS, p.Host, c.Properties, hdfs.ReadSettings)
	case p.IsObjectStore():
		return readOnce(&c.S3, p.Host, c.Properties, s3.ReadSettings)
	}
	return nil
}

// disk returns the local file system. It has the process's umask unless a property sets another.
func (c Config) disk() (local.FS, error) {
	disk := local.FS{BlockSize: c.LocalBlockSize}
	text := c.Properties[fsys.UmaskProperty]
	if text == "" {
		return disk, nil
	}
	umask, err := fsys.ParseUmask(text)
	disk.Umask = &umask
	return disk, err
}

func readOnce[S any](byHost *map[string]S, host string, properties map[string]string, read func(string, map[string]string) (S, error)) error {
	if _, known := (*byHost)[host]; known {
		return nil
	}
	settings, err := read(host, properties)
	if err == nil {
		grown := map[string]S{host: settings}
		maps.Copy(grown, *byHost)
		*byHost = grown
	}
	return err
}

// FetchKeys gets the keys of each bucket that ReadSettings has read, so that c works on machines that lack
// this one's AWS variables and files. It returns the keys, to be masked, and warnings about the buckets' settings.
func (c *Config) FetchKeys(ctx context.Context) (secrets, warnings []string, _ error) {
	c.S3 = maps.Clone(c.S3)
	for _, bucket := range slices.Sorted(maps.Keys(c.S3)) {
		settings := c.S3[bucket]
		if err := settings.Identity.FetchKeys(ctx); err != nil {
			return nil, nil, fmt.Errorf("%s://%s: %w", fsys.SchemeS3A, bucket, err)
		}
		keys := settings.Identity.Keys
		secrets, warnings = append(secrets, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken), append(warnings, settings.Warnings...)
		settings.Warnings = nil // or a Table would tell them again
		c.S3[bucket] = settings
	}
	return secrets, warnings, nil
}

// Table is a fsys.FS, Locator and Uploader for paths of every scheme. It connects on first use.
type Table struct {
	Config
	// Warn, if it is set, is told of a file system's settings that have no effect, when that is first used,
	// and of files that will take more space than their folder promises.
	Warn func(text string)

	local    fsys.FS
	localErr error     // of its settings
	made     time.Time // which a view's inner folders show as their time

	mu     sync.Mutex
	remote map[fsys.Path]remoteFS // by root
	views  map[string]*view       // by host
}

type remoteFS interface {
	fsys.FS
	io.Closer
}

// New returns a Table that has not connected to anything.
func New(c Config) *Table {
	disk, err := c.disk()
	return &Table{Config: c, local: disk, localErr: err, made: time.Now(), remote: map[fsys.Path]remoteFS{}, views: map[string]*view{}}
}

// Close ends all connections.
func (t *Table) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var err error
	for _, files := range t.remote {
		err = errors.Join(err, files.Close())
	}
	clear(t.remote)
	return err
}

// fileSystemOf takes a path outside any view.
func (t *Table) fileSystemOf(p fsys.Path) (fsys.FS, error) {
	if p.IsLocal() {
		return t.local, t.localErr
	}
	root := fsys.Path{Scheme: p.Scheme, Host: p.Host, Path: "/"}
	t.mu.Lock()
	defer t.mu.Unlock()
	if files, ok := t.remote[root]; ok {
		return files, nil
	}
	files, err := t.connect(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p, err)
	}
	t.remote[root] = files
	return files, nil
}

func (t *Table) connect(root fsys.Path) (remoteFS, error) {
	c := t.Config
	switch err := c.ReadSettings(root); {
	case err != nil:
		return nil, err
	case root.Scheme == fsys.SchemeHDFS && c.StandIn() != "":
		disk, err := c.disk()
		return standin.FS{Disk: disk, Root: fsys.Local(c.StandIn()), User: c.User}, err
	case root.Scheme == fsys.SchemeHDFS:
		return hdfs.New(c.User, c.HDFS[root.Host], t.Warn), nil
	case root.IsObjectStore():
		for _, warning := range c.S3[root.Host].Warnings {
			if t.Warn != nil {
				t.Warn(warning)
			}
		}
		return s3.New(c.User, c.S3[root.Host])
	}
	return nil, unknownScheme(root)
}
