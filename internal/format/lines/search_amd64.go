package lines

import "golang.org/x/sys/cpu"

// lengthWithout returns the length of the longest start of text that holds neither a nor b.
func lengthWithout(text []byte, a, b byte) int {
	passed := 0
	if cpu.X86.HasAVX2 {
		passed = passAVX2(text, a, b)
	}
	return passed + lengthWithoutPortable(text[passed:], a, b)
}

// passAVX2 is lengthWithout rounded down to a multiple of 128.
//
//go:noescape
func passAVX2(text []byte, a, b byte) int
