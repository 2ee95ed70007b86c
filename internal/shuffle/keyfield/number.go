package keyfield

// The code of a number, in a sort key:
//
//	zero      80
//	positive  83+n for n digits before the point, or FE and n in four bytes; then the digits up
//	          to the last that is not 0, in pairs: twice the pair, plus 1 if another follows
//	negative  the code of its magnitude, flipped
//
// So 12.5 is 85 19 64: two whole digits, 2*12+1, and 2*50. That is exact at any length, as Hadoop is.
//
// Hadoop's comparison does not stop at the end of the number. Texts of one value come in this order:
//
//	12.0.1  12.0.2   text after a fraction, compared byte by byte, with digits above all others
//	12-a             text after a whole number, by its first byte, if that is below the digits
//	012              a whole number with a leading zero
//	12  12.0  12.00  the plain number
//	12a  12b         text after a whole number, by its first byte, if that is above the digits
//
// All but the plain number get a tail. The last byte of the value's code is moved down or up by one,
// and followed by a byte that no pair has, FF or 00. That puts the code just below or just above the
// plain number, with no other value between, and costs the plain number nothing.
//
// Hadoop's ties are not transitive: 12.0 ties with 12a and with 12b, which differ. No order can have
// all of them. This one agrees with Hadoop on every pair that Hadoop tells apart.

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	zero        = 0x80
	shortNumber = 0x83
	longNumber  = 0xFE

	aboveAllPairs = 0xFF
	belowAllPairs = 0x00
)

// The kinds of tail, in their order.
const (
	tailAfterFraction = iota
	tailAfterWhole
	tailLeadingZero
)

// appendNumber codes a range under -n, and reports whether it is anything but a number.
// An empty range must be a slice of a key that has a byte after it, because Hadoop looks at that.
func appendNumber(dst, text []byte) (code []byte, hasText bool) {
	if code, ok := appendShortInteger(dst, text); ok {
		return code, false
	}
	if len(text) == 0 && cap(text) > 0 && text[:1][0] != '.' && !isDigit(text[:1][0]) {
		text = text[:1]
	}
	start, n := len(dst), parseNumber(text)
	dst = n.appendValue(dst, text)
	plain := len(dst)
	switch hasText = n.stop < len(text); {
	case hasText && n.stop > n.point:
		dst = appendAfterFraction(n.beginTail(dst, false, tailAfterFraction), text[max(n.end, n.point+1):])
	case hasText:
		// Java's bytes are signed. A number that ends the range counts as followed by its own first byte.
		next, own := int8(text[n.stop]), int8('0')
		if n.negative {
			own = '-'
		}
		dst = append(n.beginTail(dst, next >= own, tailAfterWhole), byte(next)^0x80)
	case n.first > 0 && n.first < n.point && n.stop == n.point && !n.negative:
		dst = n.beginTail(dst, false, tailLeadingZero)
	}
	if n.negative && (!n.isZero() || len(dst) > plain) {
		flip(dst[start:])
	}
	return dst, hasText
}

// number locates the parts of the number that a text starts with: a minus sign, digits, a point
// and digits, each optional. Text with no such digits counts as zero.
type number struct {
	negative bool
	first    int // after the sign and the leading zeros
	point    int // after the whole digits
	end      int // after the last digit that is not 0, or first if there is none
	stop     int // after the number
}

func parseNumber(text []byte) (n number) {
	if len(text) > 0 && text[0] == '-' {
		n.first, n.negative = 1, true
	}
	for n.first < len(text) && text[n.first] == '0' {
		n.first++
	}
	n.point = skipDigits(text, n.first)
	n.stop = n.point
	if n.point < len(text) && text[n.point] == '.' {
		n.stop = skipDigits(text, n.point+1)
	}
	for n.end = n.stop; n.end > n.first && text[n.end-1] <= '0'; { // zeros and the point
		n.end--
	}
	return n
}

func (n *number) isZero() bool { return n.end == n.first }

// appendValue appends the code of the number's magnitude.
func (n *number) appendValue(dst, text []byte) []byte {
	if n.isZero() {
		return append(dst, zero)
	}
	if whole := n.point - n.first; whole < longNumber-shortNumber {
		dst = append(dst, byte(shortNumber+whole))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, longNumber), uint32(whole))
	}
	return n.appendPairs(dst, text)
}

// appendPairs appends the code of the digits of a number that is not zero.
func (n *number) appendPairs(dst, text []byte) []byte {
	for i := n.first; i < n.end; i++ {
		if i == n.point {
			i++
		}
		pair := 10 * (text[i] - '0')
		if i++; i == n.point {
			i++
		}
		if i < n.end {
			pair += text[i] - '0'
		}
		dst = append(dst, 2*pair+1)
	}
	dst[len(dst)-1]--
	return dst
}

// beginTail moves the value that ends code to just above or below the plain number.
func (n *number) beginTail(code []byte, above bool, kind byte) []byte {
	step := byte(1)
	if n.isZero() {
		step = 2 // 7F would become 80, plain zero, when it is flipped for a minus sign
	}
	if above {
		code[len(code)-1] += step
		return append(code, belowAllPairs, kind)
	}
	code[len(code)-1] -= step
	return append(code, aboveAllPairs, kind)
}

// appendAfterFraction codes what follows the last digit of a fraction that is not 0. Its end counts
// as endless zeros, so a 0 lies below the end if its run leads to text, and above if to another digit.
func appendAfterFraction(dst, text []byte) []byte {
	const other, zeroBeforeOther, end, zeroBeforeDigit = 1, 2, 3, 4
	zeros := 0
	for _, b := range bytes.TrimRight(text, "0") {
		switch {
		case b == '0':
			zeros++
		case isDigit(b):
			for ; zeros > 0; zeros-- {
				dst = append(dst, zeroBeforeDigit)
			}
			dst = append(dst, b)
		default:
			for ; zeros > 0; zeros-- {
				dst = append(dst, zeroBeforeOther)
			}
			dst = append(dst, other, b)
		}
	}
	return append(dst, end)
}

// appendShortInteger does the work of appendNumber, if packShortInteger takes the text.
func appendShortInteger(dst, text []byte) (code []byte, ok bool) {
	pairs, n := packShortInteger(text)
	if n == 0 {
		return nil, false
	}
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(shortNumber+len(text))), pairs)
	return dst[:len(dst)-8+n], true
}

// packShortInteger codes the digits of a number, sixteen at once, as the n low bytes of pairs. n is 0 unless the
// text is up to sixteen digits, does not start with 0, and has sixteen bytes within its capacity.
func packShortInteger(text []byte) (pairs uint64, n int) {
	if len(text) == 0 || len(text) > 16 || cap(text) < 16 || text[0] == '0' {
		return 0, 0
	}
	padded, mask := (*[16]byte)(text[:16]), &firstBytes[len(text)]
	first := (binary.LittleEndian.Uint64(padded[:]) ^ '0'*ones) & mask[0]
	second := (binary.LittleEndian.Uint64(padded[8:]) ^ '0'*ones) & mask[1]
	if (first|second|(first+(0x80-10)*ones)|(second+(0x80-10)*ones))&topBits != 0 { // a byte is above 9
		return 0, 0
	}
	pairs = joinDigits(first) | joinDigits(second)<<32
	last := uint(bits.Len64(pairs)-1) / 8
	return 2*pairs + ones - 1<<(8*last&63), int(last) + 1
}

// joinDigits turns eight digits, one in each byte, into four bytes that hold two each.
func joinDigits(digits uint64) uint64 {
	joined := (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
	joined = (joined | joined>>8) & 0x0000ffff0000ffff
	return uint64(uint32(joined | joined>>16))
}

// firstBytes[n] keeps the first n bytes of two words.
var firstBytes = func() (masks [17][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func skipDigits(text []byte, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

func isDigit(b byte) bool { return b-'0' <= 9 }
