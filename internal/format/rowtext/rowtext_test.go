package rowtext

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestValuesAreWrittenAsDocumented(t *testing.T) {
	for _, test := range []struct {
		got  []byte
		want string
	}{
		{JSON.String(nil, []byte("é\t\n\r\\\"\x01\x7f<")), `"é\t\n\r\\\"\u0001` + "\x7f<\""},
		{Bare.String(nil, []byte("é\t\n\r\\\"\x01")), `é\t\n\r\\"` + "\x01"},
		{JSON.Bytes(nil, []byte("a\n")), `"a\n"`},
		{JSON.Bytes(nil, []byte{0xff, 0}), `"/wA="`},
		{Bare.Null(nil), ""},
		{JSON.Float(nil, 3, 64), "3.0"},
		{JSON.Float(nil, float64(float32(0.1)), 32), "0.1"},
		{JSON.Float(nil, 9.3e-5, 64), "9.3e-05"},
		{JSON.Float(nil, 1e16, 64), "1e+16"},
		{JSON.Float(nil, math.Inf(-1), 64), `"-Infinity"`},
		{Bare.Float(nil, math.NaN(), 64), "NaN"},
		{Decimal([]byte("x"), -5, 2), "x-0.05"},
		{Decimal(nil, 1250, 2), "12.50"},
		{Decimal(nil, math.MinInt64, 0), "-9223372036854775808"},
		{JSON.Date(nil, -1), `"1969-12-31"`},
		{Bare.Date(nil, -719529), "-0001-12-31"},
		{Bare.Date(nil, 2932897), "+10000-01-01"},
		{JSON.Time(nil, 3_723_040, time.Millisecond), `"01:02:03.04"`},
		{JSON.Timestamp(nil, -1, time.Nanosecond, true), `"1969-12-31T23:59:59.999999999Z"`},
		{Bare.Timestamp(nil, 86400e6, time.Microsecond, false), "1970-01-02T00:00:00"},
		{JSON.Duration(nil, []byte{1, 0, 0, 0, 2, 0, 0, 0, 0xac, 0x0d, 0, 0}), `"P1M2DT3.5S"`},
		{Bare.UUID(nil, []byte("0123456789abcdef")), "30313233-3435-3637-3839-616263646566"},
		{AsKey([]byte(`{{"a":1}`), 1), `{"{\"a\":1}"`},
	} {
		if string(test.got) != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestDecimalsOfAnyLengthKeepEveryDigit(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	for i := range 2000 {
		stored, scale := make([]byte, 1+i%20), i%41
		source.Read(stored)
		for j := range i % 7 % len(stored) { // as a fixed length pads it
			stored[j] = byte(-(i % 2))
		}
		unscaled := big.NewInt(int64(int8(stored[0])))
		for _, b := range stored[1:] {
			unscaled.Add(unscaled.Lsh(unscaled, 8), big.NewInt(int64(b)))
		}
		want := new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		if got := BigDecimal(nil, stored, scale); string(got) != want {
			t.Fatalf("%x at scale %d is %s, want %s", stored, scale, got, want)
		}
	}
}

func TestEveryCharacterComesBackFromJSON(t *testing.T) {
	var text []rune
	for r := range rune(0x2100) {
		text = append(text, r)
	}
	var back string
	if err := json.Unmarshal(JSON.String(nil, []byte(string(text))), &back); err != nil || back != string(text) {
		t.Errorf("%q, %v", back, err)
	}
}

func TestPartitionsFollowTheFilesColumns(t *testing.T) {
	partitions := PartitionsOf("plain/at=06%3A30/b=hidden/city=__HIVE_DEFAULT_PARTITION__/rate=5%/x=1.parquet")
	for columns, want := range map[string]string{
		"":            `{"a":<a>,"b":<b>,"at":"06:30","city":null,"rate":"5%"}`,
		"at b city a": "06:30\t<b>\t\t<a>",
		"x":           `it has no column "x"; its columns are a, b, at, city, rate`,
	} {
		names := []string{"a", "b"}
		layout, err := Options{Columns: strings.Fields(columns), Partitions: partitions}.Layout(names)
		got := ""
		for _, cell := range layout.Cells {
			got += string(cell.Before) + "<" + names[cell.Column] + ">"
		}
		if got += string(layout.End); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("columns %q: %s, want %s", columns, got, want)
		}
	}
}
