package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gostream/gostream/internal/format/codec"
)

// values are the decoded values of a page, side by side, in the form that a printer takes.
type values struct {
	data    []byte // buffer, or a part of the page
	width   int    // of each value, or 0 if offsets tell
	offsets []uint32
	buffer  []byte
}

func (v *values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width : (i+1)*v.width]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}

// decode decodes at least count values of a leaf, which may take up to limit bytes.
func (v *values) decode(f *field, encoding format.Encoding, data []byte, count, limit int) (err error) {
	if v.width = f.width(); v.width*count > limit {
		return codec.ErrTooLarge
	}
	switch {
	case f.Type.V == format.Boolean:
		err = v.decodeBooleans(encoding, data, count)
	case v.width == 0:
		err = v.decodeByteArrays(encoding, data, count, limit)
	default:
		err = v.decodeFixedWidth(f.Type.V, encoding, data, count)
	}
	if err == nil && (len(v.data) < count*v.width || v.width == 0 && count > 0 && len(v.offsets) <= count) {
		return errShortPage
	}
	return err
}

func unknownEncoding(encoding format.Encoding) error {
	return fmt.Errorf("a page has the encoding %s (%d), which is not known for its type", encoding, int(encoding))
}

func (v *values) decodeBooleans(encoding format.Encoding, data []byte, count int) (err error) {
	switch {
	case encoding == format.RLE && len(data) >= 4: // a length, then runs, as levels have
		v.buffer, err = decodeLevels(v.buffer, data[4:], format.RLE, 1, count)
	case encoding != format.Plain:
		return unknownEncoding(encoding)
	default:
		v.buffer = resize(v.buffer, min(count, 8*len(data)))
		for i := range v.buffer {
			v.buffer[i] = data[i/8] >> (i % 8) & 1
		}
	}
	v.data = v.buffer
	return err
}

func (v *values) decodeByteArrays(encoding format.Encoding, data []byte, count, limit int) (err error) {
	if err := checkDeltaCount(encoding, data, count); err != nil {
		return err
	}
	switch encoding {
	case format.Plain:
		v.buffer, v.offsets, err = new(plain.Encoding).DecodeByteArray(v.buffer, data, v.offsets)
	case format.DeltaLengthByteArray:
		v.buffer, v.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(v.buffer, data, v.offsets)
	case format.DeltaByteArray:
		if new(delta.ByteArrayEncoding).EstimateDecodeByteArraySize(data) > limit {
			return codec.ErrTooLarge
		}
		v.buffer, v.offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(v.buffer, data, v.offsets)
	default:
		return unknownEncoding(encoding)
	}
	v.data = v.buffer
	return err
}

func (v *values) decodeFixedWidth(t format.Type, encoding format.Encoding, data []byte, count int) (err error) {
	if err := checkDeltaCount(encoding, data, count); err != nil {
		return err
	}
	switch {
	case encoding == format.Plain:
		v.data = data
		return nil
	case encoding == format.ByteStreamSplit:
		v.buffer, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(v.buffer, data, v.width)
	case encoding == format.DeltaByteArray && t == format.FixedLenByteArray:
		v.buffer, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(v.buffer, data, v.width)
	case encoding == format.DeltaBinaryPacked && t == format.Int32:
		v.buffer, err = decodeDelta32(v.buffer, data)
	case encoding == format.DeltaBinaryPacked && t == format.Int64:
		v.buffer, err = decodeNumbers(new(delta.BinaryPackedEncoding).DecodeInt64, v.buffer, data)
	case encoding == format.ALP && t == format.Float:
		v.buffer, err = decodeNumbers(new(alp.Encoding).DecodeFloat, v.buffer, data)
	case encoding == format.ALP && t == format.Double:
		v.buffer, err = decodeNumbers(new(alp.Encoding).DecodeDouble, v.buffer, data)
	default:
		return unknownEncoding(encoding)
	}
	v.data = v.buffer
	return err
}

// decodeDelta32 decodes 64-bit numbers and keeps their low halves. Where other writers let a delta
// wrap around, DuckDB gives it 33 bits or more, and the library's 32-bit decoder makes wrong values
// of those without an error. The low 32 bits of the sums are the same either way.
func decodeDelta32(buffer, data []byte) ([]byte, error) {
	wide, err := decodeNumbers(new(delta.BinaryPackedEncoding).DecodeInt64, buffer, data)
	for i := range len(wide) / 8 {
		binary.LittleEndian.PutUint32(wide[4*i:], binary.LittleEndian.Uint32(wide[8*i:]))
	}
	return wide[:len(wide)/2], err
}

// decodeNumbers lets a decoder of numbers fill a buffer of bytes. They come out little-endian on
// every machine that gostream is built for.
func decodeNumbers[T any](decode func([]T, []byte) ([]T, error), buffer, data []byte) ([]byte, error) {
	numbers, err := decode(unsafecast.Slice[T](buffer[:0]), data)
	return unsafecast.Slice[byte](numbers), err
}

// checkDeltaCount refuses a delta encoding that claims far more values than its page. The count is
// the third varint.
func checkDeltaCount(encoding format.Encoding, data []byte, count int) error {
	const slack = 1 << 20 // Some writers count the nulls too.
	if encoding != format.DeltaBinaryPacked && encoding != format.DeltaLengthByteArray && encoding != format.DeltaByteArray {
		return nil
	}
	var claimed uint64
	for range 3 {
		var used int
		if claimed, used = binary.Uvarint(data); used <= 0 {
			return errShortPage
		}
		data = data[used:]
	}
	if claimed > uint64(count+slack) {
		return fmt.Errorf("a page of %d values claims %d", count, claimed)
	}
	return nil
}
