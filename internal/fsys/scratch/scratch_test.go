package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func open(t *testing.T, localDirs ...string) *Space {
	t.Helper()
	space, err := Open(localDirs, "job_1_0001")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { space.Close() })
	return space
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func TestEachLocalDirGetsAPrivateFolderUntilClose(t *testing.T) {
	root := t.TempDir()
	space := open(t, root, os.DevNull+"/unusable", filepath.Join(root, "new"))
	if len(space.Dirs()) != 2 {
		t.Fatalf("got %q", space.Dirs())
	}
	for _, dir := range space.Dirs() {
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is %v, %v", dir, info, err)
		}
		os.MkdirAll(filepath.Join(dir, "sealed", "inner"), 0o700)
		os.Chmod(filepath.Join(dir, "sealed"), 0)
	}
	if err := space.Close(); err != nil || exists(space.Dirs()[0]) || exists(space.Dirs()[1]) {
		t.Errorf("Close gave %v, or left a folder", err)
	}
}

func TestNoUsableDirNamesTheProperty(t *testing.T) {
	_, err := Open([]string{os.DevNull + "/unusable"}, "job_1_0001")
	if err == nil || !strings.Contains(err.Error(), "mapreduce.cluster.local.dir") || !strings.Contains(err.Error(), os.DevNull) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyDeadJobsAreReclaimed(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	live, dead := open(t, root), open(t, root)
	users, link := filepath.Join(root, "gostream-build"), dead.Dirs()[0]+"-link"
	os.Mkdir(users, 0o700)
	os.WriteFile(filepath.Join(elsewhere, "precious"), nil, 0o600)
	os.Symlink(elsewhere, link)
	dead.locks[0].Close() // as the kernel does
	open(t, root)
	if exists(dead.Dirs()[0]) {
		t.Error("the dead job's folder is still there")
	}
	for _, name := range []string{live.Dirs()[0], users, filepath.Join(link, "precious")} {
		if !exists(name) {
			t.Errorf("%s was removed", name)
		}
	}
}

func TestJobsThatStartTogetherKeepTheirFolders(t *testing.T) {
	root := t.TempDir()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 50 {
				space, err := Open([]string{root}, "job_1_0001")
				if err != nil {
					t.Error(err)
					return
				}
				if err := errors.Join(os.WriteFile(filepath.Join(space.Dirs()[0], "spill"), nil, 0o600), space.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if left, _ := os.ReadDir(root); len(left) > 0 {
		t.Errorf("%v were left", left)
	}
}
