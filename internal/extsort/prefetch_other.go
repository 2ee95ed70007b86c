//go:build !amd64 && !arm64

package extsort

func prefetch(*byte)               {}
func prefetchEach(*byte, []uint32) {}
