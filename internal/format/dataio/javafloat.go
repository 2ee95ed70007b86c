package dataio

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// AppendFloat appends f as Java's Double.toString does, or Float.toString if bitSize is 32:
// 3.0, 0.001, 1.0E7, NaN, Infinity.
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		dst = strconv.AppendFloat(dst, f, 'f', -1, bitSize)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, 'E', -1, bitSize)
	if bytes.IndexByte(text, '.') < 0 {
		// Java prints at least two digits, and takes the nearest: 4.9E-324.
		text = strconv.AppendFloat(buffer[:0], f, 'E', 1, bitSize)
	}
	mark := bytes.IndexByte(text, 'E')
	dst = append(dst, text[:mark+1]...)
	if text[mark+1] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(text[mark+2:], "0")...)
}

// ParseDouble reads a number as Java's Double.parseDouble does. It may have spaces around it
// and a type letter after it, as in " 1.5d". A number that is too large gives infinity.
func ParseDouble(text []byte) (f float64, ok bool) {
	text = bytes.TrimFunc(text, func(r rune) bool { return r <= ' ' })
	if n := len(text); n > 1 && text[n-2] <= '9' && bytes.IndexByte([]byte("dDfF"), text[n-1]) >= 0 {
		text = text[:n-1]
	}
	if string(text) == "-NaN" || string(text) == "+NaN" {
		return math.NaN(), true
	}
	f, err := strconv.ParseFloat(string(text), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// DoubleBits is Java's Double.doubleToLongBits, which gives every NaN the same bits.
func DoubleBits(raw uint64) uint64 {
	if math.IsNaN(math.Float64frombits(raw)) {
		return 0x7ff8 << 48
	}
	return raw
}

// FloatBits is Java's Float.floatToIntBits, which gives every NaN the same bits.
func FloatBits(raw uint32) uint32 {
	if math.IsNaN(float64(math.Float32frombits(raw))) {
		return 0x7fc0 << 16
	}
	return raw
}

// DoubleRank turns a double's bits into a number that sorts as Double.compare
// does: -0.0 before 0.0, and NaN last.
func DoubleRank(raw uint64) uint64 { return rank(DoubleBits(raw)) }

// FloatRank is DoubleRank for a float.
func FloatRank(raw uint32) uint64 { return rank(uint64(FloatBits(raw)) << 32) }

func rank(bits uint64) uint64 {
	const sign = 1 << 63
	if bits&sign != 0 {
		return ^bits
	}
	return bits | sign
}
