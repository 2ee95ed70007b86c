// Package scratch gives a job private temporary folders that do not outlive it for long, even after SIGKILL.
//
// A job holds a lock on each of its folders. The kernel releases it when the process ends, so a
// folder that can be locked is a dead job's. The name holds a hash of the host's, because a folder's
// lock is not seen across NFS. On a disk that has no locks a job runs all the same, but a killed one's folders stay.
package scratch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/local"
)

// Space is one job's temporary folders.
type Space struct {
	dirs  []string
	locks []io.Closer
}

// Open makes a folder in each of localDirs, or else in os.TempDir(), and removes those of dead jobs there.
// As on Hadoop, a local dir that cannot be used is passed over while another can.
func Open(localDirs []string, jobID string) (*Space, error) {
	if len(localDirs) == 0 {
		localDirs = []string{os.TempDir()}
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	prefix := fmt.Sprintf("gostream-%08x-", crc32.ChecksumIEEE([]byte(host)))
	var space Space
	var failures error
	for _, parent := range localDirs {
		reclaim(parent, prefix)
		failures = errors.Join(failures, space.add(parent, prefix+jobID+"-"))
	}
	if len(space.dirs) == 0 {
		return nil, Explain(failures)
	}
	return &space, nil
}

// Explain adds to an error from a temporary file how to put those elsewhere.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (mapreduce.cluster.local.dir sets where temporary files go)", err)
}

// IsFull reports whether err says that a disk, a quota or a file can take no more.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// Dirs returns the absolute names of the folders; there is at least one.
func (s *Space) Dirs() []string { return s.dirs }

// Close removes the folders. A second call does nothing.
func (s *Space) Close() error {
	var err error
	for i, lock := range s.locks {
		err = errors.Join(err, RemoveAll(s.dirs[i]), lock.Close())
	}
	s.locks = nil
	return err
}

func (s *Space) add(parent, prefix string) error {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	for {
		dir, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return err
		}
		lock, err := lockDir(dir)
		if errors.Is(err, fsys.ErrLocked) || errors.Is(err, fs.ErrNotExist) {
			continue // another job took it for a dead one's before we had the lock
		}
		if errors.Is(err, errors.ErrUnsupported) {
			lock, err = io.NopCloser(nil), nil
		}
		if err != nil {
			return errors.Join(err, os.Remove(dir))
		}
		s.dirs, s.locks = append(s.dirs, dir), append(s.locks, lock)
		return nil
	}
}

func lockDir(dir string) (io.Closer, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	return local.LockFile(f)
}

// reclaim removes the folders that this user's dead jobs left in parent.
// It reports nothing: they are no reason for a new job to fail.
func reclaim(parent, prefix string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if lock, err := lockDir(dir); err == nil {
			RemoveAll(dir)
			lock.Close()
		}
	}
}

// RemoveAll is os.RemoveAll that also gets into folders that a command or an archive made read-only.
func RemoveAll(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			os.Chmod(name, 0o700) // what this cannot mend, the second try reports
		}
		return nil
	})
	return os.RemoveAll(dir)
}
