package writable

import (
	"encoding/binary"
	"fmt"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/typedbytes"
)

// Parse checks that serialized is one whole value of type t. The result points
// into serialized.
func Parse(t Type, serialized []byte) (Value, error) {
	in := dataio.Over(serialized)
	var size int64
	var err error
	switch t {
	case Text:
		size, err = in.VLong()
	case Bytes, TypedBytes:
		var n int
		n, err = in.Int32()
		size = int64(n)
	case VInt, VLong:
		if size = 1; len(serialized) > 0 {
			size = int64(dataio.VLongSize(serialized[0]))
		}
	case Byte, Boolean:
		size = 1
	case Int, Float:
		size = 4
	case Long, Double:
		size = 8
	}
	data := serialized[in.Offset():]
	if err != nil || int64(len(data)) != size {
		return Value{}, fmt.Errorf("%d bytes are not a serialized %s", len(serialized), t)
	}
	if t == TypedBytes {
		if err := typedbytes.Check(data); err != nil {
			return Value{}, fmt.Errorf("bad %s: %w", t, err)
		}
	}
	return Value{Type: t, Data: data}, nil
}

// AppendSerialized appends the form in which Hadoop stores v, as in a SequenceFile.
func (v Value) AppendSerialized(dst []byte) []byte {
	switch v.Type {
	case Text:
		return dataio.AppendString(dst, v.Data)
	case Bytes, TypedBytes:
		return dataio.AppendCounted(dst, v.Data)
	default:
		return append(dst, v.Data...)
	}
}

// AppendTypedBytes appends v as one typed bytes value.
func (v Value) AppendTypedBytes(dst []byte) []byte {
	if v.Type == TypedBytes {
		return append(dst, v.Data...)
	}
	dst = append(dst, v.Type.code())
	switch v.Type {
	case Text, Bytes:
		return dataio.AppendCounted(dst, v.Data)
	case VInt:
		return dataio.AppendInt32(dst, int(v.Integer()))
	case VLong:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Integer()))
	case Null:
		// A class without a code of its own travels under its name.
		const class = "org.apache.hadoop.io.NullWritable"
		return dataio.AppendCounted(dataio.AppendInt32(dst, 4+len(class)), []byte(class))
	default:
		return append(dst, v.Data...)
	}
}

// code is the typed bytes code of any type but TypedBytes.
func (t Type) code() byte {
	return [...]byte{
		Text: typedbytes.String, Bytes: typedbytes.Bytes, Byte: typedbytes.Byte, Boolean: typedbytes.Boolean,
		Int: typedbytes.Int, VInt: typedbytes.Int, Long: typedbytes.Long, VLong: typedbytes.Long,
		Float: typedbytes.Float, Double: typedbytes.Double, Null: typedbytes.Writable,
	}[t]
}
