package local

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/gostream/gostream/internal/fsys"
)

// LockFile locks an open file or folder as fsys.FS.Lock does, and owns f from then on.
// It fails with fs.ErrNotExist if the last holder removed or renamed f, so that
// whoever gets the lock has the file that has the name. On a disk with no locks it fails with errors.ErrUnsupported.
func LockFile(f *os.File) (fsys.Lock, error) {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	switch {
	case err == syscall.EWOULDBLOCK:
		err = fsys.ErrLocked
	case err == syscall.ENOLCK: // NFS with no lock daemon. ENOSYS, of Lustre with noflock, matches already.
		err = errors.ErrUnsupported
	case err == nil && !(lock{f}).Guards(fsys.Local(f.Name())):
		err = fs.ErrNotExist
	}
	if err != nil {
		f.Close()
		return nil, &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
	return lock{f}, nil
}

type lock struct{ file *os.File }

func (l lock) Guards(p fsys.Path) bool {
	locked, err := l.file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(p.Path)
	return err == nil && os.SameFile(locked, named)
}

// Close unlocks first, since a child between fork and exec shares the descriptor.
func (l lock) Close() error {
	return errors.Join(syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN), l.file.Close())
}
