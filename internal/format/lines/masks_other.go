//go:build !amd64

package lines

func fillMasks(text []byte, a, b byte, masks []uint64) { fillMasksPortable(text, a, b, masks) }
