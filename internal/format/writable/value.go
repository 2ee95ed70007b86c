// Package writable holds the keys and values of records.
//
// In Hadoop each key and value is an object of a Java class such as Text or LongWritable, called a Writable.
// Its class decides how it is printed, how it sorts, which reducer it is hashed to, and how it is stored.
// This package does the same for the common classes, so that results match: the Long 10 sorts after
// the Long 9, while the Text "10" sorts before the Text "9". Jobs of plain lines only ever meet Text.
package writable

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/typedbytes"
)

// Value is a key or a value. Data is the content for Text, Bytes and TypedBytes,
// and the serialized form for the others. Methods rely on Data being well
// formed, so bytes from outside go through Parse.
type Value struct {
	Type Type
	Data []byte
}

// Reader yields records, then io.EOF. Their Data is valid until the next call.
type Reader interface {
	Next() (key, value Value, err error)
}

// Writer takes records. It does not keep their Data.
type Writer interface {
	Write(key, value Value) error
}

// TextOf returns data as a Text.
func TextOf(data []byte) Value { return Value{Type: Text, Data: data} }

// LongOf returns n as a Long that lives in buffer.
func LongOf(buffer *[8]byte, n int64) Value {
	binary.BigEndian.PutUint64(buffer[:], uint64(n))
	return Value{Type: Long, Data: buffer[:]}
}

// IntOf returns n as an Int that lives in buffer.
func IntOf(buffer *[8]byte, n int32) Value {
	binary.BigEndian.PutUint32(buffer[:], uint32(n))
	return Value{Type: Int, Data: buffer[:4]}
}

// Integer returns the number in a Byte, Int, Long, VInt or VLong.
func (v Value) Integer() int64 {
	switch v.Type {
	case Byte:
		return int64(int8(v.Data[0]))
	case Int:
		return int64(dataio.Int32(v.Data))
	case Long:
		return int64(binary.BigEndian.Uint64(v.Data))
	default:
		return dataio.VLong(v.Data)
	}
}

// AppendText appends what Java's toString gives.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Type {
	case Text:
		return append(dst, v.Data...)
	case Bytes:
		for i := range v.Data {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = hex.AppendEncode(dst, v.Data[i:i+1])
		}
		return dst
	case TypedBytes:
		return typedbytes.AppendText(dst, v.Data)
	case Null:
		return append(dst, "(null)"...)
	case VInt, VLong:
		return strconv.AppendInt(dst, v.Integer(), 10)
	default:
		return typedbytes.AppendScalar(dst, v.Type.code(), v.Data)
	}
}

// TextIn returns v as text, as AppendText does, without allocating. The result is v's own Data if v is
// a Text, and otherwise lies in *scratch, which is overwritten.
func (v Value) TextIn(scratch *[]byte) []byte {
	if v.Type == Text {
		return v.Data
	}
	*scratch = v.AppendText((*scratch)[:0])
	return *scratch
}

// Quote returns the start of v's text in quotes, for a message.
func (v Value) Quote() string {
	const limit = 200
	var scratch []byte
	text := v.TextIn(&scratch)
	if len(text) > limit {
		return strconv.Quote(string(text[:limit])) + "..."
	}
	return strconv.Quote(string(text))
}

// AppendSortKey appends bytes that bytes.Compare orders as Hadoop orders values of v's class.
func (v Value) AppendSortKey(dst []byte) []byte {
	switch v.Type {
	case Byte, Int, Long, VInt, VLong:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Integer())^(1<<63))
	case Float:
		return binary.BigEndian.AppendUint64(dst, dataio.FloatRank(binary.BigEndian.Uint32(v.Data)))
	case Double:
		return binary.BigEndian.AppendUint64(dst, dataio.DoubleRank(binary.BigEndian.Uint64(v.Data)))
	default:
		return append(dst, v.Data...)
	}
}

// Hash returns what Java's hashCode gives.
func (v Value) Hash() int32 {
	switch v.Type {
	case Text, Bytes, TypedBytes:
		return hashBytes(v.Data)
	case Null:
		return 0
	case Boolean:
		if v.Data[0] != 0 {
			return 0
		}
		return 1
	case Float:
		return int32(dataio.FloatBits(binary.BigEndian.Uint32(v.Data)))
	case Double:
		return int32(dataio.DoubleBits(binary.BigEndian.Uint64(v.Data)))
	default:
		return int32(v.Integer())
	}
}

// hashBytes is Hadoop's hash of a byte string: from 1, each signed byte is added to
// 31 times the hash so far.
func hashBytes(data []byte) int32 {
	hash := int32(1)
	for ; len(data) >= 4; data = data[4:] {
		// Four steps at once, so that the multiplications overlap.
		hash = hash*(31*31*31*31) + int32(int8(data[0]))*(31*31*31) + int32(int8(data[1]))*(31*31) +
			int32(int8(data[2]))*31 + int32(int8(data[3]))
	}
	for _, b := range data {
		hash = 31*hash + int32(int8(b))
	}
	return hash
}
