package keyfield

// The code of a number under the letter g. GNU sort reads it with strtold, as x86's long double.
//
//	one byte for its class, in this order: no number, NaN, -NaN, -inf, negative, zero, positive, inf
//	for a positive number 0.DIGITS * 10^EXPONENT: the exponent plus 8000 (hex) in two bytes, then the digits
//	in pairs, as in number.go; for a negative number the same, flipped
//
// A long double tells apart any two decimals of up to 18 digits, so those are coded as they are written, with
// no arithmetic. Any other number is first rounded to a long double, and then replaced by the shortest decimal
// that rounds to the same. So 0.1 and 0.10000000000000000000001 get one code, and tie as they do in sort.

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"strconv"
)

const (
	floatNoNumber = iota
	floatNaN
	floatNegativeNaN
	floatNegativeInfinity
	floatNegative
	floatZero
	floatPositive
	floatInfinity
)

// The limits of a long double.
const (
	mantissaBits      = 64
	exactDigits       = 18
	maxBinaryExponent = 16384
	minBinaryExponent = -16381 // below it, each step loses a bit of the mantissa
	safeExponent      = 4900   // a power of ten that is well inside the limits
	hopelessExponent  = 5000   // and one that is well outside
)

// maxDigitsRead bounds the arithmetic. Of any later digits it only counts that they are not all 0.
const maxDigitsRead = 120

// AppendFloat appends the code of the number that text starts with, as sort -g reads it.
func AppendFloat(dst, text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0]-'\t' <= '\r'-'\t') {
		text = text[1:]
	}
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	signed := func(plus, minus byte) []byte {
		if negative {
			return append(dst, minus)
		}
		return append(dst, plus)
	}
	var space [maxDigitsRead + 1]byte
	digits, exponent, base := scanFloat(space[:0], text)
	switch {
	case base == 0 && hasPrefixFold(text, "inf"):
		return signed(floatInfinity, floatNegativeInfinity)
	case base == 0 && hasPrefixFold(text, "nan"):
		return signed(floatNaN, floatNegativeNaN)
	case base == 0:
		return append(dst, floatNoNumber)
	case len(digits) > 0 && (base == 16 || len(digits) > exactDigits || max(exponent, -exponent) > safeExponent):
		var infinite bool
		if digits, exponent, infinite = roundToLongDouble(string(digits), exponent, base); infinite {
			return signed(floatInfinity, floatNegativeInfinity)
		}
	}
	if len(digits) == 0 {
		return append(dst, floatZero)
	}
	dst = signed(floatPositive, floatNegative)
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(dst, uint16(exponent+0x8000))
	wholeDigits := number{point: len(digits), end: len(digits)}
	dst = wholeDigits.appendPairs(dst, digits)
	if negative {
		flip(dst[start:])
	}
	return dst
}

func hasPrefixFold(text []byte, word string) bool {
	return len(text) >= len(word) && bytes.EqualFold(text[:len(word)], []byte(word))
}

// scanFloat reads an unsigned number as 0.DIGITS times a power: of 10, or in base 16 of 2.
// The digits, which it appends to space, neither start nor end with 0. base is 0 if there is no number.
func scanFloat(space, text []byte) (digits []byte, exponent, base int) {
	if len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x' {
		if digits, places, rest, found := scanMantissa(space, text[2:], true); found {
			return digits, 4*places + scanExponent(rest, 'p'), 16
		}
	}
	if digits, places, rest, found := scanMantissa(space, text, false); found {
		return digits, places + scanExponent(rest, 'e'), 10
	}
	return nil, 0, 0
}

// scanMantissa reads digits with at most one point. places is how far the point stands after the first that is not 0.
func scanMantissa(space, text []byte, hex bool) (digits []byte, places int, rest []byte, found bool) {
	digits, afterPoint := space, false
	for rest = text; len(rest) > 0; rest = rest[1:] {
		b := rest[0]
		if b == '.' && !afterPoint {
			afterPoint = true
			continue
		}
		if !isDigit(b) && !(hex && (b|0x20)-'a' < 6) {
			break
		}
		found = true
		if len(digits) == 0 && b == '0' {
			if afterPoint {
				places--
			}
			continue
		}
		if !afterPoint {
			places++
		}
		if len(digits) < maxDigitsRead || len(digits) == maxDigitsRead && b != '0' {
			digits = append(digits, b)
		}
	}
	return bytes.TrimRight(digits, "0"), places, rest, found
}

// scanExponent reads the letter, a sign and digits, or returns 0. A huge exponent stays huge, and does not overflow.
func scanExponent(text []byte, letter byte) int {
	if len(text) < 2 || text[0]|0x20 != letter {
		return 0
	}
	sign, from := 1, 1
	if text[1] == '-' {
		sign = -1
	}
	if text[1] == '-' || text[1] == '+' {
		from++
	}
	exponent := 0
	for _, digit := range text[from:skipDigits(text, from)] {
		exponent = min(10*exponent+int(digit-'0'), 1<<40)
	}
	return sign * exponent
}

// roundToLongDouble takes what scanFloat returns, and gives the shortest decimal of the nearest long double in the same form.
func roundToLongDouble(digits string, exponent, base int) (decimal []byte, decimalExponent int, infinite bool) {
	limit, letter := hopelessExponent, "e"
	if base == 16 {
		limit, letter = 4*hopelessExponent, "p"
	}
	if max(exponent, -exponent) > limit {
		return nil, 0, exponent > 0
	}
	value, _, _ := big.ParseFloat("0."+digits+letter+strconv.Itoa(exponent), base, 8*maxDigitsRead, big.ToNearestEven)
	bits := min(mantissaBits, mantissaBits+value.MantExp(nil)-minBinaryExponent)
	if bits <= 0 {
		return nil, 0, false
	}
	value.SetPrec(uint(bits)).SetPrec(mantissaBits)
	if value.MantExp(nil) > maxBinaryExponent {
		return nil, 0, true
	}
	decimal, decimalExponent, _ = scanFloat(nil, value.Append(nil, 'e', -1))
	return decimal, decimalExponent, false
}

func floatCodeLength(code []byte) int {
	if code[0] != floatPositive && code[0] != floatNegative {
		return 1
	}
	return pairsEnd(code, 3, code[0] == floatNegative)
}
