package fsystest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
)

// Contract checks what fsys.FS promises, each point on a new site.
func Contract(t *testing.T, newSite func(*testing.T) Site) {
	for name, check := range map[string]func(*testing.T, Site){
		"StatAgreesWithList":      statAgreesWithList,
		"VersionsTellContents":    versionsTellContents,
		"MissingPathsAreNamed":    missingPathsAreNamed,
		"ReadsStartAtAnyOffset":   readsStartAtAnyOffset,
		"OneOfManyCreatesWins":    oneOfManyCreatesWins,
		"AbortLeavesNothing":      abortLeavesNothing,
		"OddNamesSurvive":         oddNamesSurvive,
		"FoldersAreMadeOnce":      foldersAreMadeOnce,
		"RenameReplacesOnlyFiles": renameReplacesOnlyFiles,
		"RemoveSparesNeighbours":  removeSparesNeighbours,
		"WalksPassEmptiedFolders": walksPassEmptiedFolders,
		"WalksPassRemovedFolders": walksPassRemovedFolders,
		"ReplaceIsNeverSeenHalf":  replaceIsNeverSeenHalf,
	} {
		t.Run(name, func(t *testing.T) { check(t, newSite(t)) })
	}
}

func expectError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s gave %v, want %v", what, err, want)
	}
}

func statAgreesWithList(t *testing.T, s Site) {
	for _, name := range []string{"a/b", "a.txt", "B", "empty"} {
		s.Write(name, strings.TrimPrefix(name, "empty"))
	}
	entries, err := s.List(t.Context(), s.Root)
	s.Must(err)
	var got []string
	for _, entry := range entries {
		info, err := s.Stat(t.Context(), entry.Path)
		s.Must(err)
		if info != entry {
			t.Errorf("Stat gave %+v and List %+v", info, entry)
		}
		if entry.IsDir {
			got = append(got, entry.Path.Base()+"/")
		} else if entry.BlockSize > 0 && entry.ModTime.Year() > 2000 {
			got = append(got, fmt.Sprint(entry.Path.Base(), " ", entry.Size))
		}
	}
	if want := []string{"B 1", "a/", "a.txt 5", "empty 0"}; !slices.Equal(got, want) {
		t.Errorf("the listing is %q, want %q", got, want)
	}
	if _, err := s.List(t.Context(), s.Root.Join("B")); err == nil {
		t.Error("a file was listed as a folder")
	}
}

func versionsTellContents(t *testing.T, s Site) {
	p := s.Write("file", "one")
	before, err := s.Stat(t.Context(), p)
	s.Must(err)
	s.Must(fsys.AwaitNextTick(t.Context(), []fsys.Version{before.Version}))
	s.Must(s.Remove(t.Context(), p))
	s.Must(s.SetModTime(t.Context(), s.Write("file", "two"), before.ModTime))
	after, err := s.Stat(t.Context(), p)
	s.Must(err)
	if before.Version.IsZero() || after.Version == before.Version {
		t.Errorf("a file of the same size and time has the Version %+v, and had %+v", after.Version, before.Version)
	}
}

func missingPathsAreNamed(t *testing.T, s Site) {
	ctx, absent := t.Context(), s.Root.Join("absent")
	_, statErr := s.Stat(ctx, absent)
	_, listErr := s.List(ctx, absent)
	_, openErr := s.Open(ctx, absent, 0)
	for op, err := range map[string]error{
		"Stat": statErr, "List": listErr, "Open": openErr,
		"Remove": s.Remove(ctx, absent), "Rename": s.Rename(ctx, absent, s.Root.Join("new")),
	} {
		if expectError(t, op, err, fs.ErrNotExist); err != nil && !strings.Contains(err.Error(), absent.Path) {
			t.Errorf("%s does not name the path: %v", op, err)
		}
	}
	s.Must(s.RemoveAll(ctx, absent))
	_, err := s.Stat(ctx, s.Write("file", "x").Join("below"))
	expectError(t, "Stat below a file", err, fs.ErrNotExist)
}

func readsStartAtAnyOffset(t *testing.T, s Site) {
	for _, size := range []int{0, 1, 512, 1 << 20, 11<<20 + 7} {
		content := Noise(size)
		p := s.Write(fmt.Sprint(size), content)
		for _, offset := range []int{0, size / 3, max(size-1, 0), size, size + 1} {
			r, err := s.Open(t.Context(), p, int64(offset))
			s.Must(err)
			got, err := io.ReadAll(r)
			s.Must(errors.Join(err, r.Close()))
			if string(got) != content[min(offset, size):] {
				t.Errorf("from %d of %d bytes, the %d that were read are wrong", offset, size, len(got))
			}
		}
	}
}

func oneOfManyCreatesWins(t *testing.T, s Site) {
	winners := make(chan string, 6)
	var group sync.WaitGroup
	for i := range cap(winners) {
		group.Go(func() {
			if err := fsys.WriteFile(t.Context(), s, s.Root.Join("file"), fmt.Append(nil, i)); err == nil {
				winners <- fmt.Sprint(i)
			} else {
				expectError(t, "a later Create", err, fs.ErrExist)
			}
		})
	}
	if group.Wait(); len(winners) != 1 {
		t.Fatalf("%d writers succeeded", len(winners))
	}
	expectError(t, "a large Create", fsys.WriteFile(t.Context(), s, s.Root.Join("file"), make([]byte, 6<<20)), fs.ErrExist)
	s.Expect(map[string]string{"file": <-winners})
}

func abortLeavesNothing(t *testing.T, s Site) {
	for _, size := range []int{10, 6 << 20} {
		ctx, cancel := context.WithCancel(t.Context())
		w, err := s.Create(ctx, s.Root.Join("file"))
		s.Must(err)
		_, err = io.WriteString(w, Noise(size))
		s.Must(err)
		w.WriteBack()
		cancel()
		s.Must(w.Abort())
		s.Expect(nil)
	}
}

func oddNamesSurvive(t *testing.T, s Site) {
	want := map[string]string{}
	for _, name := range []string{"a b", "a+b", "100%41", "é/世界", "q?x=1&y#z", "[a]{b,c}*", `<"it's">`} {
		want[name] = name
		s.Must(s.Rename(t.Context(), s.Write(name+".new", name), s.Root.Join(name)))
	}
	s.Expect(want)
}

func foldersAreMadeOnce(t *testing.T, s Site) {
	ctx := t.Context()
	s.Must(s.Mkdir(ctx, s.Root.Join("a")))
	expectError(t, "a second Mkdir", s.Mkdir(ctx, s.Root.Join("a")), fs.ErrExist)
	s.Must(s.MkdirAll(ctx, s.Root.Join("a")))
	s.Must(s.MkdirAll(ctx, s.Root.Join("b/c/d")))
	if s.MkdirAll(ctx, s.Write("file", "x")) == nil {
		t.Error("a file was taken for a folder")
	}
	if !s.Root.IsObjectStore() {
		expectError(t, "Mkdir with no parent", s.Mkdir(ctx, s.Root.Join("x/y")), fs.ErrNotExist)
		expectError(t, "Create with no parent", fsys.WriteFile(ctx, s, s.Root.Join("x/y"), nil), fs.ErrNotExist)
	}
	s.Must(s.Sync(ctx, s.Root))
	s.Expect(map[string]string{"a/": "", "b/c/d/": "", "file": "x"})
}

func renameReplacesOnlyFiles(t *testing.T, s Site) {
	ctx := t.Context()
	s.Must(s.Rename(ctx, s.Write("new", "new"), s.Write("file", "old")))
	s.Write("dir/sub/a", "a")
	s.Must(s.MkdirAll(ctx, s.Root.Join("dir/hollow")))
	s.Must(s.Mkdir(ctx, s.Root.Join("empty")))
	expectError(t, "renaming a file to a folder", s.Rename(ctx, s.Root.Join("file"), s.Root.Join("empty")), fs.ErrExist)
	expectError(t, "renaming a folder to a folder", s.Rename(ctx, s.Root.Join("dir"), s.Root.Join("empty")), fs.ErrExist)
	s.Must(s.Rename(ctx, s.Root.Join("dir"), s.Root.Join("moved")))
	s.Expect(map[string]string{"file": "new", "empty/": "", "moved/sub/a": "a", "moved/hollow/": ""})
}

func removeSparesNeighbours(t *testing.T, s Site) {
	ctx := t.Context()
	s.Write("out/a/b", "1")
	s.Write("out/c", "2")
	s.Must(s.MkdirAll(ctx, s.Root.Join("out2")))
	s.Must(s.Rename(ctx, s.Write("out/emptied/deep/d", "3"), s.Root.Join("out2/d")))
	s.Write("out.txt", "4")
	s.Must(s.Mkdir(ctx, s.Root.Join("empty")))
	expectError(t, "removing a full folder", s.Remove(ctx, s.Root.Join("out")), fs.ErrExist)
	s.Must(s.Remove(ctx, s.Root.Join("empty")))
	s.Must(s.Remove(ctx, s.Write("file", "5")))
	s.Must(s.RemoveAll(ctx, s.Write("other", "6")))
	s.Must(s.RemoveAll(ctx, s.Root.Join("out")))
	s.Expect(map[string]string{"out2/d": "3", "out.txt": "4"})
}

func walksPassEmptiedFolders(t *testing.T, s Site) {
	s.Must(s.Remove(t.Context(), s.Write("emptied/file", "1")))
	s.Write("kept", "2")
	tree := s.Tree()
	delete(tree, "emptied/") // which an object store may or may not show
	if len(tree) != 1 || tree["kept"] != "2" {
		t.Errorf("the walk found %q", tree)
	}
}

func walksPassRemovedFolders(t *testing.T, s Site) {
	s.Write("gone/file", "1")
	s.Write("kept", "2")
	var seen []string
	visit := func(info fsys.Info) error {
		seen = append(seen, info.Path.Base())
		return s.RemoveAll(t.Context(), s.Root.Join("gone"))
	}
	s.Must(fsys.Walk(t.Context(), s, s.Root, visit))
	if want := []string{"gone", "kept"}; !slices.Equal(seen, want) {
		t.Errorf("the walk found %q, want %q", seen, want)
	}
	expectError(t, "a walk of a missing folder", fsys.Walk(t.Context(), s, s.Root.Join("absent"), visit), fs.ErrNotExist)
}

func replaceIsNeverSeenHalf(t *testing.T, s Site) {
	versions := []string{"short", strings.Repeat("long", 500)}
	p := s.Write("status", versions[0])
	var done atomic.Bool
	var group sync.WaitGroup
	group.Go(func() {
		for !done.Load() {
			if data, err := fsys.ReadFile(t.Context(), s, p); err != nil || !slices.Contains(versions, string(data)) {
				t.Errorf("read %.20q (%d bytes), %v", data, len(data), err)
				return
			}
		}
	})
	for i := range 11 {
		if err := fsys.ReplaceFile(t.Context(), s, p, []byte(versions[(i+1)%2])); err != nil {
			t.Error(err)
		}
	}
	done.Store(true)
	group.Wait()
	s.Expect(map[string]string{"status": versions[1]})
}
