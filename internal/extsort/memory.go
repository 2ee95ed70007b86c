package extsort

import (
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/valyala/bytebufferpool"
	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// minMappedBytes is the size from which a run or a block lies outside the Go heap,
	// where it is freed at once and not at some later collection.
	minMappedBytes = 320 << 10
)

// mapMemory returns n zero bytes outside the Go heap, which take up memory only once touched.
//
// Huge pages pay where memory is read at random, or filled as fast as records arrive. Elsewhere small ones
// are the safer choice, for the reason that pages.go gives.
func mapMemory(n int) ([]byte, error) {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(withGuardPage(n)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("allocate %d MB for sorting: %w", n>>20, err)
	}
	if checking {
		protectGuardPage(unsafe.Slice((*byte)(start), withGuardPage(n)))
	}
	return unsafe.Slice((*byte)(start), n), nil
}

// unmap frees what mapMemory returned.
func unmap(memory []byte) error {
	if len(memory) == 0 {
		return nil
	}
	return unix.MunmapPtr(unsafe.Pointer(&memory[0]), uintptr(withGuardPage(len(memory))))
}

// freeSlice gives up the content of the whole huge pages of a slice in an arena, so that what is allocated next can take them.
func freeSlice[T any](s []T) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
	start := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % hugePage)
	if end := start + (len(memory)-start)/hugePage*hugePage; end > start {
		_ = unix.Madvise(memory[start:end], unix.MADV_DONTNEED) // unmap frees them in any case
	}
}

func wholeHugePages(size int) int { return (size + hugePage - 1) &^ (hugePage - 1) }

// Short-lived buffers come from pools. The capacity doubles from each pool to the next, up to minMappedBytes,
// so that a small block never holds a large buffer. 40 KB, which takes the usual block, is one of the steps.
const smallestPooled = minMappedBytes >> 8

var pools [9]bytebufferpool.Pool

// poolFor returns the number of the first pool whose buffers hold size bytes.
func poolFor(size int) int { return bits.Len(uint(max(size-1, 0) / smallestPooled)) }

// bufferCost returns the memory that newBuffer takes for size bytes.
func bufferCost(size int) int {
	if size+slack > minMappedBytes {
		return size
	}
	return smallestPooled << poolFor(size+slack)
}

// newBuffer returns size bytes of any content, followed by slack. freeBuffer takes them back.
func newBuffer(size int) (*bytebufferpool.ByteBuffer, error) {
	if size+slack <= minMappedBytes {
		b := pooledBuffer(size + slack)
		b.B = b.B[:size]
		return b, nil
	}
	memory, err := mapMemory(size + slack)
	if err != nil {
		return nil, err
	}
	askForHugePages(memory)
	return &bytebufferpool.ByteBuffer{B: memory[:size]}, nil
}

// freeBuffer may be given nil.
func freeBuffer(b *bytebufferpool.ByteBuffer) {
	switch {
	case b == nil:
	case cap(b.B) <= minMappedBytes:
		recycle(b)
	default:
		_ = unmap(b.B[:cap(b.B)]) // fails only for memory that mapMemory did not return
	}
}

// pooledBuffer returns an empty buffer with room for size bytes, at most minMappedBytes.
func pooledBuffer(size int) *bytebufferpool.ByteBuffer {
	pool := poolFor(size)
	b := pools[pool].Get()
	if cap(b.B) != smallestPooled<<pool {
		b.B = make([]byte, 0, smallestPooled<<pool)
	}
	return b
}

// recycle takes back what pooledBuffer returned.
func recycle(b *bytebufferpool.ByteBuffer) {
	if checking {
		poison(b.B)
	}
	b.B = b.B[:cap(b.B)] // a pool learns from lengths which capacities to keep
	pools[poolFor(min(cap(b.B), minMappedBytes))].Put(b)
}
