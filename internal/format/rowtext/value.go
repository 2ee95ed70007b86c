// Package rowtext writes the rows of typed files, Parquet and Avro, as lines of text: a JSON object
// for each row, or chosen columns with tabs between them. docs/formats.md gives the rules.
package rowtext

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"unicode/utf8"
)

// Style says how a value is written. Each method appends one value to dst.
type Style uint8

// The styles.
const (
	JSON Style = iota
	Bare       // a column between tabs: no quotes, and nothing for null
)

// Null appends a missing value.
func (s Style) Null(dst []byte) []byte {
	if s == Bare {
		return dst
	}
	return append(dst, "null"...)
}

// quote opens or closes text that needs no escapes.
func (s Style) quote(dst []byte) []byte {
	if s == Bare {
		return dst
	}
	return append(dst, '"')
}

// String appends text. Bytes outside ASCII stay as they are.
func (s Style) String(dst, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	dst = s.quote(dst)
	start := 0
	for i, c := range text {
		if c >= ' ' && c != '\\' && c != '"' {
			continue
		}
		dst, start = append(dst, text[start:i]...), i+1
		switch {
		case c == '\t':
			dst = append(dst, `\t`...)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\\':
			dst = append(dst, `\\`...)
		case s == Bare:
			dst = append(dst, c)
		case c == '"':
			dst = append(dst, `\"`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return s.quote(append(dst, text[start:]...))
}

// Bytes appends data as text if it is UTF-8, and else in base64.
func (s Style) Bytes(dst, data []byte) []byte {
	if utf8.Valid(data) {
		return s.String(dst, data)
	}
	return s.quote(base64.StdEncoding.AppendEncode(s.quote(dst), data))
}

// Float appends the fewest digits that tell f from its neighbours of bitSize bits. There is always
// a point or an exponent, so that a JSON parser does not make an integer of it.
func (s Style) Float(dst []byte, f float64, bitSize int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return s.String(dst, []byte("NaN"))
	case math.IsInf(f, 1):
		return s.String(dst, []byte("Infinity"))
	case math.IsInf(f, -1):
		return s.String(dst, []byte("-Infinity"))
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, f, 'f', -1, bitSize); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// UUID appends 16 bytes in the usual five groups.
func (s Style) UUID(dst, id []byte) []byte {
	dst = hex.AppendEncode(s.quote(dst), id[:4])
	for _, group := range [][]byte{id[4:6], id[6:8], id[8:10], id[10:16]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return s.quote(dst)
}

// MaxScale is the most digits after a decimal's point. It is PostgreSQL's limit, the largest of
// the databases that write these files.
const MaxScale = 16383

// Decimal appends unscaled / 10^scale, with scale digits after the point.
func Decimal(dst []byte, unscaled int64, scale int) []byte {
	return placePoint(strconv.AppendInt(dst, unscaled, 10), len(dst), scale)
}

// BigDecimal is Decimal for an unscaled value in big-endian two's complement, of any length.
func BigDecimal(dst, unscaled []byte, scale int) []byte {
	var small int64
	negative := len(unscaled) > 0 && unscaled[0] >= 0x80
	if negative {
		small = -1
	}
	for _, b := range unscaled {
		if small<<8>>8 != small { // The next byte would not fit.
			n := new(big.Int).SetBytes(unscaled)
			if negative {
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
			}
			return placePoint(n.Append(dst, 10), len(dst), scale)
		}
		small = small<<8 | int64(b)
	}
	return Decimal(dst, small, scale)
}

// placePoint puts a point before the last scale digits of the integer at text[start:].
func placePoint(text []byte, start, scale int) []byte {
	if scale <= 0 {
		return text
	}
	if text[start] == '-' {
		start++
	}
	if missing := scale + 1 - (len(text) - start); missing > 0 {
		text = append(text, make([]byte, missing)...)
		copy(text[start+missing:], text[start:])
		for i := range missing {
			text[start+i] = '0'
		}
	}
	point := len(text) - scale
	text = append(text, 0)
	copy(text[point+1:], text[point:])
	text[point] = '.'
	return text
}

// AsKey turns the JSON value at text[start:] into a string, as the key of an object must be.
func AsKey(text []byte, start int) []byte {
	if text[start] == '"' {
		return text
	}
	return JSON.String(text[:start], bytes.Clone(text[start:]))
}
