package mount

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
)

// withTable returns a Config whose default is viewfs://c. The entries are NAME=VALUE, and those that do not
// start with "fs." belong to its mount table.
func withTable(entries ...string) Config {
	c := config("viewfs://c", "")
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "fs.") {
			name = mountTablePrefix + "c." + name
		}
		c.Properties[name] = value
	}
	return c
}

func TestAViewResolvesAsItsMountTableSays(t *testing.T) {
	const logs, fallback = "link./data/logs=hdfs://ns1/l", "linkFallback=hdfs://ns2/rest"
	const overloaded = "fs.hdfs.impl=org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme"
	for _, c := range []struct {
		table      []string
		text, want string
	}{
		{[]string{logs}, "/data/logs/a/b", "hdfs://ns1/l/a/b"},
		{[]string{logs}, "viewfs:///data/logs", "hdfs://ns1/l"},
		{[]string{logs}, "/data/logs2", "error: below no mount point"},
		{[]string{logs, fallback}, "/data/logs2", "hdfs://ns2/rest/data/logs2"},
		{[]string{logs, fallback}, "/data/logs/../x", "hdfs://ns2/rest/data/x"},
		{[]string{logs, "link./data/logs/old=s3a://b/old"}, "/data/logs/old/a", "s3a://b/old/a"},
		{[]string{"link./v1.2/=\n  hdfs://ns1/v/\n"}, "/v1.2/a", "hdfs://ns1/v/a"},
		{[]string{"linkMergeSlash=hdfs://ns1/"}, "a", "hdfs://ns1/user/ann/a"},
		{[]string{"link./home=file:///h", "homedir=/home"}, "a", "file:/h/ann/a"},
		{[]string{"fs.viewfs.mounttable.default.link./a=hdfs://ns1/b", "fs.defaultFS=viewfs:///"}, "/a", "hdfs://ns1/b"},
		{[]string{logs, overloaded}, "hdfs://c:8020/data/logs", "hdfs://ns1/l"},
		{[]string{logs, overloaded}, "hdfs://ns1/data/logs", "hdfs://ns1/data/logs"},
		{[]string{logs}, "hdfs://c/data/logs", "hdfs://c/data/logs"},
		{[]string{logs}, "viewfs://other/a", "error: fs.viewfs.mounttable.other.link"},
		{[]string{"link./a=/b"}, "/a", "error: fs.viewfs.mounttable.c.link./a: a link must lead to a full URI"},
		{[]string{"link./a=viewfs://c/a"}, "/a", "error: outside viewfs"},
		{[]string{"link.a=hdfs://ns1/a"}, "/a", "error: must start with a slash"},
		{[]string{"links./a=hdfs://ns1/a"}, "/a", "error: no kind of link"},
		{[]string{fallback, "linkNfly.minReplication./a=hdfs://x/a,hdfs://y/a"}, "/a/b", "error: cannot follow"},
		{[]string{fallback, `linkRegex.^/user/(?<name>\w+)=hdfs://x/$name`}, "/user/ann", "error: cannot follow"},
		{[]string{fallback, `linkRegex.^/user/(?<name>\w+)=hdfs://x/$name`}, "/tmp", "hdfs://ns2/rest/tmp"},
	} {
		config := withTable(c.table...)
		got, err := config.Qualify(c.text)
		if err == nil {
			got, err = config.Resolve(got)
		}
		if want, fails := strings.CutPrefix(c.want, "error: "); !fails && got.String() != want || fails && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%+v gave %s, %v", c, got, err)
		}
	}
}

// localView links /data/a and /data/b to local folders that each hold a file x. Its fallback holds data/c/x and a hidden data/a/y.
func localView(t *testing.T) (_ *Table, root fsys.Path, dir string) {
	dir = t.TempDir()
	for _, name := range []string{"a/x", "b/x", "rest/data/c/x", "rest/data/a/y"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	local := "=file://" + dir
	c := withTable("link./data/a"+local+"/a", "link./data/b"+local+"/b", "link./deep/gone"+local+"/gone", "linkFallback"+local+"/rest")
	return New(c), fsys.Path{Scheme: fsys.SchemeView, Host: "c", Path: "/"}, dir
}

func TestAPatternSpansMountPointsAndTheFallback(t *testing.T) {
	files, root, _ := localView(t)
	matches, err := glob.Expand(t.Context(), files, root.Join("*/*/*"))
	var got []string
	for _, match := range matches {
		content, _ := fsys.ReadFile(t.Context(), files, match.Path)
		got = append(got, match.Path.String()+" "+string(content))
	}
	if want := []string{"viewfs://c/data/a/x a/x", "viewfs://c/data/b/x b/x", "viewfs://c/data/c/x rest/data/c/x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAViewsOwnFoldersCannotBeChanged(t *testing.T) {
	files, root, dir := localView(t)
	ctx := t.Context()
	for _, p := range []fsys.Path{root, root.Join("data"), root.Join("data/a")} {
		for _, err := range []error{files.RemoveAll(ctx, p), files.Remove(ctx, p), files.Rename(ctx, p, root.Join("new")), files.Rename(ctx, root.Join("data/c"), p)} {
			if !errors.Is(err, fs.ErrPermission) {
				t.Errorf("changing %s gave %v", p, err)
			}
		}
	}
	// The fallback does not have the inner folder /deep yet.
	if err := errors.Join(files.MkdirAll(ctx, root.Join("data")), files.Rename(ctx, root.Join("data/a/x"), root.Join("deep/x"))); err != nil {
		t.Error(err)
	}
	if content, err := os.ReadFile(dir + "/rest/deep/x"); string(content) != "a/x" {
		t.Errorf("the moved file holds %q, %v", content, err)
	}
}

func TestNothingIsMadeOutsideTheLinks(t *testing.T) {
	files, p := New(withTable("link./data=file://"+t.TempDir())), fsys.Path{Scheme: fsys.SchemeView, Host: "c", Path: "/new"}
	for _, err := range []error{files.Mkdir(t.Context(), p), fsys.WriteFile(t.Context(), files, p, nil)} {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("got %v", err)
		}
	}
	if err := files.MkdirAll(t.Context(), p.Join("deep")); err == nil || !strings.Contains(err.Error(), "below no mount point") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheSettingsOfLinksInReachAreRead(t *testing.T) {
	for pattern, want := range map[string]int{"/data/a/*": 1, "/data/*/x": 2, "/": 3} {
		c := withTable("link./data/a=hdfs://ns1/", "link./data/b=hdfs://ns2/", "link./tmp=hdfs://ns3/")
		if err := c.ReadSettings(fsys.Path{Scheme: fsys.SchemeView, Host: "c", Path: pattern}); err != nil || len(c.HDFS) != want {
			t.Errorf("%s reaches %v, %v", pattern, c.HDFS, err)
		}
	}
}

func FuzzMountTable(f *testing.F) {
	f.Add("link./a/b", "hdfs://ns1/c", "/a/b/../b/d")
	f.Add("linkRegex.x#.^/a", "file:///c", "a")
	f.Add("linkMergeSlash", "s3a://b", "viewfs:///")
	f.Fuzz(func(t *testing.T, entry, target, text string) {
		c := config("viewfs://c", "")
		c.Properties[mountTablePrefix+"c."+entry] = target
		p, err := c.Qualify(text)
		if err != nil || p.Scheme != fsys.SchemeView {
			return
		}
		if got, err := c.Resolve(p); err == nil && (got.Scheme == fsys.SchemeView || got.Join() != got || !strings.HasPrefix(got.Path, "/")) {
			t.Errorf("%s stands for %#v", p, got)
		}
	})
}
