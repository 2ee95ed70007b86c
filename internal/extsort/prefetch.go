//go:build amd64 || arm64

package extsort

// prefetch starts loading the three cache lines from p on. It cannot fault.
//
//go:noescape
func prefetch(p *byte)

// prefetchKey starts loading the header of the record at p, and its key from depth on.
//
//go:noescape
func prefetchKey(p *byte, depth int)

// prefetchEach starts loading the 28 bytes at each offset from base, enough for a long header and a head.
//
//go:noescape
func prefetchEach(base *byte, offsets []uint32)
