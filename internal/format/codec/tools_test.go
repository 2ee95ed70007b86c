package codec

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gostream/gostream/internal/format/magic"
)

// toolFiles are the files in testdata, each of which a tool made of numberedLines(300).
var toolFiles = map[string]Codec{
	"blocks.xz":  XZ,       // xz --block-size=1000
	"adler.lzo":  Lzop,     // lzop
	"crc.lzo":    Lzop,     // lzop --crc32 -9
	"frame.lz4":  LZ4Frame, // lz4
	"legacy.lz4": LZ4Frame, // lz4 -l
	"bgzip.gz":   Gzip,     // bgzip
	"long.zst":   Zstd,     // zstd --long=31
	"pzstd.zst":  Zstd,     // pzstd
}

func toolFile(t testing.TB, name string) []byte {
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func headOf(file []byte) []byte { return file[:min(len(file), magic.HeadSize)] }

func TestFilesOfTheToolsAreDetectedAndRead(t *testing.T) {
	text := numberedLines(300)
	for name, c := range toolFiles {
		file := toolFile(t, name)
		if got := Detect("misnamed.bz2", headOf(file)); got != c {
			t.Errorf("%s is taken for %s", name, got)
		}
		got, err := io.ReadAll(c.NewReaderWindow(bytes.NewReader(slices.Concat(file, file)), LargestWindow))
		if err != nil || !bytes.Equal(got, slices.Concat(text, text)) {
			t.Errorf("%s, twice: %d bytes, %v", name, len(got), err)
		}
	}
}

func TestCutOrDamagedFilesOfTheToolsNeverReadAsOtherData(t *testing.T) {
	text := numberedLines(300)
	for _, name := range []string{"blocks.xz", "adler.lzo", "crc.lzo", "frame.lz4"} {
		file := toolFile(t, name)
		r := toolFiles[name].NewReader(nil)
		for at := 1; at < len(file); at++ {
			if name == "blocks.xz" && at%4 != 0 { // Blocks are aligned, and each try takes a dictionary.
				continue
			}
			r.Reset(bytes.NewReader(file[:at]))
			if _, err := io.ReadAll(r); err == nil {
				t.Errorf("%s cut at %d of %d bytes reads well", name, at, len(file))
			}
			if at%16 != 0 {
				continue
			}
			damaged := slices.Clone(file)
			damaged[at] ^= 0x10
			r.Reset(bytes.NewReader(damaged))
			if got, err := io.ReadAll(r); err == nil && !bytes.Equal(got, text) {
				t.Errorf("%s damaged at %d reads as other data", name, at)
			}
		}
	}
}

func TestWindowsAreLimitedAndForetold(t *testing.T) {
	for name, window := range map[string]int64{"long.zst": 2 << 30, "blocks.xz": 8 << 20} {
		file, c := toolFile(t, name), toolFiles[name]
		if _, err := io.ReadAll(c.NewReaderWindow(bytes.NewReader(file), window/2)); !errors.Is(err, ErrWindow) {
			t.Errorf("%s in half its window: %v", name, err)
		}
		if got := c.DecoderMemory(headOf(file)); got < window || got > 3*window {
			t.Errorf("%s is said to need %d bytes, with a window of %d", name, got, window)
		}
	}
}

func TestHadoopsCodecsAreDetectedWithoutAName(t *testing.T) {
	noise := make([]byte, 5000)
	rand.NewChaCha8([32]byte{}).Read(noise)
	for _, c := range All() {
		for _, data := range [][]byte{[]byte("x\n"), numberedLines(30), numberedLines(40000), noise} {
			if got := Detect("", headOf(compress(t, c, data))); got != c {
				t.Errorf("%d bytes in %s are taken for %s", len(data), c, got)
			}
		}
	}
}

func TestDetectWeighsContentAgainstSuffix(t *testing.T) {
	for _, test := range []struct {
		name, head string
		want       Codec
	}{
		{"a.txt", "BZh91 is a word\n", None},
		{"a.txt", "x\x01y\n", None},
		{"a.txt", "x\xda\xa9 is UTF-8\n", None},
		{"a.bin", "\x00\x00\x00\x04\x00\x00\x00\x07\x00\x00\x00\x01a", None},
		{"damaged.XZ", "\x00\x00\x00\x00", XZ},
		{"empty.snappy", "\x00\x00\x00\x00", Snappy},
		{"000000_0.snappy", "PAR1\x15\x00", None},
	} {
		if got := Detect(test.name, []byte(test.head)); got != test.want {
			t.Errorf("%s with %q is %s, want %s", test.name, test.head, got, test.want)
		}
	}
	for name, want := range map[string]string{"a.csv.GZ": "a.csv", "a.vcf.bgz": "a.vcf", "a.csv": "a.csv"} {
		if got := TrimSuffix(name); got != want {
			t.Errorf("%s without its suffix is %s", name, got)
		}
	}
}

func FuzzToolFormats(f *testing.F) {
	for name := range toolFiles {
		f.Add(toolFile(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		c := Detect("", headOf(file))
		if memory := c.DecoderMemory(headOf(file)); memory < 0 || memory > 3*LargestWindow {
			t.Fatalf("%s needs %d bytes", c, memory)
		}
		io.CopyN(io.Discard, c.NewReaderWindow(bytes.NewReader(file), 8<<20), 1<<20) // must not panic
	})
}
