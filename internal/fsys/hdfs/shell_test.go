//go:build cluster

package hdfs_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// shell returns a function that runs gostream fs on a cluster, and gives what that printed and whether it succeeded.
func shell(t *testing.T, env clustertest.Env) func(args ...string) (string, bool) {
	program, err := enginetest.BuildProgram(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return func(args ...string) (string, bool) {
		cmd := exec.Command(program, append([]string{"fs"}, args...)...)
		cmd.Env = env.Environ()
		printed, err := cmd.CombinedOutput()
		return string(printed), err == nil
	}
}

// Only the NameNode knows that trash is on.
func TestSecuredRemovedFilesGoToTheRightTrash(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	fs, link := shell(t, env), "-Dfs.viewfs.mounttable.all.link./data="+s.Root.String()
	s.Must(s.Mkdir(t.Context(), s.Root.Join("zone")))
	env.Encrypt(t, s.Root.Join("zone").Path)
	home := "/user/" + s.User + "/.Trash/Current"
	for _, c := range []struct{ name, typed, trash string }{
		{"plain", s.Root.Path + "/plain", home},
		{"linked", "viewfs://all/data/linked", home},
		{"zone/file", s.Root.Path + "/zone/file", s.Root.Path + "/zone/.Trash/" + s.User + "/Current"},
	} {
		p := s.Write(c.name, c.name)
		if printed, ok := fs(link, "-rm", c.typed); !ok || env.Hadoop(t, "fs", "-cat", c.trash+p.Path) != c.name {
			t.Errorf("%s: %s", c.typed, printed)
		}
	}
	for _, typed := range []string{"viewfs://all/data", "viewfs://all/*"} {
		if printed, ok := fs(link, "-rm", "-r", typed); ok || !strings.Contains(printed, "cannot be changed") {
			t.Errorf("removing the mount point %s: %s", typed, printed)
		}
	}
}

func TestSecuredExpungeDeletesOnlyOldCheckpoints(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	fs, trash := shell(t, env), "/user/"+s.User+"/.Trash"
	run := func(args ...string) string {
		printed, ok := fs(args...)
		if !ok {
			t.Fatalf("%q: %s", args, printed)
		}
		return printed
	}
	run("-mkdir", "-p", trash+"/200101000000", trash+"/not a checkpoint")
	removed := s.Write("removed", "text")
	run("-rm", removed.Path)

	run("-expunge")
	if left := run("-ls", "-C", trash); strings.Contains(left, "200101000000") || strings.Contains(left, "Current") {
		t.Errorf("-expunge left\n%s", left)
	}
	if got := run("-cat", trash+"/[0-9]*"+removed.Path); got != "text" {
		t.Errorf("the new checkpoint holds %q", got)
	}
	run("-expunge", "-immediate")
	if left := run("-ls", "-C", trash); left != trash+"/not a checkpoint\n" {
		t.Errorf("-expunge -immediate left\n%s", left)
	}
}

func TestSecuredAViewShowsWhatHadoopsDoes(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	for _, name := range []string{"a/x", "a/deep/hidden", "b/y", "c/z", "rest/data/c/x", "rest/data/a/hidden", "rest/top"} {
		s.Write(name, name+"\n")
	}
	options := []string{"-Dfs.defaultFS=viewfs://all", "-Dfs.viewfs.impl.disable.cache=true", "-Dfs.viewfs.mount.links.as.symlinks=false"}
	for entry, target := range map[string]string{"link./data/a": "a", "link./data/b": "b", "link./data/a/deep": "c", "linkFallback": "rest"} {
		options = append(options, "-Dfs.viewfs.mounttable.all."+entry+"="+s.Root.Join(target).String())
	}
	fs := shell(t, env)
	for _, command := range []string{"-ls -C -R /", "-cat /data/*/[xy] /top /data/a/deep/z", "-ls -C viewfs://all/data/b"} {
		args := append(options[:len(options):len(options)], strings.Fields(command)...)
		want := env.Hadoop(t, append([]string{"fs"}, args...)...)
		if got, _ := fs(args...); got != want {
			t.Errorf("%s gives\n%s\nand Hadoop\n%s", command, got, want)
		}
	}
}

func TestSecuredAFolderOfManyFilesIsLocatedAtOnce(t *testing.T) {
	s, _ := securedSite(t, "hdfs")
	for i := range 20 {
		s.Write(fmt.Sprint(i), "row\n")
	}
	splits, err := input.Splits(t.Context(), noSingleLookups{s.Table}, input.Config{Paths: []fsys.Path{s.Root}})
	if err != nil || len(splits) != 20 || slices.ContainsFunc(splits, func(split input.Split) bool { return len(split.Hosts) != 3 }) {
		t.Errorf("the splits are %+v, %v", splits, err)
	}
}

type noSingleLookups struct{ *mount.Table }

func (noSingleLookups) Blocks(_ context.Context, file fsys.Info) ([]fsys.Block, error) {
	return nil, fmt.Errorf("%s was located by itself", file.Path)
}
