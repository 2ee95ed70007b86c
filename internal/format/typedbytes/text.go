package typedbytes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"

	"github.com/gostream/gostream/internal/format/dataio"
)

// AppendText appends value as Java prints it. The value must pass Check.
func AppendText(dst, value []byte) []byte {
	code, body := value[0], value[1:]
	switch code {
	case String:
		return append(dst, body[4:]...)
	case Vector, List:
		dst = append(dst, '[')
		for rest := elements(value); len(rest) > 0; {
			var element []byte
			element, rest = cut(rest)
			if dst = AppendText(dst, element); len(rest) > 0 {
				dst = append(dst, ", "...)
			}
		}
		return append(dst, ']')
	case Map:
		dst = append(dst, '{')
		for i, e := range entries(value) {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = AppendText(append(AppendText(dst, e.key), '='), e.value)
		}
		return append(dst, '}')
	}
	if isCounted(code) {
		return hex.AppendEncode(dst, body[4:])
	}
	return AppendScalar(dst, code, body)
}

// AppendScalar prints the body of a value whose code is from Byte to Double.
func AppendScalar(dst []byte, code byte, body []byte) []byte {
	switch code {
	case Byte:
		return strconv.AppendInt(dst, int64(int8(body[0])), 10)
	case Boolean:
		return strconv.AppendBool(dst, body[0] != 0)
	case Int:
		return strconv.AppendInt(dst, int64(dataio.Int32(body)), 10)
	case Long:
		return strconv.AppendInt(dst, int64(binary.BigEndian.Uint64(body)), 10)
	case Float:
		return dataio.AppendFloat(dst, float64(math.Float32frombits(binary.BigEndian.Uint32(body))), 32)
	default:
		return dataio.AppendFloat(dst, math.Float64frombits(binary.BigEndian.Uint64(body)), 64)
	}
}

// elements returns the encoded values inside a container.
func elements(container []byte) []byte {
	if container[0] == List {
		return container[1 : len(container)-1]
	}
	return container[5:]
}

// cut splits the first value from a series of values that have passed Check.
func cut(values []byte) (first, rest []byte) {
	s := scanner{in: dataio.Over(values), limit: maxValueSize}
	end, _ := s.skip(0, 0)
	return values[:end], values[end:]
}

type entry struct{ key, value []byte }

// entries lists a map in the order in which Hadoop prints it: sorted by key, and with only
// the last value of a key that repeats.
func entries(encoded []byte) []entry {
	var list []entry
	for rest := elements(encoded); len(rest) > 0; {
		var e entry
		e.key, rest = cut(rest)
		e.value, rest = cut(rest)
		list = append(list, e)
	}
	slices.Reverse(list)
	slices.SortStableFunc(list, func(a, b entry) int { return compare(a.key, b.key) })
	return slices.CompactFunc(list, func(a, b entry) bool { return compare(a.key, b.key) == 0 })
}

// compare orders values of one code as Java does. Values that Java cannot
// compare go by their encoding.
func compare(a, b []byte) int {
	switch code := a[0]; {
	case code != b[0] || code == Vector || code == List || code == Map:
		return bytes.Compare(a, b)
	case code == String:
		return dataio.CompareStrings(a[5:], b[5:])
	case isCounted(code):
		return bytes.Compare(a[5:], b[5:])
	case code == Float:
		return cmp.Compare(dataio.FloatRank(binary.BigEndian.Uint32(a[1:])), dataio.FloatRank(binary.BigEndian.Uint32(b[1:])))
	case code == Double:
		return cmp.Compare(dataio.DoubleRank(binary.BigEndian.Uint64(a[1:])), dataio.DoubleRank(binary.BigEndian.Uint64(b[1:])))
	default:
		return cmp.Or(cmp.Compare(int8(a[1]), int8(b[1])), bytes.Compare(a, b))
	}
}
