package local_test

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/local"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

func TestContract(t *testing.T) {
	fsystest.Contract(t, func(t *testing.T) fsystest.Site { return fsystest.Local(t) })
}

func TestALockHasOneHolderAndFollowsItsFile(t *testing.T) {
	s := fsystest.Local(t)
	p, moved := s.Write("marker", ""), s.Root.Join("moved")
	lock, err := s.Lock(t.Context(), p)
	s.Must(err)
	if _, err := s.Lock(t.Context(), p); !errors.Is(err, fsys.ErrLocked) {
		t.Errorf("a second lock gave %v", err)
	}
	waiting, err := os.Open(p.Path)
	s.Must(err)
	s.Must(s.Rename(t.Context(), p, moved))
	if s.Write("marker", ""); lock.Guards(p) || !lock.Guards(moved) {
		t.Error("the lock did not follow its file")
	}
	s.Must(lock.Close())
	if _, err := local.LockFile(waiting); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("locking a file that has lost its name gave %v", err)
	}
}

func TestListFollowsLinksAndSkipsBrokenOnes(t *testing.T) {
	s := fsystest.Local(t)
	s.Write("file", "12345")
	s.Must(errors.Join(os.Symlink("file", s.Root.Join("link").Path), os.Symlink("absent", s.Root.Join("broken").Path)))
	entries, err := s.List(t.Context(), s.Root)
	if err != nil || len(entries) != 2 || entries[0].IsLink || !entries[1].IsLink || entries[1].Size != 5 {
		t.Errorf("got %+v, %v", entries, err)
	}
}
