package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// WriteBack ignores errors: the kernel keeps them for Sync.
func (w *writer) WriteBack() {
	unix.SyncFileRange(int(w.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

// reserve asks for disk space without changing the file's size, and reports whether it did ask.
//
// On ext4 that spares each write the booking of its blocks, one at a time. Elsewhere it may do harm:
// Btrfs, for one, does not compress such space.
func reserve(f *os.File, offset, length int64) bool {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &disk) != nil || disk.Type != unix.EXT4_SUPER_MAGIC {
		return false
	}
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, length) // a full disk is for the write to report
	return true
}
