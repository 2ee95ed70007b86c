//go:build !amd64 && !arm64

package extsort

func prefetch(*byte)               {}
func prefetchKey(*byte, int)       {}
func prefetchEach(*byte, []uint32) {}
