package input

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/local"
)

// meetingFS lists a folder named day* only once a number of such listings have been asked for.
type meetingFS struct {
	fsys.FS
	missing atomic.Int64
	met     chan struct{}
}

func (m *meetingFS) List(ctx context.Context, p fsys.Path) ([]fsys.Info, error) {
	if strings.HasPrefix(p.Base(), "day") {
		if m.missing.Add(-1) == 0 {
			close(m.met)
		}
		select {
		case <-m.met:
		case <-ctx.Done():
			return nil, fmt.Errorf("%s was listed alone", p)
		}
	}
	return m.FS.List(ctx, p)
}

func TestFoldersAreListedAtOnceAndKeepTheirOrder(t *testing.T) {
	const days = 8
	dir := t.TempDir()
	var folders, want []fsys.Path
	for i := range days {
		folder := filepath.Join(dir, fmt.Sprint("day", i))
		must(t, os.Mkdir(folder, 0o777))
		folders, want = append(folders, fsys.Local(folder)), append(want, save(t, folder, "a", "1\n"), save(t, folder, "b", "2\n"))
	}
	for name, config := range map[string]Config{
		"paths":            {Paths: folders},
		"recursion":        {Paths: []fsys.Path{fsys.Local(dir)}, Recursive: true},
		"matching folders": {Paths: []fsys.Path{fsys.Local(dir + "/day*")}},
		"matching files":   {Paths: []fsys.Path{fsys.Local(dir + "/day*/[ab]")}},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		files := &meetingFS{FS: local.FS{}, met: make(chan struct{})}
		files.missing.Store(days)
		listed, err := list(ctx, files, config)
		must(t, err)
		var got []fsys.Path
		for _, file := range listed.files {
			got = append(got, file.Path)
		}
		wantEqual(t, name, got, want)
	}
}
