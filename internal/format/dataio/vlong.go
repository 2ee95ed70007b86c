package dataio

import "math/bits"

// A vlong is Hadoop's variable-length integer. From -112 to 127 it is one signed byte. Any other
// starts with a byte that gives its sign and its size k: -112-k if it is positive, -120-k if not.
// Then come k big-endian bytes of the number, or of its complement if it is negative.
//
//	  5   05
//	300   8e 01 2c    8e is -114, so k is 2
//	-300  86 01 2b    86 is -122, so k is 2; 012b is the complement of -300
const (
	positiveBase = -112
	negativeBase = -120
)

// AppendVLong appends n as Hadoop's variable-length integer.
func AppendVLong(dst []byte, n int64) []byte {
	if n >= positiveBase && n <= 127 {
		return append(dst, byte(n))
	}
	base := positiveBase
	if n < 0 {
		base, n = negativeBase, ^n
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	dst = append(dst, byte(base-size))
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}

// VLongSize is the size of the vlong that starts with first.
func VLongSize(first byte) int {
	switch mark := int(int8(first)); {
	case mark >= positiveBase:
		return 1
	case mark >= negativeBase:
		return 1 + positiveBase - mark
	default:
		return 1 + negativeBase - mark
	}
}

// VLong decodes data, which must be exactly one vlong.
func VLong(data []byte) int64 {
	if len(data) == 1 {
		return int64(int8(data[0]))
	}
	var n int64
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	if int8(data[0]) < negativeBase {
		return ^n
	}
	return n
}

// AppendString appends the length of text as a vlong, then text.
func AppendString(dst, text []byte) []byte {
	return append(AppendVLong(dst, int64(len(text))), text...)
}
