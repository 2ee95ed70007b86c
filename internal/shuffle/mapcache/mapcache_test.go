package mapcache

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/local"
)

func must(t testing.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func newFolder(t testing.TB) Folder {
	return Folder{local.FS{}, fsys.Local(t.TempDir()).Join("kept")}
}

func nameOf(text string) Name { return Name{DigestOf("recipe"), DigestOf(text)} }

// put stores an entry whose one output is text.
func put(t testing.TB, f Folder, text string) fsys.Path {
	t.Helper()
	draft := f.NewDraft(t.Context(), nameOf(text))
	io.WriteString(draft, text)
	must(t, draft.Publish(t.Context(), Summary{Outputs: []Output{{Printed: draft.EndSection()}}}))
	return f.pathOf(nameOf(text))
}

type memorySpool struct{ bytes.Buffer }

func (m *memorySpool) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, offset)
}

func fetch(t testing.TB, f Folder, name Name) (*Entry, error) {
	return f.Fetch(t.Context(), name, func() (Spool, error) { return &memorySpool{}, nil })
}

func text(t testing.TB, e *Entry, s Section) string {
	t.Helper()
	content, err := io.ReadAll(e.Open(s))
	must(t, err)
	return string(content)
}

func TestSectionsComeBackAsTheyWereWritten(t *testing.T) {
	f, name := newFolder(t), nameOf("x")
	want := []string{"", "no line end", strings.Repeat("more than one block\n", 30_000), "", rand.Text() + "\n"}
	for len(want[4]) < 3*blockBytes { // which does not shrink
		want[4] += rand.Text() + rand.Text() + rand.Text() + rand.Text()
	}
	draft := f.NewDraft(t.Context(), name)
	var summary Summary
	for part, printed := range want {
		io.WriteString(draft, printed)
		summary.Outputs = append(summary.Outputs, Output{part, draft.EndSection()})
	}
	if _, err := fetch(t, f, name); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a draft is found: %v", err)
	}
	must(t, draft.Publish(t.Context(), summary))
	draft.Discard()
	entry, err := fetch(t, f, name)
	must(t, err)
	for part, printed := range want {
		if output := entry.Outputs[part]; output.Part != part || text(t, entry, output.Printed) != printed {
			t.Errorf("output %d has changed", part)
		}
	}
	if stored := entry.Outputs[2].Printed.Length; stored > int64(len(want[2]))/2 {
		t.Errorf("%d bytes of one line repeated take %d", len(want[2]), stored)
	}
}

func TestAnyDamageIsFound(t *testing.T) {
	f := newFolder(t)
	sound, err := os.ReadFile(put(t, f, "a\t1\n").Path)
	must(t, err)
	another, err := os.ReadFile(put(t, f, "b\t2\n").Path)
	must(t, err)
	damaged := [][]byte{another, append(slices.Clone(sound), 0), append([]byte{0}, sound...), make([]byte, len(sound))}
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1 << (i % 8)
		damaged = append(damaged, flipped, sound[:i])
	}
	for i, content := range damaged {
		if _, err := check(bytes.NewReader(content), int64(len(content)), nameOf("a\t1\n").Key); !errors.Is(err, ErrDamaged) {
			t.Errorf("damage %d gave %v", i, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	sound, err := os.ReadFile(put(f, newFolder(f), "a\t1\n").Path)
	must(f, err)
	f.Add(sound)
	f.Fuzz(func(t *testing.T, content []byte) {
		entry, err := check(bytes.NewReader(content), int64(len(content)), nameOf("a\t1\n").Key)
		if err == nil && text(t, entry, entry.Outputs[0].Printed) != "a\t1\n" || err != nil && !errors.Is(err, ErrDamaged) {
			t.Errorf("got %+v, %v", entry, err)
		}
	})
}

func TestDigestsTellValuesApartAndNeverChange(t *testing.T) {
	type pair struct{ A, B string }
	seen := map[Digest]bool{}
	for _, value := range []any{pair{"a", ""}, pair{"", "a"}, pair{"\xff", ""}, pair{"\xfe", ""}, []string{"a", "b"}, []string{"a,b"}, []string{`a","b`},
		map[string]string{"a": "b"}, map[string]string{"ab": ""}, map[string]string{"ab": "", "": ""}, struct{ P *int }{new(0)}, struct{ P *int }{}} {
		if digest := DigestOf(value); seen[digest] {
			t.Errorf("%#v has the digest of another value", value)
		} else {
			seen[digest] = true
		}
	}
	// printf '[{A:"a",}["\\"k\\",1,",]]' | sha256sum
	if got := DigestOf(pair{"a", ""}, map[string]int{"k": 1}); got != "8ad04ce69c8ad4e3c615394e8e064c56" {
		t.Errorf("the digest is now %s, which would empty every cache", got)
	}
}

func TestTheStoredExampleOpens(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../../testdata/cache")))
	f := Folder{local.FS{}, fsys.Local(dir)}
	files, err := f.Files(t.Context())
	if err != nil || len(files) != 1 {
		t.Fatalf("it holds %v, %v", files, err)
	}
	entry, err := fetch(t, f, Name{files[0].Recipe, Digest(strings.TrimSuffix(files[0].Path.Base(), entrySuffix))})
	must(t, err)
	if len(entry.Outputs) != 1 || text(t, entry, entry.Outputs[0].Printed) != "to\t1\nbe\t1\nor\t1\n" ||
		len(entry.SideFiles) != 1 || entry.SideFiles[0].Name != "note" || text(t, entry, entry.SideFiles[0].Content) != "a side file\n" ||
		entry.Program != "map.sh" || entry.Reported["words"]["seen"] != 3 || entry.Counted["Map-Reduce Framework"]["Map input records"] != 1 {
		t.Errorf("the entry is %+v", entry.Summary)
	}
}

func TestPruneGoesByLastUse(t *testing.T) {
	for _, test := range []struct {
		days, entries int
		want          []string
	}{{99, 99, []string{"d", "a", "b", "c"}}, {3, 99, []string{"d", "a", "b"}}, {99, 2, []string{"d", "a"}}, {99, 0, nil}} {
		f, texts := newFolder(t), map[fsys.Path]string{}
		for i, text := range []string{"a", "b", "c", "d"} {
			file := put(t, f, text)
			texts[file] = text
			must(t, f.FS.SetModTime(t.Context(), file, time.Now().Add(-time.Duration(1+2*i)*18*time.Hour)))
		}
		f.MarkUsed(t.Context(), nameOf("d"))
		files, err := f.Files(t.Context())
		must(t, err)
		_, err = f.Prune(t.Context(), Limits{time.Now().AddDate(0, 0, -test.days), int64(test.entries) * files[0].Size})
		must(t, err)
		files, err = f.Files(t.Context())
		must(t, err)
		var left []string
		for _, file := range files {
			left = append(left, texts[file.Path])
		}
		if !slices.Equal(left, test.want) {
			t.Errorf("%+v left %q", test, left)
		}
	}
}

func TestPruneRemovesOnlyAbandonedDrafts(t *testing.T) {
	f := newFolder(t)
	old, live := f.NewDraft(t.Context(), nameOf("a")), f.NewDraft(t.Context(), nameOf("b"))
	defer old.Discard()
	must(t, f.FS.SetModTime(t.Context(), old.path, time.Now().Add(-2*abandonedAfter)))
	if removed, err := f.Prune(t.Context(), Limits{Bytes: math.MaxInt64}); err != nil || len(removed) != 1 || removed[0].Path != old.path {
		t.Errorf("removed %v, %v", removed, err)
	}
	must(t, live.Publish(t.Context(), Summary{}))
}

func TestPruneSparesAllThatItDidNotMake(t *testing.T) {
	f, elsewhere := newFolder(t), t.TempDir()
	entry := put(t, f, "a")
	recipe, root, likeAnEntry := entry.Dir().Path, f.root().Path, nameOf("b").Key+entrySuffix
	theirs := map[string]bool{}
	for _, name := range []string{f.Dir.Path + "/" + string(likeAnEntry), root + "/notes", root + "/mine/" + string(likeAnEntry), recipe + "/world.map",
		entry.Path + ".bak", recipe + "/" + string(likeAnEntry) + "/inside", elsewhere + "/" + string(likeAnEntry)} {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, nil, 0o600))
		theirs[name] = true
	}
	for link, target := range map[string]string{root + "/" + string(DigestOf("c")): elsewhere, f.pathOf(nameOf("c")).Path: root + "/notes"} {
		must(t, os.Symlink(target, link))
		theirs[link] = true
	}
	if removed, err := f.Prune(t.Context(), Limits{}); err != nil || len(removed) != 1 || removed[0].Path != entry {
		t.Errorf("removed %v, %v", removed, err)
	}
	for name := range maps.Keys(theirs) {
		if _, err := os.Lstat(name); err != nil {
			t.Error(err)
		}
	}
}

func TestTheFolderIsPrivateUnlessTheUmaskSharesIt(t *testing.T) {
	for umask, want := range map[fs.FileMode]fs.FileMode{0o022: 0o700, 0o027: 0o700, 0o077: 0o700, 0o002: 0o770, 0o007: 0o770, 0: 0o777} {
		f := newFolder(t)
		f.FS = local.FS{Umask: &umask}
		entry := put(t, f, "a")
		for path, want := range map[fsys.Path]fs.FileMode{f.Dir: want, f.root(): want, entry.Dir(): want, entry: want & 0o666} {
			if info, err := os.Stat(path.Path); err != nil || info.Mode().Perm() != want {
				t.Errorf("with umask %03o, %s has %v, want %v (%v)", umask, path, info.Mode(), want, err)
			}
		}
	}
}
