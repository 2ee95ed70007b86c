// Package fsystest holds the contract that every file system must meet, and places to test each.
package fsystest

import (
	"context"
	"crypto/rand"
	"maps"
	mathrand "math/rand/v2"
	"path"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// Site is a folder of a test's own, which is removed when the test ends.
type Site struct {
	*mount.Table
	Root fsys.Path
	t    testing.TB
}

// Local returns a site on the local disk, which is also its working folder.
func Local(t testing.TB) Site {
	dir := t.TempDir()
	return Site{mount.New(mount.Config{WorkDir: dir, User: "tester"}), fsys.Local(dir), t}
}

// HDFS returns a site on the test cluster of a kind, with some properties changed.
func HDFS(t testing.TB, kind string, changes map[string]string) Site {
	properties := clustertest.Load(t, kind).Properties(t)
	maps.Copy(properties, changes)
	return remoteSite(t, properties, "/tmp/fsystest-"+rand.Text())
}

// S3 returns a site in the test server's bucket, with some properties changed.
func S3(t testing.TB, changes map[string]string) Site {
	env := clustertest.Load(t, "s3")
	properties := map[string]string{
		"fs.s3a.endpoint":       env["AWS_ENDPOINT_URL"],
		"fs.s3a.access.key":     env["AWS_ACCESS_KEY_ID"],
		"fs.s3a.secret.key":     env["AWS_SECRET_ACCESS_KEY"],
		"fs.s3a.multipart.size": "5m",
	}
	maps.Copy(properties, changes)
	return remoteSite(t, properties, "s3a://test/fsystest-"+rand.Text())
}

func remoteSite(t testing.TB, properties map[string]string, root string) Site {
	security, err := hadooprpc.ReadSecurity(properties)
	if err != nil {
		t.Fatal(err)
	}
	s := Site{Table: mount.New(mount.Config{Properties: properties, WorkDir: t.TempDir(), User: security.UserName()}), t: t}
	if s.Root, err = s.Qualify(root); err != nil {
		t.Fatal(err)
	}
	s.Must(s.MkdirAll(t.Context(), s.Root))
	t.Cleanup(func() {
		s.Must(s.RemoveAll(context.Background(), s.Root))
		s.Must(s.Close())
	})
	return s
}

// Must ends the test if err is not nil.
func (s Site) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Write makes a file below the root, and its folders.
func (s Site) Write(name, content string) fsys.Path {
	s.t.Helper()
	p := s.Root.Join(name)
	if !p.IsObjectStore() {
		s.Must(s.MkdirAll(s.t.Context(), p.Dir()))
	}
	s.Must(fsys.WriteFile(s.t.Context(), s, p, []byte(content)))
	return p
}

// Read returns the content of a file below the root.
func (s Site) Read(name string) string {
	s.t.Helper()
	data, err := fsys.ReadFile(s.t.Context(), s, s.Root.Join(name))
	s.Must(err)
	return string(data)
}

// Tree returns the content of each file below the root by its name. An empty folder is its name and a slash.
func (s Site) Tree() map[string]string {
	s.t.Helper()
	tree := map[string]string{}
	s.Must(fsys.Walk(s.t.Context(), s, s.Root, func(info fsys.Info) error {
		name, _ := s.Root.Rel(info.Path)
		delete(tree, path.Dir(name)+"/")
		if info.IsDir {
			tree[name+"/"] = ""
		} else {
			tree[name] = s.Read(name)
		}
		return nil
	}))
	return tree
}

// Expect fails the test unless Tree returns want.
func (s Site) Expect(want map[string]string) {
	s.t.Helper()
	if got := s.Tree(); !maps.Equal(got, want) {
		s.t.Errorf("%s holds\n%.200q, want\n%.200q", s.Root, got, want)
	}
}

// Noise returns n bytes that do not repeat, the same each time.
func Noise(n int) string {
	data := make([]byte, n)
	mathrand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}
