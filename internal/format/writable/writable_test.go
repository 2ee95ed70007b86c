package writable

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/typedbytes"
)

var samples = []struct {
	t                       Type
	serialized, text, typed string
	hash                    int32
}{
	{Text, "\x02\xc3\xa9", "é", "\x07\x00\x00\x00\x02\xc3\xa9", -1017},
	{Bytes, "\x00\x00\x00\x02\xca\x01", "ca 01", "\x00\x00\x00\x00\x02\xca\x01", -712},
	{Byte, "\xfe", "-2", "\x01\xfe", -2},
	{Boolean, "\x01", "true", "\x02\x01", 0},
	{Boolean, "\x00", "false", "\x02\x00", 1},
	{Int, "\xff\xff\xff\x85", "-123", "\x03\xff\xff\xff\x85", -123},
	{Long, "\x00\x00\x00\x01\x00\x00\x00\x02", "4294967298", "\x04\x00\x00\x00\x01\x00\x00\x00\x02", 2},
	{VInt, "\x8f\x80", "128", "\x03\x00\x00\x00\x80", 128},
	{VLong, "\x87\x70", "-113", "\x04\xff\xff\xff\xff\xff\xff\xff\x8f", -113},
	{Float, "\x3f\xc0\x00\x00", "1.5", "\x05\x3f\xc0\x00\x00", 0x3fc00000},
	{Double, "\x41\x63\x12\xd0\x00\x00\x00\x00", "1.0E7", "\x06\x41\x63\x12\xd0\x00\x00\x00\x00", 0},
	{Null, "", "(null)", "\x32\x00\x00\x00\x25\x00\x00\x00\x21org.apache.hadoop.io.NullWritable", 0},
	{TypedBytes, "\x00\x00\x00\x02\x01\x05", "5", "\x01\x05", 997},
}

func TestEachTypeHasItsJavaForms(t *testing.T) {
	for _, s := range samples {
		v, err := Parse(s.t, []byte(s.serialized))
		if err != nil {
			t.Fatal(err)
		}
		if text := v.AppendText(nil); string(text) != s.text {
			t.Errorf("%s prints as %q, want %q", s.t, text, s.text)
		}
		if typed := v.AppendTypedBytes(nil); string(typed) != s.typed {
			t.Errorf("%s as typed bytes is %x, want %x", s.t, typed, s.typed)
		}
		if again := v.AppendSerialized(nil); string(again) != s.serialized {
			t.Errorf("%s is serialized as %x, want %x", s.t, again, s.serialized)
		}
		if v.Hash() != s.hash {
			t.Errorf("%s hashes to %d, want %d", s.t, v.Hash(), s.hash)
		}
		if _, err := Parse(s.t, []byte(s.serialized+"x")); err == nil {
			t.Errorf("%s is accepted with a byte too many", s.t)
		}
		if found, ok := ParseClass(s.t.Class()); !ok || found != s.t {
			t.Errorf("the class %s is taken for %s", s.t.Class(), found)
		}
	}
}

func TestHashAddsSignedBytes(t *testing.T) {
	data := []byte("gr\xc3\xa8be and \xffwren")
	want := int32(1)
	for i, b := range data {
		if got := TextOf(data[:i]).Hash(); got != want {
			t.Errorf("hash of %q is %d, want %d", data[:i], got, want)
		}
		want = 31*want + int32(int8(b))
	}
}

func TestSortKeysFollowTheComparators(t *testing.T) {
	var longs, vlongs, doubles, floats []Value
	for _, n := range []int64{math.MinInt64, -300, -1, 0, 127, 128, math.MaxInt64} {
		longs = append(longs, LongOf(new([8]byte), n))
		vlongs = append(vlongs, Value{VLong, dataio.AppendVLong(nil, n)})
	}
	negativeNaN := math.Float64frombits(0xfff8 << 48)
	for _, f := range []float64{math.Inf(-1), -2, -0.5, math.Copysign(0, -1), 0, 0.5, 2, math.Inf(1), negativeNaN} {
		doubles = append(doubles, Value{Double, binary.BigEndian.AppendUint64(nil, math.Float64bits(f))})
		floats = append(floats, Value{Float, binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(f)))})
	}
	for _, rising := range [][]Value{longs, vlongs, doubles, floats} {
		for i, v := range rising[1:] {
			if bytes.Compare(rising[i].AppendSortKey(nil), v.AppendSortKey(nil)) >= 0 {
				t.Errorf("%s %s does not sort before %s", v.Type, rising[i].Quote(), v.Quote())
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range samples {
		f.Add(uint8(s.t), []byte(s.serialized))
	}
	f.Fuzz(func(t *testing.T, kind uint8, serialized []byte) {
		v, err := Parse(Type(kind)%(TypedBytes+1), serialized)
		if err != nil {
			return
		}
		again, err := Parse(v.Type, v.AppendSerialized(nil))
		if err != nil || again.Quote() != v.Quote() || again.Hash() != v.Hash() ||
			!bytes.Equal(again.AppendSortKey(nil), v.AppendSortKey(nil)) {
			t.Fatalf("%v does not survive serializing: %v", v, err)
		}
		if err := typedbytes.Check(v.AppendTypedBytes(nil)); err != nil {
			t.Fatal(err)
		}
	})
}
