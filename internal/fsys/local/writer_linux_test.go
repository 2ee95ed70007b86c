package local

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gostream/gostream/internal/fsys"
)

func TestALargeFileKeepsNoSpacePastItsEnd(t *testing.T) {
	name := filepath.Join(t.TempDir(), "part")
	w, err := FS{}.Create(t.Context(), fsys.Path{Path: name})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Abort()
	spare := func() int64 {
		var file unix.Stat_t
		if err := unix.Stat(name, &file); err != nil {
			t.Fatal(err)
		}
		return file.Blocks*512 - file.Size
	}
	piece := bytes.Repeat([]byte("row\n"), 250001)
	for range 20 {
		if _, err := w.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(name, &disk); err != nil || (spare() > reserveStep/2) != (disk.Type == unix.EXT4_SUPER_MAGIC) && disk.Type != unix.XFS_SUPER_MAGIC {
		t.Errorf("%d bytes are reserved on a file system of type %x, %v", spare(), disk.Type, err)
	}
	if _, err := io.CopyN(w, strings.NewReader("last"), 4); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(name)
	if err != nil || !bytes.Equal(got, append(bytes.Repeat(piece, 20), "last"...)) || spare() > 1<<20 {
		t.Errorf("%d bytes with %d to spare, %v", len(got), spare(), err)
	}
}
