package extsort

import (
	"os"

	"golang.org/x/sys/unix"
)

// askForHugePages is advice: without huge pages the sort is only slower.
func askForHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

// discardRange frees disk space early where the file system can. Closing the file frees it in any case.
func discardRange(file SpillFile, offset, length int64) {
	if f, ok := file.(*os.File); ok {
		_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
	}
}

// shortOfRoom reports whether less than a fifth of a file's disk is free, or the file takes up memory.
func shortOfRoom(file SpillFile) bool {
	f, ok := file.(*os.File)
	var disk unix.Statfs_t
	return ok && unix.Fstatfs(int(f.Fd()), &disk) == nil && (disk.Type == unix.TMPFS_MAGIC || disk.Bavail < disk.Blocks/5)
}
