package lines

import "golang.org/x/sys/cpu"

func fillMasks(text []byte, a, b byte, masks []uint64) {
	if cpu.X86.HasAVX2 {
		fillMasksAVX2(text, a, b, masks)
	} else {
		fillMasksPortable(text, a, b, masks)
	}
}

//go:noescape
func fillMasksAVX2(text []byte, a, b byte, masks []uint64)
