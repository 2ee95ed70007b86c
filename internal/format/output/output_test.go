package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/seqfile"
	"github.com/gostream/gostream/internal/format/writable"
)

// folder keeps files in memory, and allows one to be open.
type folder struct {
	files    map[string]string
	name     string // of the open file
	closeErr error
	bytes.Buffer
}

func (f *folder) create(name string) (io.WriteCloser, error) {
	if _, exists := f.files[name]; exists || f.name != "" {
		return nil, fmt.Errorf("creating %s while %q is open: %w", name, f.name, fs.ErrExist)
	}
	f.name = name
	f.Reset()
	return f, nil
}

func (f *folder) Close() error {
	f.files[f.name], f.name = f.String(), ""
	return f.closeErr
}

func start(t *testing.T, c Config) (Writer, *folder) {
	f := &folder{files: map[string]string{}}
	c.Separator, c.SpoolDir = "\t", t.TempDir()
	w, err := New(c, 7, f.create)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		w.Abort()
		if left, _ := os.ReadDir(c.SpoolDir); len(left) > 0 || f.name != "" {
			t.Errorf("left behind: %v, and open: %q", left, f.name)
		}
	})
	return w, f
}

func text(s string) writable.Value { return writable.TextOf([]byte(s)) }

func writeAll(w Writer, fields ...writable.Value) error {
	for i := 0; i < len(fields); i += 2 {
		if err := w.Write(fields[i], fields[i+1]); err != nil {
			return err
		}
	}
	return w.Close()
}

func TestFormatsWriteTheirFiles(t *testing.T) {
	null, k, v, empty := writable.Value{Type: writable.Null}, text("k"), text("v"), text("")
	raw := writable.Value{Type: writable.Bytes, Data: []byte{1, 0xff}}
	type records = []writable.Value
	type files = map[string]string
	for _, c := range []struct {
		config  Config
		records records
		want    files
	}{
		{Config{}, records{k, empty, null, v, k, null, null, null, raw, v}, files{"part-00007": "k\t\nv\nk\n01 ff\tv\n"}},
		{Config{BareKeys: true}, records{k, empty, k, v, null, empty}, files{"part-00007": "k\nk\tv\n\n"}},
		{Config{}, nil, files{"part-00007": ""}},
		{Config{Codec: codec.Snappy}, nil, files{"part-00007.snappy": "\x00\x00\x00\x00"}},
		{Config{Lazy: true, Codec: codec.Gzip}, nil, files{}},
		{Config{Lazy: true, Format: SequenceFile}, nil, files{}},
		{Config{Lazy: true}, records{k, v}, files{"part-00007": "k\tv\n"}},
		{Config{Format: Null}, records{k, v}, files{}},
		{Config{Format: ByKey}, records{text("a/b"), v, k, empty, text("./a//b/"), raw},
			files{"a/b/part-00007": "v\n01 ff\n", "k/part-00007": "\n"}},
		{Config{Format: BySuffix}, records{k, text("v#A"), text("k#Z"), empty, k, text("v#a"), text("k#B"), text("#A")},
			files{"part-00007-A": "k\tv\nk#B\t\n", "part-00007-Z": "k\t\n", "part-00007": "k\tv#a\n"}},
	} {
		w, f := start(t, c.config)
		if err := writeAll(w, c.records...); err != nil || !maps.Equal(f.files, c.want) {
			t.Errorf("%+v writes %q, %v, want %q", c.config, f.files, err, c.want)
		}
	}
}

func TestLinesAndRecordsStayInOrder(t *testing.T) {
	w, f := start(t, Config{})
	lines, large := w.(LineWriter), strings.Repeat("line\n", bufferSize)
	err := errors.Join(w.Write(text("k"), text("v")), lines.WriteLines([]byte(large)), lines.WriteLines([]byte("end\n")), w.Close())
	if err != nil || f.files["part-00007"] != "k\tv\n"+large+"end\n" {
		t.Errorf("wrong content: %v", err)
	}
}

func TestThousandsOfKeysInAnyOrderNeedOneOpenFile(t *testing.T) {
	const keys = 3000
	w, f := start(t, Config{Format: ByKey, Codec: codec.LZ4})
	want := map[string]string{}
	for i := range 5 * keys {
		key, value := fmt.Sprint(i*7919%keys), fmt.Sprintf("%0*d", 3*fanOutMemory/(5*keys), i)
		want[key+"/part-00007.lz4"] += value + "\n"
		if err := w.Write(text(key), text(value)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil || len(f.files) != keys {
		t.Fatalf("%d files: %v", len(f.files), err)
	}
	r := codec.LZ4.NewReader(nil)
	for name, packed := range f.files {
		r.Reset(strings.NewReader(packed))
		if got, err := io.ReadAll(r); err != nil || string(got) != want[name] {
			t.Fatalf("%s is wrong: %v", name, err)
		}
	}
}

func TestKeyCannotLeaveTheFolder(t *testing.T) {
	for _, key := range []string{"", "..", "../x", "a/../../x", "/etc", "a\x00b", strings.Repeat("x", 5000)} {
		w, f := start(t, Config{Format: ByKey})
		if err := writeAll(w, text(key), text("v")); err == nil || !strings.Contains(err.Error(), text(key).Quote()) || len(f.files) > 0 {
			t.Errorf("%.20q: %v, and files %q", key, err, f.files)
		}
	}
}

func TestSequenceFileTakesItsClassesFromTheRecords(t *testing.T) {
	one, serialized := writable.LongOf(new([8]byte), 1), writable.Value{Type: writable.Bytes, Data: []byte("\x01k")}
	for _, c := range []struct {
		config     Config
		key, value writable.Value
		want       string
	}{
		{Config{Format: SequenceFile, Codec: codec.Gzip, Blocks: true}, text("k"), one, "Text k LongWritable 1"},
		{Config{Format: SequenceFileAsBinary, KeyClass: writable.Text.Class(), ValueClass: writable.Text.Class()},
			serialized, serialized, "Text k Text k"},
	} {
		w, f := start(t, c.config)
		if err := writeAll(w, c.key, c.value); err != nil {
			t.Fatal(err)
		}
		open := func(int64) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(f.files["part-00007"])), nil }
		r, err := seqfile.Open(open, 0, 1<<20, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		key, value, err := r.Next()
		if got := fmt.Sprintf("%s %s %s %s", key.Type, key.AppendText(nil), value.Type, value.AppendText(nil)); err != nil || got != c.want {
			t.Errorf("read %q, %v, want %q", got, err, c.want)
		}
	}
	w, _ := start(t, Config{Format: SequenceFile})
	if err := writeAll(w, one, one, text("k"), one); err == nil {
		t.Error("one file took two classes of keys")
	}
}

func TestFailedCloseIsReported(t *testing.T) {
	for _, format := range []Format{Text, SequenceFile, ByKey, BySuffix} {
		w, f := start(t, Config{Format: format})
		f.closeErr = errors.New("disk full")
		if err := writeAll(w, text("k"), text("v")); err != f.closeErr {
			t.Errorf("format %d: %v", format, err)
		}
	}
}

func TestRecordsCostNoAllocation(t *testing.T) {
	key, value := text("key"), text("value#A")
	for _, format := range []Format{Text, SequenceFile, ByKey, BySuffix} {
		w, _ := start(t, Config{Format: format})
		if allocations := testing.AllocsPerRun(10000, func() { w.Write(key, value) }); allocations > 0 {
			t.Errorf("format %d: %v allocations a record", format, allocations)
		}
	}
}
