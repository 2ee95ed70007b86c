package protocol

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/writable"
)

func text(s string) writable.Value { return writable.TextOf([]byte(s)) }

func TestRecordsAreWrittenAsHadoopWritesThem(t *testing.T) {
	offset, null := writable.LongOf(new([8]byte), 5), writable.Value{Type: writable.Null}
	raw := writable.Value{Type: writable.Bytes, Data: []byte("\xca\n")}
	for _, c := range []struct {
		config     Config
		key, value writable.Value
		want       string
	}{
		{Config{Separator: "::"}, offset, text(""), "5::\n"},
		{Config{Separator: "\t"}, null, raw, "(null)\t\xca\n\n"},
		{Config{Separator: "\t", IgnoreKey: true}, offset, text("v"), "v\n"},
		{Config{Separator: "\t", BareKeys: true}, text("k"), text(""), "k\n"},
		{Config{Separator: "\t", BareKeys: true}, text("k"), null, "k\n"},
		{Config{Separator: "\t", BareKeys: true}, text("k"), text("v"), "k\tv\n"},
		{Config{Kind: KeyOnlyText}, text("k"), text("v"), "k\n"},
		{Config{Kind: TypedBytes, IgnoreKey: true}, offset, text("v"), "\x04\x00\x00\x00\x00\x00\x00\x00\x05\x07\x00\x00\x00\x01v"},
		{Config{Kind: RawBytes}, raw, text("v"), "\x00\x00\x00\x02\xca\n\x00\x00\x00\x02\x01v"},
	} {
		var out bytes.Buffer
		w := NewWriter(&out, c.config)
		if err := errors.Join(w.Write(c.key, c.value), w.Flush()); err != nil || out.String() != c.want {
			t.Errorf("%+v writes %q, %v, want %q", c.config, &out, err, c.want)
		}
	}
}

func readAll(c Config, data string) (fields []string, err error) {
	r := NewReader(strings.NewReader(data), c, 1<<20)
	for {
		key, value, err := r.Next()
		if err == io.EOF {
			return fields, nil
		}
		if err != nil {
			return fields, err
		}
		fields = append(fields, string(key.AppendText(nil)), string(value.AppendText(nil)))
	}
}

func TestRecordsAreRead(t *testing.T) {
	for _, c := range []struct {
		config Config
		data   string
		want   []string
	}{
		{Config{Separator: ".", KeyFields: 2}, "a.b.c.d\r\na.b\n\nz", []string{"a.b", "c.d", "a.b", "", "", "", "z", ""}},
		{Config{Kind: KeyOnlyText}, "a\tb\n", []string{"a\tb", "(null)"}},
		{Config{Kind: TypedBytes}, "\x01\x07\x02\x01", []string{"7", "true"}},
		{Config{Kind: RawBytes}, "\x00\x00\x00\x00\x00\x00\x00\x02\n\xff", []string{"", "0a ff"}},
	} {
		if got, err := readAll(c.config, c.data); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%+v reads %q, %v, want %q", c.config, got, err, c.want)
		}
	}
}

func TestBadRawBytesAreRefused(t *testing.T) {
	for data, want := range map[string]string{
		"\x00\x00":                           "truncated",
		"\x00\x00\x00\x01k":                  "truncated",
		"\x00\x00\x00\x01k\x00\x00\x00\x02v": "truncated",
		"\xff\xff\xff\xff":                   "negative length",
		"plain text\n":                       "gostream.record.max.mb",
		"\x00\x00\x00\x01k\x00\x10\x00\x00":  "gostream.record.max.mb",
	} {
		if _, err := readAll(Config{Kind: RawBytes}, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", data, err, want)
		}
	}
}

func TestRecordsCostNoAllocation(t *testing.T) {
	for _, kind := range Kinds() {
		c := Config{Kind: kind, Separator: "\t", KeyFields: 1}
		var pipe bytes.Buffer
		w := NewWriter(&pipe, c)
		for range 20000 {
			w.Write(text("a key"), text("a value"))
		}
		w.Flush()
		r, w := NewReader(&pipe, c, 1<<20), NewWriter(io.Discard, c)
		allocations := testing.AllocsPerRun(19000, func() {
			key, value, err := r.Next()
			if err = errors.Join(err, w.Write(key, value)); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations a record", kind, allocations)
		}
	}
}

func FuzzRawBytes(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x01k\x00\x00\x00\x02\n\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var again bytes.Buffer
		c := Config{Kind: RawBytes}
		r, w := NewReader(bytes.NewReader(data), c, 1<<20), NewWriter(&again, c)
		key, value, err := r.Next()
		for ; err == nil; key, value, err = r.Next() {
			w.Write(key, value)
		}
		w.Flush()
		if !bytes.HasPrefix(data, again.Bytes()) || (err == io.EOF) != (again.Len() == len(data)) {
			t.Fatalf("read %x, then %v", again.Bytes(), err)
		}
	})
}
