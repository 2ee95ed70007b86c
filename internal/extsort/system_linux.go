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

// retireRange frees the memory of a range that has just been read for the last time, and its disk space where that pays.
//
// A hole in data that is not yet written saves the write. One in data on the disk may wait for the device and keep
// the file's readers out, so while the disk has room, such data only leaves the cache.
func retireRange(file SpillFile, offset, length int64) {
	if f, ok := file.(*os.File); ok && writtenOut(f, offset, length) && onRoomyDisk(f) {
		_ = unix.Fadvise(int(f.Fd()), offset, length, unix.FADV_DONTNEED)
		return
	}
	discardRange(file, offset, length)
}

// writtenOut is false where the kernel does not tell: before Linux 6.5, and on file systems that show no cached pages.
func writtenOut(f *os.File, offset, length int64) bool {
	var pages unix.Cachestat_t
	err := unix.Cachestat(uint(f.Fd()), &unix.CachestatRange{Off: uint64(offset), Len: uint64(length)}, &pages, 0)
	return err == nil && pages.Cache > 0 && pages.Dirty == 0
}

func onRoomyDisk(f *os.File) bool {
	var disk unix.Statfs_t
	return unix.Fstatfs(int(f.Fd()), &disk) == nil && disk.Type != unix.TMPFS_MAGIC && disk.Bavail > disk.Blocks/5
}
