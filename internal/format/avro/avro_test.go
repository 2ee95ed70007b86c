package avro

import (
	"bytes"
	"encoding/binary"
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

	"github.com/gostream/gostream/internal/format/rowtext"
)

const (
	testSync      = "0123456789abcdef"
	testMaxRecord = 1 << 20
)

// codecs name the files that hold the rows of rows.jsonl. fastavro wrote them, in testdata/tables/samples.py.
var codecs = []string{"null", "deflate", "snappy", "bzip2", "xz", "zstandard"}

func sample(t testing.TB, name string) []byte {
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func opener(file []byte) Opener {
	return func(offset int64) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file[offset:])), nil }
}

func allLines(rows *Rows, err error) (string, error) {
	var text []byte
	for err == nil && len(text) < 8<<20 {
		if text, err = rows.Append(text); err == nil {
			text = append(text, '\n')
		}
	}
	if err == io.EOF {
		err = nil
	}
	return string(text), err
}

func readAll(file []byte, columns ...string) (string, error) {
	return allLines(Open(opener(file), 0, math.MaxInt64, rowtext.Options{Columns: columns, MaxRecord: testMaxRecord}))
}

// readInRanges joins the lines of count ranges, and counts those that have any.
func readInRanges(file []byte, count int64, open func(start, end int64) (*Rows, error)) (joined string, used int64, err error) {
	size := int64(len(file))
	for i := range count {
		text, err := allLines(open(size*i/count, size*(i+1)/count))
		if err != nil {
			return joined, used, err
		}
		if joined += text; text != "" {
			used++
		}
	}
	return joined, used, nil
}

func readRowsInRanges(file []byte, count int64) (string, int64, error) {
	return readInRanges(file, count, func(start, end int64) (*Rows, error) {
		return Open(opener(file), start, end, rowtext.Options{MaxRecord: testMaxRecord})
	})
}

func long(n int64) string        { return string(binary.AppendVarint(nil, n)) }
func counted(text string) string { return long(int64(len(text))) + text }

func header(schema, codec string) string {
	return Magic + long(2) + counted("avro.schema") + counted(schema) + counted("avro.codec") + counted(codec) + long(0) + testSync
}

func blockOf(records int64, data string) string { return long(records) + counted(data) + testSync }

func TestEveryCodecGivesTheRowsWhereverItIsCut(t *testing.T) {
	want := string(sample(t, "rows.jsonl"))
	for _, codec := range codecs {
		for _, count := range []int64{1, 2, 13} {
			if got, _, err := readRowsInRanges(sample(t, codec+".avro"), count); err != nil || got != want {
				t.Errorf("%s in %d ranges: %v\n%s", codec, count, err, got)
			}
		}
	}
	file := sample(t, "null.avro")
	if got, used, err := readRowsInRanges(file, int64(len(file))); err != nil || got != want || used != 60 {
		t.Errorf("in ranges of a byte, of which %d have rows: %v", used, err)
	}
}

func TestRangesFindTheStartOfALargeBlock(t *testing.T) {
	var data, want strings.Builder
	for i := range 3000 {
		text := fmt.Sprintf("%0300d", i)
		data.WriteString(counted(text))
		fmt.Fprintf(&want, "%q\n", text)
	}
	file := []byte(header(`"string"`, "null") + blockOf(3000, data.String()) + blockOf(0, "") + blockOf(3000, data.String()))
	if got, used, err := readRowsInRanges(file, 9); err != nil || got != want.String()+want.String() || used != 9 {
		t.Errorf("%d bytes from %d ranges, %v", len(got), used, err)
	}
}

func TestHadoopsSplitsOwnWholeBlocks(t *testing.T) {
	file := sample(t, "deflate.avro")
	open := func(start, end int64) (*Rows, error) {
		return OpenJava(opener(file), start, end, AsText, testMaxRecord)
	}
	want, _, _ := readInRanges(file, 1, open)
	got, used, err := readInRanges(file, int64(len(file)), open)
	if blocks := bytes.Count(file, []byte(testSync)) - 1; err != nil || got != want || strings.Count(got, "\n") != 60 || used != int64(blocks) {
		t.Errorf("%d splits have rows, of %d blocks: %v\n%s", used, blocks, err, got)
	}
}

func TestColumnsComeInTheWantedOrder(t *testing.T) {
	got, err := readAll(sample(t, "null.avro"), "tags", "id", "name", "id")
	if want := "\t0\t\t0\n[\"t1\"]\t1\tport 1\t1\n"; err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("%.80q, %v", got, err)
	}
}

func TestTypesAreWrittenAsDocumented(t *testing.T) {
	logical := func(kind, name, more string) string {
		return fmt.Sprintf(`{"type":%q,"logicalType":%q,"name":"n"%s}`, kind, name, more)
	}
	for _, test := range []struct{ schema, data, want string }{
		{logical("bytes", "decimal", `,"precision":4,"scale":2`), counted("\xfb"), "-0.05"},
		{logical("fixed", "decimal", `,"size":2,"precision":4`), "\x01\x00", "256"},
		{logical("bytes", "big-decimal", ""), counted(counted("\x7b") + long(1)), "12.3"},
		{logical("bytes", "big-decimal", ""), counted(counted("\x7b") + long(-2)), "123e2"},
		{logical("fixed", "uuid", `,"size":16`), testSync, `"30313233-3435-3637-3839-616263646566"`},
		{logical("fixed", "duration", `,"size":12`), "\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00", `"P1M2DT0.003S"`},
		{logical("int", "date", ""), long(-1), `"1969-12-31"`},
		{logical("int", "time-millis", ""), long(1500), `"00:00:01.5"`},
		{logical("long", "timestamp-nanos", ""), long(1), `"1970-01-01T00:00:00.000000001Z"`},
		{logical("long", "local-timestamp-micros", ""), long(1), `"1970-01-01T00:00:00.000001"`},
		{logical("string", "date", ""), counted("x"), `"x"`},
		{`{"type":"array","items":"int"}`, long(-1) + long(1) + long(5) + long(1) + long(6) + long(0), "[5,6]"},
		{`{"type":"record","name":"a.b-c","fields":[{"name":"x y","type":["null","b-c"],"default":"wrong"}]}`, long(1) + long(0), `{"x y":{"x y":null}}`},
	} {
		if got, err := readAll([]byte(header(test.schema, "null") + blockOf(1, test.data))); err != nil || got != test.want+"\n" {
			t.Errorf("%s: %q, %v, want %s", test.schema, got, err, test.want)
		}
	}
}

func TestAbsurdSizesAreRefusedBeforeMemoryIsTaken(t *testing.T) {
	const large = 200 << 20
	for name, file := range map[string]string{
		"header":       Magic + long(1) + long(large),
		"block":        header(`"int"`, "null") + long(1) + long(large) + "data",
		"huge block":   header(`"int"`, "null") + long(1) + long(1<<50) + "data",
		"records":      header(`"null"`, "null") + blockOf(1<<50, ""),
		"Snappy block": header(`"int"`, "snappy") + blockOf(1, string(binary.AppendUvarint(nil, large))+"data"),
		"string":       header(`"string"`, "null") + blockOf(1, long(large)+"data"),
		"nulls":        header(`{"type":"array","items":"null"}`, "null") + blockOf(1, long(1<<50)+long(0)),
		"nesting":      header(`{"type":"record","name":"r","fields":[{"name":"a","type":["null","r"]}]}`, "null") + blockOf(1, strings.Repeat(long(1), 100000)),
		"left over":    header(`"int"`, "null") + blockOf(1, long(1)+long(2)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readAll([]byte(file))
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 8<<20 {
			t.Errorf("%s: took %d bytes, %v", name, taken, err)
		}
	}
}

func TestCutOrDamagedFilesFailInAnyRanges(t *testing.T) {
	file, want := sample(t, "snappy.avro"), string(sample(t, "rows.jsonl"))
	firstBlock := bytes.Index(file, []byte(testSync))
	for at := 0; at < len(file); at += 3 {
		if _, _, err := readRowsInRanges(file[:at], 3); (err == nil) != bytes.HasSuffix(file[:at], []byte(testSync)) {
			t.Errorf("cut at %d: %v", at, err)
		}
		damaged := slices.Clone(file)
		damaged[at] ^= 0x10
		if got, _, err := readRowsInRanges(damaged, 3); at >= firstBlock && err == nil && got != want {
			t.Errorf("damaged at %d, it gives other rows", at)
		}
	}
}

// The lines are those that Avro 1.11.4 gave for this file, through its input format and Hadoop's fs -text.
func TestJavasForms(t *testing.T) {
	schema := `{"type":"record","name":"r","namespace":"n","fields":[{"name":"m","type":{"type":"map","values":"float"}},
		{"name":"u","type":["null","bytes",{"type":"fixed","name":"f","size":2},"string"]}]}`
	mapOf := func(keys ...string) string {
		data := long(int64(len(keys)))
		for _, key := range keys {
			data += counted(key) + "\x00\x00\xc0\x3f"
		}
		return data + long(0)
	}
	file := []byte(header(schema, "null") + blockOf(3, mapOf("c", "d")+long(1)+counted("\xe9\x7f")+
		mapOf("h", "g", "f", "p")+long(2)+"\xff\x01"+mapOf("c", "d")+long(3)+counted("€😀")))
	for form, want := range map[JavaForm]string{
		AsText: `{"m": {"d": 1.5, "c": 1.5}, "u": "é\u007F"}
{"m": {"h": 1.5, "p": 1.5, "f": 1.5, "g": 1.5}, "u": [-1, 1]}
{"m": {"c": 1.5, "d": 1.5}, "u": "\u20AC😀"}
`,
		AsJSON: `{"m":{"d":1.5,"c":1.5},"u":{"bytes":"é` + "\x7f" + `"}}
{"m":{"h":1.5,"p":1.5,"f":1.5,"g":1.5},"u":{"n.f":"ÿ\u0001"}}
{"m":{"d":1.5,"c":1.5},"u":{"string":"€\uD83D\uDE00"}}
`,
	} {
		if got, err := allLines(OpenJava(opener(file), 0, math.MaxInt64, form, testMaxRecord)); err != nil || got != want {
			t.Errorf("got %v\n%swant\n%s", err, got, want)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, codec := range codecs[:3] {
		f.Add(sample(f, codec+".avro"))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		allLines(OpenJava(opener(file), 0, math.MaxInt64, AsText, testMaxRecord)) // must not panic
		readAll(file, "boat", "id")
		whole, wholeErr := readAll(file)
		parts, _, err := readRowsInRanges(file, 3)
		if errors.Join(wholeErr, err) == nil && len(whole) < 8<<20 && whole != parts {
			t.Fatalf("three ranges give\n%s\nand one\n%s", parts, whole)
		}
	})
}
