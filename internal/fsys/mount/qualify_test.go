package mount

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/standin"
)

func config(defaultFS, hdfsRoot string) Config {
	return Config{Properties: map[string]string{defaultFSProperty: defaultFS, hdfsRootProperty: hdfsRoot}, WorkDir: "/w[1]", User: "ann"}
}

func TestPathsAreQualifiedAsOnHadoop(t *testing.T) {
	for _, c := range []struct{ defaultFS, hdfsRoot, text, want string }{
		{"", "", "a/../b/", "file:/w[1]/b"},
		{"file:///", "", "12:30 %41.log", "file:/w[1]/12:30 %41.log"},
		{"local", "", "a:b", "file:/w[1]/a:b"},
		{"hdfs://nn:1/", "", "a", "hdfs://nn:1/user/ann/a"},
		{"nn:1", "", "/a", "hdfs://nn:1/a"},
		{"hdfs://nn:1", "/root", "hdfs:///a", "hdfs://nn:1/a"},
		{"hdfs://nn:1", "", "HDFS://other", "hdfs://other/"},
		{"hdfs://nn:1", "", "file://localhost/a", "file:/a"},
		{"s3a://b", "", "/a", "s3a://b/a"},
		{"", "", "s3://b//a/", "s3://b/a"},
		{"", "/root", "hdfs:///../a", "file:/root/a"},
		{"hdfs:///", "root", "a", "file:/w[1]/root/user/ann/a"},
		{"", "", "hdfs:///a", "error: gostream.fs.hdfs.root"},
		{"", "", "file://tmp/a", "error: file:///tmp/a"},
		{"", "", "s3a:///a", "error: no bucket"},
		{"", "", "gs://b/a", `error: No FileSystem for scheme "gs"`},
		{"", "", "s3a://key:sec/ret@b/a", "error: cannot hold a login"},
		{"", "", "s3a://key:secret@b/a", "error: cannot hold a login"},
		{"", "", "", "error: empty"},
	} {
		got, err := config(c.defaultFS, c.hdfsRoot).Qualify(c.text)
		if want, fails := strings.CutPrefix(c.want, "error: "); !fails && got.String() != want ||
			fails && (err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "key:")) {
			t.Errorf("%+v gave %s, %v", c, got, err)
		}
	}
}

func TestTheWorkingFolderIsNotAPattern(t *testing.T) {
	if got, err := config("", "").QualifyGlob("*.log"); got.Path != `/w\[1\]/*.log` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRenameStaysInOneFileSystem(t *testing.T) {
	err := New(Config{}).Rename(t.Context(), fsys.Local("/a"), fsys.Path{Scheme: "s3a", Host: "b", Path: "/a"})
	if !errors.Is(err, syscall.EXDEV) {
		t.Errorf("got %v", err)
	}
}

func TestEveryNameNodeIsTheStandIn(t *testing.T) {
	c := config("hdfs://nn:1", "")
	c.Properties[standin.Property] = "dir"
	for text, want := range map[string]string{
		"a": "hdfs://localhost:8020/user/ann/a", "hdfs:///../a": "hdfs://localhost:8020/a", "hdfs://other:9000/a": "hdfs://localhost:8020/a", "file:///a": "file:/a",
	} {
		if got, err := c.Qualify(text); got.String() != want {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
}
