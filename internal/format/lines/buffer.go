package lines

import (
	"fmt"
	"runtime"

	"github.com/valyala/bytebufferpool"
	"golang.org/x/sys/unix"
)

// maxPooled is the size up to which a Buffer lies on the Go heap, and is kept for the next one.
const maxPooled = 4 * BlockSize

var pool bytebufferpool.Pool

// Buffer holds lines, of which one may be hundreds of megabytes long. So large a buffer lies outside the
// Go heap. There its room takes no memory until it is filled, and what it has outgrown is freed at once.
type Buffer struct {
	B []byte // may be appended to; valid until Grow or Release

	pooled  *bytebufferpool.ByteBuffer
	mapped  []byte
	cleanup runtime.Cleanup // frees mapped if the Buffer is dropped without Release
}

// NewBuffer returns an empty Buffer.
func NewBuffer() *Buffer {
	pooled := pool.Get()
	return &Buffer{B: pooled.B, pooled: pooled}
}

// Grow raises the capacity of B to at least size, and to no less than the pool's other users need, and keeps its content.
func (b *Buffer) Grow(size int) error {
	if size <= cap(b.B) {
		return nil
	}
	if size <= maxPooled {
		b.B = append(make([]byte, 0, max(size, BlockSize)), b.B...)
		b.pooled.B = b.B
		return nil
	}
	mapped, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return fmt.Errorf("allocate %d MB for a long record: %w", size>>20, err)
	}
	b.B = append(mapped[:0], b.B...)
	b.unmap()
	b.mapped, b.cleanup = mapped, runtime.AddCleanup(b, unmap, mapped)
	return nil
}

// Release gives the memory back. The Buffer must not be used again.
func (b *Buffer) Release() {
	if b.mapped == nil && cap(b.B) <= maxPooled {
		b.pooled.B = b.B
	}
	b.unmap()
	b.pooled.B = b.pooled.B[:cap(b.pooled.B)] // the pool keeps buffers of the lengths that it is given
	pool.Put(b.pooled)
	b.B, b.pooled = nil, nil
}

func (b *Buffer) unmap() {
	if b.mapped != nil {
		b.cleanup.Stop()
		unmap(b.mapped)
		b.mapped = nil
	}
}

func unmap(mapped []byte) {
	_ = unix.Munmap(mapped) // fails only for memory that Mmap did not return
}
