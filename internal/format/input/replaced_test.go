package input

import (
	"context"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
)

// tagged gives every file an ETag, as a bucket does.
type tagged struct {
	fsys.FS
	etag string
}

func (b tagged) Stat(ctx context.Context, p fsys.Path) (fsys.Info, error) {
	info, err := b.FS.Stat(ctx, p)
	info.Version = fsys.Version{Size: info.Size, ETag: b.etag}
	return info, err
}

func TestAnObjectThatKeepsItsSizeAndTimeIsToldByItsETag(t *testing.T) {
	listed := tagged{disk(0), "first"}
	piece := inInputOrder(t, listed, Config{Paths: []fsys.Path{save(t, t.TempDir(), "in", "row\n")}})[0].Pieces[0]
	must(t, CheckUnchanged(t.Context(), listed, piece))
	wantError(t, CheckUnchanged(t.Context(), tagged{disk(0), "second"}, piece), "has changed")
}
