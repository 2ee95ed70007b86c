package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gostream/gostream/internal/format/rowtext"
)

// samples hold the rows of rows.jsonl. pyarrow wrote them, in testdata/tables/samples.py.
var samples = []string{"v1-dictionary.parquet", "v2-delta.parquet", "indexed-checksums.parquet"}

const (
	required = format.Required
	optional = format.Optional
	repeated = format.Repeated
)

func sample(t testing.TB, name string) []byte {
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func allLines(rows *Rows, err error) (string, error) {
	var text []byte
	for err == nil && len(text) < 1<<20 {
		if text, err = rows.Append(text); err == nil {
			text = append(text, '\n')
		}
	}
	if err == io.EOF {
		err = nil
	}
	return string(text), err
}

func readRange(source io.ReaderAt, size, start, end int64, columns ...string) (string, error) {
	f, err := Open(source, size)
	if err != nil {
		return "", err
	}
	return allLines(f.Rows(start, end, rowtext.Options{Columns: columns, MaxRecord: 1 << 20}))
}

func readAll(file []byte, columns ...string) (string, error) {
	return readRange(bytes.NewReader(file), int64(len(file)), 0, int64(len(file)), columns...)
}

func TestRangesShareTheRowsWhereverTheyAreCut(t *testing.T) {
	want := string(sample(t, "rows.jsonl"))
	for _, name := range samples {
		file := sample(t, name)
		for _, readAhead := range []int{1, readAheadMost} { // Small reads make the ranges jump over pages.
			for _, count := range []int64{1, 2, 7, 200} {
				f, err := Open(bytes.NewReader(file), int64(len(file)))
				if err != nil {
					t.Fatal(err)
				}
				got, used, size := "", int64(0), int64(len(file))
				for i := range count {
					rows, err := f.Rows(size*i/count, size*(i+1)/count, rowtext.Options{MaxRecord: 1 << 20})
					rows.mostReadAhead = readAhead
					text, err := allLines(rows, err)
					if err != nil {
						t.Fatalf("%s, range %d of %d: %v", name, i, count, err)
					}
					if got += text; text != "" {
						used++
					}
				}
				if got != want || used != min(count, 60) {
					t.Errorf("%s in %d ranges, of which %d have rows:\n%s", name, count, used, got)
				}
			}
		}
	}
}

// watchedFile notes which bytes are read, and in how many calls.
type watchedFile struct {
	data, read []byte
	calls      int
}

func (f *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.calls++
	copy(f.read[offset:], bytes.Repeat([]byte{1}, len(p)))
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func TestOnlyTheWantedColumnsAreRead(t *testing.T) {
	data := sample(t, samples[0])
	source := &watchedFile{data: data, read: make([]byte, len(data))}
	got, err := readRange(source, int64(len(data)), 0, int64(len(data)), "even", "name")
	if err != nil || !strings.HasPrefix(got, "true\t\nfalse\tport 1\n") {
		t.Fatalf("%q, %v", got, err)
	}
	f, _ := Open(bytes.NewReader(data), int64(len(data)))
	want := int64(len(data)) - f.dataEnd
	for _, g := range f.groups {
		want += g.Chunks[1].Meta.StoredSize + g.Chunks[2].Meta.StoredSize
	}
	if read := bytes.Count(source.read, []byte{1}); int64(read) != want || source.calls != 2+len(f.groups) {
		t.Errorf("read %d bytes in %d calls, want %d in two for the footer and one for each of %d groups", read, source.calls, want, len(f.groups))
	}
}

func TestOlderLayoutsOfListsAndMaps(t *testing.T) {
	one, two := int32Value(1), int32Value(2)
	list := annotated(deprecated.List, group(optional, "a", 1))
	numbers := []entry{{0, 2, one}, {1, 2, two}, {0, 1, ""}, {0, 0, ""}}
	for want, test := range map[string]struct {
		schema []format.SchemaElement
		leaves [][]entry
	}{
		`[1,2] [] `:                         {[]format.SchemaElement{list, leaf(repeated, format.Int32, "array")}, [][]entry{numbers}},
		`[{"x":1},{"x":2}] [] `:             {[]format.SchemaElement{list, group(repeated, "array", 1), leaf(required, format.Int32, "x")}, [][]entry{numbers}},
		`[{"t":1},{"t":2}] [] `:             {[]format.SchemaElement{list, group(repeated, "a_tuple", 1), leaf(required, format.Int32, "t")}, [][]entry{numbers}},
		`[{"x":1,"y":1},{"x":2,"y":2}] [] `: {[]format.SchemaElement{list, group(repeated, "e", 2), leaf(required, format.Int32, "x"), leaf(required, format.Int32, "y")}, [][]entry{numbers, numbers}},
		`[1,null] [] `: {[]format.SchemaElement{list, group(repeated, "bag", 1), leaf(optional, format.Int32, "array_element")},
			[][]entry{{{0, 3, one}, {1, 2, ""}, {0, 1, ""}, {0, 0, ""}}}},
		`[[1,2],[]] [] `: {[]format.SchemaElement{list, annotated(deprecated.List, group(repeated, "array", 1)), leaf(repeated, format.Int32, "array")},
			[][]entry{{{0, 3, one}, {2, 3, two}, {1, 2, ""}, {0, 1, ""}, {0, 0, ""}}}},
		`[1,2] [] [1]`: {[]format.SchemaElement{leaf(repeated, format.Int32, "a")}, [][]entry{{{0, 1, one}, {1, 1, two}, {0, 0, ""}, {0, 1, one}}}},
		`{"1":1,"2":2} {} `: {[]format.SchemaElement{annotated(deprecated.MapKeyValue, group(optional, "a", 1)), group(repeated, "map", 2),
			leaf(required, format.Int32, "key"), leaf(required, format.Int32, "value")}, [][]entry{numbers, numbers}},
	} {
		file := testFile{schema: append([]format.SchemaElement{group(required, "m", 1)}, test.schema...), rows: 3, leaves: test.leaves}
		if got, err := readAll(file.bytes(t), "a"); err != nil || got != strings.ReplaceAll(want, " ", "\n")+"\n" {
			t.Errorf("got %q, %v, want %s", got, err, want)
		}
	}
}

func TestOlderAnnotationsOfValues(t *testing.T) {
	decimal := annotated(deprecated.Decimal, sized(9, leaf(required, format.FixedLenByteArray, "a")))
	decimal.Scale = valid[int32](2)
	for want, test := range map[string]struct {
		leaf  format.SchemaElement
		value string
	}{
		"1970-01-02T00:00:01.000000005": {leaf(required, format.Int96, "a"), int64Value(1e9+5) + int32Value(2440589)},
		"-23611832414348226068.48":      {decimal, "\x80\x00\x00\x00\x00\x00\x00\x00\x00"},
		"1970-01-01T00:00:01.5Z":        {annotated(deprecated.TimestampMillis, leaf(required, format.Int64, "a")), int64Value(1500)},
		"4294967295":                    {annotated(deprecated.Uint32, leaf(required, format.Int32, "a")), int32Value(math.MaxUint32)},
		"P1M2DT0.003S":                  {annotated(deprecated.Interval, sized(12, leaf(required, format.FixedLenByteArray, "a"))), int32Value(1) + int32Value(2) + int32Value(3)},
		"Impala's text":                 {leaf(required, format.ByteArray, "a"), textValue("Impala's text")},
	} {
		file := testFile{schema: []format.SchemaElement{group(required, "m", 1), test.leaf}, rows: 1, leaves: [][]entry{{{value: test.value}}}}
		if got, err := readAll(file.bytes(t), "a"); err != nil || got != want+"\n" {
			t.Errorf("got %q, %v, want %s", got, err, want)
		}
	}
}

func TestAbsurdSizesAreRefusedBeforeMemoryIsTaken(t *testing.T) {
	const large = 200 << 20
	sound := testFile{schema: []format.SchemaElement{group(required, "m", 1), leaf(optional, format.Int64, "a")}, rows: 1, leaves: [][]entry{{{0, 1, int64Value(7)}}}}
	with := func(changePage func(*pageHeader, []byte) []byte, changeChunk func(*chunk)) []byte {
		file := sound
		file.changePage, file.changeChunk = changePage, changeChunk
		return file.bytes(t)
	}
	inHeader := func(change func(*pageHeader)) func(*pageHeader, []byte) []byte {
		return func(h *pageHeader, data []byte) []byte { change(h); return data }
	}
	inPage := func(encoding format.Encoding, data string) func(*pageHeader, []byte) []byte {
		return func(h *pageHeader, _ []byte) []byte {
			h.StoredSize, h.V1.V.Encoding = int32(len(data)), encoding
			return []byte(data)
		}
	}
	files := map[string][]byte{
		"footer":       []byte(mark + "data" + int32Value(large) + mark),
		"footer list":  []byte(mark + "\x29\xfc\xff\xff\xff\x7f" + int32Value(6) + mark),
		"chunk":        with(nil, func(c *chunk) { c.Meta.StoredSize = large }),
		"stored page":  with(inHeader(func(h *pageHeader) { h.StoredSize = large }), nil),
		"page's count": with(inHeader(func(h *pageHeader) { h.V1.V.NumValues = 60 << 20 }), nil),
		"run":          with(inPage(format.Plain, textValue("\xfe\xff\xff\xff\x07\x01")+int64Value(7)), nil),
		"delta count":  with(inPage(format.DeltaBinaryPacked, textValue("\x02\x01")+"\x80\x80\x04\x01\x80\x80\x80\x20\x00"+strings.Repeat("\x00", 4096)), nil),
	}
	for codec := format.Snappy; codec <= format.Lz4Raw; codec++ {
		for name, size := range map[string]int32{" page": large, " page over the limit": math.MaxInt32} {
			files[codec.String()+name] = with(inHeader(func(h *pageHeader) { h.DecodedSize = size }), func(c *chunk) { c.Meta.Codec = codec })
		}
	}
	if got, err := readAll(sound.bytes(t)); got != "{\"a\":7}\n" {
		t.Fatalf("the sound file: %q, %v", got, err)
	}
	for name, file := range files {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readAll(file)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 8<<20 {
			t.Errorf("%s: took %d bytes, %v", name, taken, err)
		}
	}
}

func TestColumnsThatDisagreeFail(t *testing.T) {
	one := int32Value(1)
	schema := []format.SchemaElement{group(required, "m", 1), group(repeated, "a", 2), leaf(required, format.Int32, "x"), leaf(required, format.Int32, "y")}
	sound := []entry{{0, 1, one}, {1, 1, one}, {0, 1, one}}
	for name, other := range map[string][]entry{
		"another boundary": {{0, 1, one}, {0, 1, one}, {1, 1, one}},
		"too few":          sound[:2],
		"too many":         append(slices.Clone(sound), entry{0, 1, one}),
		"absent":           {{0, 0, ""}, {1, 1, one}, {0, 1, one}},
	} {
		if got, err := readAll(testFile{schema: schema, rows: 2, leaves: [][]entry{sound, other}}.bytes(t)); err == nil {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestAColumnThatStartsInsideARowFails(t *testing.T) {
	one := int32Value(1)
	schema := []format.SchemaElement{group(required, "m", 1), leaf(repeated, format.Int32, "a")}
	if got, err := readAll(testFile{schema: schema, rows: 2, leaves: [][]entry{{{1, 1, one}, {0, 1, one}}}}.bytes(t)); err == nil {
		t.Errorf("got %q", got)
	}
}

// DuckDB wrote the file, with the options parquet_version v2 and dictionary_size_limit 0. u is a UINTEGER and i an INTEGER.
func TestDeltasOfMoreThan32BitsAreRead(t *testing.T) {
	var want string
	for n := range int64(100) {
		want += fmt.Sprintf(`{"i":%d,"u":%d}`+"\n", n*n*2654435761%(1<<32)-1<<31, 4000000000-n*n*n*3000)
	}
	if got, err := readAll(sample(t, "duckdb-wide-deltas.parquet")); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestCutFilesFailAndChecksumsCatchDamage(t *testing.T) {
	file, want := sample(t, "indexed-checksums.parquet"), string(sample(t, "rows.jsonl"))
	f, _ := Open(bytes.NewReader(file), int64(len(file)))
	for at := 0; at < len(file); at += 3 {
		if _, err := readAll(file[:at]); err == nil {
			t.Errorf("cut at %d, it reads well", at)
		}
	}
	pages := &f.groups[0].Chunks[0].Meta
	damaged := slices.Clone(file)
	damaged[pages.start()+pages.StoredSize-1] ^= 1
	if got, err := readAll(damaged); err == nil || !strings.Contains(err.Error(), "column id") || !strings.HasPrefix(want, got) {
		t.Errorf("a damaged page: %v, after %q", err, got)
	}
}

type failingFile struct {
	io.ReaderAt
	calls int // that succeed
}

func (f *failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.calls--; f.calls < 0 {
		return 0, os.ErrDeadlineExceeded
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestReadErrorsAreNotTakenForDamage(t *testing.T) {
	file := sample(t, samples[0])
	for calls := range 4 {
		if _, err := readRange(&failingFile{bytes.NewReader(file), calls}, int64(len(file)), 0, int64(len(file))); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("after %d reads: %v", calls, err)
		}
	}
}

// The lines are those that the classes of iow-hadoop-streaming gave for this file.
func TestIOWFormsShowTheStoredSchema(t *testing.T) {
	file := sample(t, samples[0])
	f, _ := Open(bytes.NewReader(file), int64(len(file)))
	for _, test := range []struct {
		form             IOWForm
		projection, want string
	}{
		{IOWJSON, "", `{"id":0,"name":null,"even":true,"tags":null,"boat":null}
{"id":1,"name":"port 1","even":false,"tags":{"list":[{"element":"t1"}]},"boat":{"length":1.5,"crew":{"key_value":[{"key":"c0","value":0}]}}}`},
		{IOWText, "", "0||true||\n1|port 1|false|t1|1.5|c0|0\n4|port 2|true|t2|2.5|c0|0\n9|port 3|false|t3|\n16|port 4|true||4.5|c0|0\n"},
		{IOWText, "message m { optional group boat { optional double length=3; } optional binary name (UTF8); }", "|\n1.5|port 1\n"},
	} {
		wanted, _ := ParseProjection(test.projection)
		got, err := allLines(f.IOWRows(0, int64(len(file)), test.form, wanted, 1<<20))
		if got = strings.ReplaceAll(got, "\xff", "|"); err != nil || !strings.HasPrefix(got, test.want) || strings.Count(got, "\n") != 60 {
			t.Errorf("got %.300s, %v, want %s", got, err, test.want)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		size := int64(len(file))
		whole, wholeErr := readAll(file)
		first, firstErr := readRange(bytes.NewReader(file), size, 0, size/3)
		second, secondErr := readRange(bytes.NewReader(file), size, size/3, size)
		if err := errors.Join(wholeErr, firstErr, secondErr); err == nil && len(whole) < 1<<20 && whole != first+second {
			t.Fatalf("two ranges give\n%s%s\nand one\n%s", first, second, whole)
		}
	})
}

func FuzzProjection(f *testing.F) {
	f.Add("message m { optional group boat (LIST) { optional double length=3; } optional binary name (UTF8); }")
	f.Fuzz(func(t *testing.T, schema string) {
		if fields, err := ParseProjection(schema); err == nil && (len(fields) == 0 || fields[0].Name == "") {
			t.Fatalf("%q gives %+v", schema, fields)
		}
	})
}
