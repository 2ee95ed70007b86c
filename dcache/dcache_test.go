package dcache

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// tarOf packs members spelt "name=content", "name->target", "name=>hard link's target" or "name/".
func tarOf(members ...string) []byte {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, m := range members {
		h, content := tar.Header{Name: m, Typeflag: tar.TypeDir}, ""
		if name, target, ok := strings.Cut(m, "->"); ok {
			h = tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}
		} else if name, target, ok := strings.Cut(m, "=>"); ok {
			h = tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeLink}
		} else if name, text, ok := strings.Cut(m, "="); ok {
			h, content = tar.Header{Name: name, Size: int64(len(text))}, text
		}
		check(w.WriteHeader(&h))
		must(io.WriteString(w, content))
	}
	check(w.Close())
	return buffer.Bytes()
}

func zipOf(members ...string) []byte {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for _, m := range members {
		name, content, isLink := strings.Cut(m, "->")
		h := zip.FileHeader{Name: name, Method: zip.Deflate}
		if isLink {
			h.SetMode(fs.ModeSymlink)
		} else {
			h.Name, content, _ = strings.Cut(m, "=")
		}
		must(io.WriteString(must(w.CreateHeader(&h)), content))
	}
	check(w.Close())
	return buffer.Bytes()
}

func gzipped(data []byte) []byte {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	must(w.Write(data))
	check(w.Close())
	return buffer.Bytes()
}

// oneFile is a Store in which every location is the same file.
type oneFile []byte

func (oneFile) List(context.Context, string) ([]string, bool, error) { return nil, false, nil }
func (f oneFile) Open(context.Context, string) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(f)), nil
}

// unpackIn unpacks an archive, within a megabyte, into dir/cache/x.
func unpackIn(ctx context.Context, dir, name string, data []byte) error {
	_, err := Localize(ctx, dir+"/cache", []Entry{{name, "x", true}}, Options{Store: oneFile(data), MaxUnpackedBytes: 1 << 20})
	return err
}

func wantFile(t *testing.T, name, content string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != content || err != nil {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, content)
	} else if mode := must(os.Stat(name)).Mode(); mode != fileMode {
		t.Errorf("%s has mode %v", name, mode)
	}
}

func TestAttemptsSeeCopiesUnderTheirNames(t *testing.T) {
	t.Chdir(t.TempDir())
	check(os.MkdirAll("src/sub/empty", 0o700))
	check(os.WriteFile("src/sub/a b", []byte("first"), 0o600))
	check(os.WriteFile("p.ZIP", zipOf("f=zipped"), 0o600))
	cache := must(Localize(t.Context(), "src/cache", []Entry{
		{Source: "src/sub"}, {Source: "src/sub/a b", Name: "deep/alias"}, {Source: "p.ZIP", Archive: true}, {Source: "src/sub/a b", Archive: true},
	}, Options{}))
	check(os.WriteFile("src/sub/a b", []byte("changed"), 0o600))
	for _, attempt := range []string{"one", "two"} {
		check(cache.Link(attempt))
		for _, name := range []string{"sub/a b", "deep/alias", "a b"} {
			wantFile(t, attempt+"/"+name, "first")
		}
		wantFile(t, attempt+"/p.ZIP/f", "zipped")
		must(os.Stat(attempt + "/sub/empty"))
		must(os.OpenFile(attempt+"/deep/private", os.O_CREATE|os.O_EXCL, 0o600)).Close()
	}
}

func TestArchivesOfEveryKind(t *testing.T) {
	members := []string{"./", "bin/run=old", "bin/run=new", "lib->bin", "dangling->nothing", "python->/bin/sh", "python3->python"}
	for name, data := range map[string][]byte{
		"a.zip": zipOf(members...), "a.jar": zipOf(members...), "a.tar": tarOf(append(members, "bin/same=>bin/run")...),
		"a.tgz": gzipped(tarOf(members...)), "a.tar.gz": tarOf(members...),
	} {
		dir := t.TempDir()
		if err := unpackIn(t.Context(), dir, name, data); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		wantFile(t, dir+"/cache/x/lib/run", "new")
		if left := must(os.ReadDir(dir + "/cache")); len(left) != 1 {
			t.Errorf("%s left %v", name, left)
		}
	}
}

func TestNothingLeavesAnArchivesFolder(t *testing.T) {
	dir := t.TempDir()
	check(os.WriteFile(dir+"/outside", []byte("kept"), fileMode&^0o100))
	for _, members := range [][]string{
		{"../../escaped=x"}, {dir + "/escaped=x"}, {"up->../..", "up/escaped=x"}, {"top->" + dir, "top/escaped=x"},
		{"link->../../outside"}, {"link->" + dir + "/escaped"}, {"link->here/../../outside", "here->."}, {"loop->loop"},
	} {
		for name, data := range map[string][]byte{"a.tar": tarOf(members...), "a.zip": zipOf(members...)} {
			if err := unpackIn(t.Context(), dir, name, data); err == nil || !strings.Contains(err.Error(), "entry") {
				t.Errorf("%s of %q gives %v", name, members, err)
			}
			check(os.RemoveAll(dir + "/cache"))
		}
	}
	if unpackIn(t.Context(), dir, "a.tar", tarOf("hard=>../../outside")) == nil {
		t.Error("a hard link to the outside was made")
	}
	if _, err := os.Lstat(dir + "/escaped"); err == nil {
		t.Error("a file escaped")
	}
}

func TestDamagedAndOversizedArchivesAreRefused(t *testing.T) {
	big := "=" + strings.Repeat("0", 600<<10)
	for name, data := range map[string][]byte{"a.zip": zipOf("a"+big, "b"+big), "a.tgz": gzipped(tarOf("a"+big, "b"+big))} {
		if err := unpackIn(t.Context(), t.TempDir(), name, data); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s gives %v, want ErrTooLarge", name, err)
		}
	}
	packed := gzipped(tarOf("a" + big))
	for name, data := range map[string][]byte{
		"no-checksum.tgz": packed[:len(packed)-8], "cut.tar": tarOf("a" + big)[:9000], "text.zip": []byte("text"), "text.tar": []byte("text"),
	} {
		if err := unpackIn(t.Context(), t.TempDir(), name, data); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestBadEntriesAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	check(syscall.Mkfifo("pipe", 0o600))
	check(os.Mkdir("circle", 0o700))
	check(os.Symlink(".", "circle/self"))
	for want, entries := range map[string][]Entry{
		"both be shipped": {{Source: "a/x"}, {Source: "b/x"}}, "inside the task's folder": {{Source: "a", Name: "../a"}},
		`is shipped as "a"`: {{Source: "b", Name: "a/b"}, {Source: "a"}}, "no such file": {{Source: "absent"}},
		"neither a plain file": {{Source: "pipe"}}, "shipping circle": {{Source: "circle"}},
	} {
		if _, err := Localize(t.Context(), t.TempDir(), entries, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %q", entries, err, want)
		}
	}
}

func TestLocalizeStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := unpackIn(ctx, t.TempDir(), "a.tar", tarOf("a=1")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(tarOf("a/", "a/b=1", "c->a", "c/d=>a/b", "e->..", "e/f=1"), false)
	f.Add(zipOf("a/b=1", "c->a", "../d=1"), true)
	f.Fuzz(func(t *testing.T, data []byte, zipped bool) {
		dir, name := t.TempDir(), "a.tar"
		if zipped {
			name = "a.zip"
		}
		unpackIn(t.Context(), dir, name, data)
		for _, pattern := range []string{"/*", "/cache/*"} {
			if found := must(filepath.Glob(dir + pattern)); len(found) != 1 {
				t.Errorf("the archive left its folder: %q", found)
			}
		}
	})
}

func TestArchivesAsOtherToolsWriteThem(t *testing.T) {
	whole := tarOf("d/f=text", "d/g=more")
	for name, data := range map[string][]byte{
		"padded.tgz":      append(gzipped(whole), make([]byte, 3000)...),
		"newline.tgz":     append(gzipped(whole), '\n'),
		"two-streams.tgz": append(gzipped(whole[:700]), gzipped(whole[700:])...),
		"named-twice.tar": tarOf("d/", "d/f=text", "d/f=>d/f", "./d/f=>d/f", "d/"),
	} {
		dir := t.TempDir()
		if err := unpackIn(t.Context(), dir, name, data); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		wantFile(t, dir+"/cache/x/d/f", "text")
	}
	// Only padding may be passed over, and not the second half of the archive.
	damaged := append(gzipped(whole[:1024]), gzipped(whole[1024:])[1:]...)
	if err := unpackIn(t.Context(), t.TempDir(), "damaged.tgz", damaged); err == nil {
		t.Error("half an archive was taken for the whole")
	}
}
