package extsort

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// askForHugePages is advice: without huge pages the sort is only slower.
func askForHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

// takeSmallPages fills memory with small pages, at half the cost of a fault for each. It fails before Linux 5.14.
// The steps are short because a call holds up the mappings of all other threads.
func takeSmallPages(memory []byte) bool {
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // fails if the kernel has no huge pages anyway
	for step := range slices.Chunk(memory, hugePage/4) {
		if unix.Madvise(step, unix.MADV_POPULATE_WRITE) != nil {
			return false
		}
	}
	return true
}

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
