//go:build !amd64

package lines

func lengthWithout(text []byte, a, b byte) int { return lengthWithoutPortable(text, a, b) }
