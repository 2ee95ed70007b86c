package tbfile

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/local"
)

const pair = "\x07\x00\x00\x00\x02hi\x09\x02\x01\xff"

func TestDumpGivesEveryMatchInOrder(t *testing.T) {
	ctx, files, dir := t.Context(), local.FS{}, fsys.Local(t.TempDir()).Join("new")
	if err := Load(ctx, files, dir.Join("b.seq"), strings.NewReader(pair+pair), 1<<20); err != nil {
		t.Fatal(err)
	}
	if err := fsys.WriteFile(ctx, files, dir.Join("a.txt"), []byte("\xff\r\n")); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	want := "\x04\x00\x00\x00\x00\x00\x00\x00\x00\x07\x00\x00\x00\x01\xff" + pair + pair
	if err := Dump(ctx, files, dir.Join("*"), &out, 1<<20); err != nil || out.String() != want {
		t.Errorf("dumped %q, %v, want %q", &out, err, want)
	}
	if err := Load(ctx, files, dir.Join("a.txt"), strings.NewReader(pair), 1<<20); err == nil {
		t.Error("a file was overwritten")
	}
}

func TestTruncatedInputLoadsNothing(t *testing.T) {
	dir := t.TempDir()
	err := Load(t.Context(), local.FS{}, fsys.Local(dir).Join("x.seq"), strings.NewReader(pair+pair[:7]), 1<<20)
	if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "truncated") || len(left) > 0 {
		t.Errorf("%v, leaving %v", err, left)
	}
}
