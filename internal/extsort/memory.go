package extsort

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// mapMemory returns n zero bytes outside the Go heap, which take up memory only once touched.
// It asks for huge pages for the first huge bytes.
//
// Those pay where memory is read at random, or filled as fast as records arrive. Elsewhere small ones
// are the safer choice: a virtual machine gives free huge pages back to its host, and is slow to get them again.
func mapMemory(n, huge int) ([]byte, error) {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(n), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("allocate %d MB for sorting: %w", n>>20, err)
	}
	memory := unsafe.Slice((*byte)(start), n)
	askForHugePages(memory[:huge])
	return memory, nil
}

// freeHugePages gives up the content of the whole huge pages in a part of what mapMemory returned.
// It returns the offset after the last, or zero.
func freeHugePages(memory []byte) int {
	start := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % hugePage)
	end := start + (len(memory)-start)/hugePage*hugePage
	if end <= start {
		return 0
	}
	_ = unix.Madvise(memory[start:end], unix.MADV_DONTNEED) // unmap frees them in any case
	return end
}

// freeSlice lets what is allocated next take the huge pages of a slice in an arena.
func freeSlice[T any](s []T) {
	freeHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0]))))
}

// unmap frees what mapMemory returned, or a part of it that starts at a multiple of hugePage.
func unmap(memory []byte) error {
	if len(memory) == 0 {
		return nil
	}
	return unix.MunmapPtr(unsafe.Pointer(&memory[0]), uintptr(len(memory)))
}

func wholeHugePages(size int) int { return (size + hugePage - 1) &^ (hugePage - 1) }
