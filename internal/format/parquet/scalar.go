package parquet

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/gostream/gostream/internal/format/rowtext"
)

// A printer appends the text of one decoded value. Numbers come little-endian, and a boolean as a
// byte.
type printer func(dst, value []byte) []byte

// printerFor picks a leaf's printer. An annotation that is not known, or that does not fit the
// stored type, is passed over, as the format asks.
func printerFor(f *field, s rowtext.Style) printer {
	switch f.Type.V {
	case format.Boolean:
		return printBoolean
	case format.Int32, format.Int64:
		return integerPrinter(f, s)
	case format.Int96:
		return func(dst, value []byte) []byte { return s.Moment(dst, int96Time(value), false) }
	case format.Float:
		return func(dst, value []byte) []byte { return s.Float(dst, float(value), 32) }
	case format.Double:
		return func(dst, value []byte) []byte { return s.Float(dst, float(value), 64) }
	default:
		return bytesPrinter(f, s)
	}
}

func integerPrinter(f *field, s rowtext.Style) printer {
	switch t := f.logicalType().(type) {
	case *format.IntType:
		if !t.IsSigned {
			return func(dst, value []byte) []byte { return strconv.AppendUint(dst, unsigned(value), 10) }
		}
	case *format.DecimalType:
		return func(dst, value []byte) []byte { return rowtext.Decimal(dst, signed(value), int(t.Scale)) }
	case *format.DateType:
		return func(dst, value []byte) []byte { return s.Date(dst, signed(value)) }
	case *format.TimeType:
		if unit := durationOf(t.Unit); unit > 0 {
			return func(dst, value []byte) []byte { return s.Time(dst, signed(value), unit) }
		}
	case *format.TimestampType:
		if unit := durationOf(t.Unit); unit > 0 {
			return func(dst, value []byte) []byte { return s.Timestamp(dst, signed(value), unit, t.IsAdjustedToUTC) }
		}
	}
	return printInteger
}

func bytesPrinter(f *field, s rowtext.Style) printer {
	switch t := f.logicalType().(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return s.String
	case *format.DecimalType:
		return func(dst, value []byte) []byte { return rowtext.BigDecimal(dst, value, int(t.Scale)) }
	case *format.UUIDType:
		if f.width() == 16 {
			return s.UUID
		}
	case *format.Float16Type:
		if f.width() == 2 {
			return func(dst, value []byte) []byte { return s.Float(dst, halfFloat(value), 32) }
		}
	case intervalType:
		if f.width() == rowtext.DurationSize {
			return s.Duration
		}
	}
	return s.Bytes
}

func printBoolean(dst, value []byte) []byte { return strconv.AppendBool(dst, value[0] != 0) }
func printInteger(dst, value []byte) []byte { return strconv.AppendInt(dst, signed(value), 10) }

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func unsigned(value []byte) uint64 {
	if len(value) == 4 {
		return uint64(binary.LittleEndian.Uint32(value))
	}
	return binary.LittleEndian.Uint64(value)
}

func float(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(value)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(value))
}

// halfFloat decodes IEEE 754's 16 bits: a sign, five of exponent and ten of fraction.
func halfFloat(value []byte) float64 {
	half := int(binary.LittleEndian.Uint16(value))
	sign, exponent, fraction := float64(1-2*(half>>15)), half>>10&0x1f, float64(half&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(0x400+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// int96Time decodes the timestamp of Impala, Hive and Spark: nanoseconds of the day, then a Julian
// day. The file does not say in which zone.
func int96Time(value []byte) time.Time {
	const julianDayOf1970, microsecondsPerDay = 2440588, 24 * 60 * 60 * 1e6
	nanoseconds, days := signed(value[:8]), signed(value[8:])-julianDayOf1970
	// Spark's sum wraps around near the end of its range, and this one wraps back.
	return time.UnixMicro(days*microsecondsPerDay + nanoseconds/1000).Add(time.Duration(nanoseconds % 1000))
}
