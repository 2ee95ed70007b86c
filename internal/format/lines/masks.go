package lines

import "encoding/binary"

// findBoth returns two masks for each 64 bytes of text: bit i of the first is set where byte i
// is a, and of the second where it is b. The result is a prefix of masks.
func findBoth(text []byte, a, b byte, masks []uint64) []uint64 {
	whole := len(text) &^ 63
	n := whole / 32
	fillMasks(text[:whole], a, b, masks[:n])
	if whole < len(text) {
		var padded [64]byte
		valid := uint64(1)<<copy(padded[:], text[whole:]) - 1
		fillMasks(padded[:], a, b, masks[n:n+2])
		masks[n] &= valid
		masks[n+1] &= valid
		n += 2
	}
	return masks[:n]
}

// fillMasksPortable is fillMasks for any processor. The length of text is a multiple of 64.
func fillMasksPortable(text []byte, a, b byte, masks []uint64) {
	const everyByte = 0x0101010101010101
	for ; len(text) >= 64; text, masks = text[64:], masks[2:] {
		var first, second uint64
		for i := 0; i < 64; i += 8 {
			word := binary.LittleEndian.Uint64(text[i:])
			first |= zeroBytes(word^everyByte*uint64(a)) << i
			second |= zeroBytes(word^everyByte*uint64(b)) << i
		}
		masks[0], masks[1] = first, second
	}
}

// zeroBytes sets bit i of its result if byte i of word is zero.
func zeroBytes(word uint64) uint64 {
	const low7 = 0x7f7f7f7f7f7f7f7f
	highBits := ^((word&low7 + low7) | word | low7)
	return highBits * 0x0002040810204081 >> 56
}
