package seqfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/writable"
)

const maxRecord = 1 << 20

func opener(file []byte) func(int64) (io.ReadCloser, error) {
	return func(offset int64) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file[offset:])), nil }
}

// readInSplits returns the records, as text, of all the splits of a size.
func readInSplits(file []byte, size int) (records []string, err error) {
	for start := 0; start < len(file); start += size {
		r, err := Open(opener(file), int64(start), int64(start+size), maxRecord)
		if err != nil {
			return nil, err
		}
		for err == nil {
			var key, value writable.Value
			if key, value, err = r.Next(); err == nil {
				records = append(records, string(value.AppendText(append(key.AppendText(nil), '='))))
			}
		}
		if err != io.EOF {
			return nil, err
		}
	}
	return records, nil
}

func textHeader(c codec.Codec, blocks bool) Header {
	return Header{KeyClass: writable.Text.Class(), ValueClass: writable.Text.Class(), Codec: c, Blocks: blocks}
}

func write(t testing.TB, h Header, blockSize, count, padding int) (file []byte, records []string) {
	var out bytes.Buffer
	w := NewWriter(&out, h, blockSize)
	for i := range count {
		key, value := fmt.Sprint(i), strings.Repeat("v", i%3*padding)
		records = append(records, key+"="+value)
		err := w.Append(writable.TextOf([]byte(key)).AppendSerialized(nil), writable.TextOf([]byte(value)).AppendSerialized(nil))
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), records
}

// hadoopsFiles returns the files that Hadoop wrote for the conformance cases.
func hadoopsFiles(t testing.TB, pattern string) map[string][]byte {
	names, _ := filepath.Glob("../../../testdata/conformance/data/" + pattern)
	if len(names) == 0 {
		t.Fatal("no files match", pattern)
	}
	files := map[string][]byte{}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(name)] = data
	}
	return files
}

func TestHadoopsFilesAreReadUnderEveryCodec(t *testing.T) {
	for name, file := range hadoopsFiles(t, "birds-*.seq") {
		got, err := readInSplits(file, len(file))
		if err != nil || len(got) != 4 || got[0] != "wren=9 g" || got[2] != "swift=" {
			t.Errorf("%s: %.40q, %v", name, got, err)
		}
	}
}

func TestEveryRecordIsInExactlyOneSplit(t *testing.T) {
	blocks, want := write(t, textHeader(codec.Snappy, true), 20, 12, 2)
	for size := 1; size <= len(blocks); size += 1 + size/8 {
		if got, err := readInSplits(blocks, size); err != nil || !slices.Equal(got, want) {
			t.Fatalf("splits of %d: %q, %v", size, got, err)
		}
	}
	plain, want := write(t, textHeader(codec.None, false), 0, 400, 1000)
	sync := bytes.Index(plain[syncInterval:], []byte{0xff, 0xff, 0xff, 0xff}) + syncInterval
	for _, size := range []int{sync - 1, sync, sync + 1, sync + syncSize, 30000} {
		if got, err := readInSplits(plain, size); err != nil || !slices.Equal(got, want) {
			t.Errorf("splits of %d: %d records of %d, %v", size, len(got), len(want), err)
		}
	}
}

func TestWrittenFilesAreReadBack(t *testing.T) {
	for _, c := range append(codec.All(), codec.None) {
		for _, blocks := range []bool{false, true} {
			for _, count := range []int{0, 30} {
				file, want := write(t, textHeader(c, blocks), 500, count, 40)
				if got, err := readInSplits(file, len(file)); err != nil || !slices.Equal(got, want) {
					t.Errorf("%s, blocks %v: %d records of %d, %v", c, blocks, len(got), count, err)
				}
			}
		}
	}
}

func TestFileCutInsideARecordOrBlockFails(t *testing.T) {
	for _, h := range []Header{textHeader(codec.None, false), textHeader(codec.LZ4, false), textHeader(codec.Snappy, true)} {
		const count = 4
		file, _ := write(t, h, 1, count, 3)
		for _, splitSize := range []int{50, len(file)} {
			accepted := 0
			for size := 1; size < len(file); size++ {
				if _, err := readInSplits(file[:size], splitSize); err == nil {
					accepted++
				}
			}
			if accepted != count {
				t.Errorf("%+v: %d cuts pass, but %d lie before a record", h, accepted, count)
			}
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	empty, _ := write(t, textHeader(codec.None, false), 0, 0, 0)
	foreign, _ := write(t, Header{KeyClass: "org.example.Point", ValueClass: writable.Text.Class()}, 0, 1, 0)
	packed, _ := write(t, textHeader(codec.Deflate, false), 0, 2, maxRecord+1)
	blocks, _ := write(t, textHeader(codec.Deflate, true), 100, 2, maxRecord+1)
	miscounted, _ := write(t, textHeader(codec.Deflate, true), 100, 3, 0)
	miscounted[bytes.Index(miscounted, []byte{0xff, 0xff, 0xff, 0xff})+syncSize]--
	for _, c := range [][2]string{
		{"plain text", "not a SequenceFile"},
		{"SEQ\x04", "version 4"},
		{"SEQ\x06\x8c\x7f\xff\xff\xff", "at most 4096"},
		{"SEQ\x06\x01a\x01b\x01\x00\x03Lzo", `"Lzo" is not built in`},
		{string(empty) + "\x7f\xff\xff\xff\x00\x00\x00\x01", "gostream.record.max.mb"},
		{string(empty) + "\x00\x00\x00\x01\x00\x00\x00\x02", "a key of 2 bytes in a record of 1"},
		{string(empty) + "\x00\x00\x00\x02\x00\x00\x00\x01\x05\x00", "not a serialized Text"},
		{string(empty) + "\xff\xff\xff\xff0123456789abcdef", "sync mark"},
		{string(foreign), "org.example.Point"},
		{string(packed), "gostream.record.max.mb"},
		{string(blocks), "gostream.record.max.mb"},
		{string(miscounted), "lengths do not match"},
	} {
		if _, err := readInSplits([]byte(c[0]), len(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.30q: %v, want %s", c[0], err, c[1])
		}
	}
}

func TestRecordsCostNoAllocation(t *testing.T) {
	for _, h := range []Header{textHeader(codec.None, false), textHeader(codec.Snappy, false), textHeader(codec.LZ4, true)} {
		file, _ := write(t, h, 1000, 2000, 10)
		r, err := Open(opener(file), 0, int64(len(file)), maxRecord)
		if err != nil {
			t.Fatal(err)
		}
		w := NewWriter(io.Discard, h, 1000)
		allocations := testing.AllocsPerRun(1500, func() {
			key, value, err := r.Next()
			if err = errors.Join(err, w.Append(key.Data, value.Data)); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 0 {
			t.Errorf("%+v: %v allocations a record", h, allocations)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, file := range hadoopsFiles(f, "*.seq") {
		if len(file) < 1000 {
			f.Add(file, uint8(100))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte, splitSize uint8) {
		whole, err := readInSplits(file, len(file))
		split, splitErr := readInSplits(file, 50+int(splitSize))
		// A sync mark inside a record may add records, but splitting never loses one.
		if splitErr == nil && (err != nil || len(split) < len(whole)) {
			t.Fatalf("whole: %d records, %v; split: %d", len(whole), err, len(split))
		}
	})
}
