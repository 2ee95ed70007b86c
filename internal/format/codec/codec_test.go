package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gostream/gostream/internal/format/dataio"
)

func compress(t testing.TB, c Codec, data []byte) []byte {
	var packed bytes.Buffer
	w := c.NewWriter(&packed)
	_, err := w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func numberedLines(count int) (text []byte) {
	for i := range count {
		text = fmt.Appendf(text, "%d\t%d\n", i, i*7919%1009)
	}
	return text
}

func TestWriterAndReaderCanBeReused(t *testing.T) {
	noise := make([]byte, 300<<10)
	rand.NewChaCha8([32]byte{}).Read(noise)
	for _, c := range append(All(), None) {
		w, r := c.NewWriter(io.Discard), c.NewReader(nil)
		for _, data := range [][]byte{numberedLines(30000), nil, noise, []byte("x")} {
			var packed bytes.Buffer
			w.Reset(&packed)
			if _, err := w.Write(data); err != nil || w.Close() != nil {
				t.Fatal(c, err)
			}
			if c != None && packed.Len() == 0 {
				t.Errorf("%s writes no stream for no data", c)
			}
			r.Reset(&packed)
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s gives back %d bytes of %d: %v", c, len(got), len(data), err)
			}
		}
	}
}

func TestJoinedStreamsAreReadWholeAndAnyOtherCutFails(t *testing.T) {
	for _, c := range All() {
		var file []byte
		whole, text := map[int]string{0: ""}, ""
		for _, part := range []string{string(numberedLines(40)), "", "last\n"} {
			file, text = append(file, compress(t, c, []byte(part))...), text+part
			whole[len(file)] = text
		}
		r := c.NewReader(nil)
		for size := range len(file) + 1 {
			r.Reset(bytes.NewReader(file[:size]))
			got, err := io.ReadAll(r)
			if want, ok := whole[size]; ok && (err != nil || string(got) != want) {
				t.Errorf("%s, whole streams of %d bytes: %q, %v", c, size, got, err)
			} else if !ok && !errors.Is(err, dataio.ErrTruncated) {
				t.Errorf("%s cut at %d of %d bytes: %v", c, size, len(file), err)
			}
		}
	}
}

func TestOtherDataIsRefusedByTheCodecsName(t *testing.T) {
	for _, c := range All() {
		for _, before := range [][]byte{nil, compress(t, c, []byte("good\n"))} {
			_, err := io.ReadAll(c.NewReader(bytes.NewReader(append(before, "this is plain text\n"...))))
			if c == Bzip2 && before != nil {
				if err != nil {
					t.Errorf("bytes after a bzip2 stream: %v", err)
				}
			} else if err == nil || !strings.Contains(err.Error(), "not valid "+c.String()) {
				t.Errorf("%s: %v", c, err)
			}
		}
	}
	_, err := io.ReadAll(LZ4.NewReader(strings.NewReader("\x04\x22\x4d\x18\x64\x40\xa7\x00\x00\x00\x00")))
	if err == nil || !strings.Contains(err.Error(), "command-line tool") {
		t.Errorf("a file of the lz4 tool: %v", err)
	}
}

func TestBytesAfterGzipDataAreNamedAsTheCause(t *testing.T) {
	for _, tail := range []string{"\n", "junk\n", string(make([]byte, 512))} {
		file := append(compress(t, Gzip, []byte("a\n")), tail...)
		text, err := io.ReadAll(Gzip.NewReader(bytes.NewReader(file)))
		if string(text) != "a\n" || !errors.Is(err, errNoGzipMember) {
			t.Errorf("with %d bytes after the end: read %q, %v", len(tail), text, err)
		}
	}
}

func TestZerosInPlaceOfDataFail(t *testing.T) {
	for _, c := range append(All(), XZ, Lzop, LZO, LZ4Frame, SnappyFrame) {
		for _, size := range []int{11, 12, 100, 4096} {
			if _, err := io.ReadAll(c.NewReader(bytes.NewReader(make([]byte, size)))); err == nil {
				t.Errorf("%s reads %d zeros as an empty file", c, size)
			}
		}
	}
	for _, c := range []Codec{Snappy, LZ4} {
		block := compress(t, c, []byte("line\n"))
		for _, file := range [][]byte{slices.Concat(block, make([]byte, 4096)), slices.Concat(block, make([]byte, 512), block)} {
			if _, err := io.ReadAll(c.NewReader(bytes.NewReader(file))); !errors.Is(err, errZeroed) {
				t.Errorf("%s with zeros after a block: %v", c, err)
			}
		}
		joined := slices.Concat(make([]byte, 40), block, make([]byte, 40))
		if got, err := io.ReadAll(c.NewReader(bytes.NewReader(joined))); err != nil || string(got) != "line\n" {
			t.Errorf("%s joined with empty files: %q, %v", c, got, err)
		}
	}
}

func TestReadAndWriteErrorsPassThrough(t *testing.T) {
	broken := errors.New("broken")
	for _, c := range All() {
		packed := compress(t, c, numberedLines(100))
		for _, size := range []int{0, 2, len(packed) / 2, len(packed)} {
			source := io.MultiReader(bytes.NewReader(packed[:size]), iotest.ErrReader(broken))
			if _, err := io.ReadAll(c.NewReader(source)); err != broken {
				t.Errorf("%s after %d bytes: %v", c, size, err)
			}
		}
		closed, destination := io.Pipe()
		closed.CloseWithError(broken)
		w := c.NewWriter(destination)
		_, err := w.Write([]byte("data"))
		if err = errors.Join(err, w.Close()); !errors.Is(err, broken) {
			t.Errorf("%s writing: %v", c, err)
		}
	}
}

func TestChunksOfALargerBufferAreRead(t *testing.T) {
	data := numberedLines(200000)
	for _, c := range []Codec{Snappy, LZ4} {
		var packed bytes.Buffer
		if err := (&blockWriter{codec: c, destination: &packed, pending: data}).Close(); err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(c.NewReader(&packed)); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: %d bytes of %d, %v", c, len(got), len(data), err)
		}
	}
}

func TestCodecsAreFoundBySuffixAndClass(t *testing.T) {
	for name, want := range map[string]Codec{"a.gz": Gzip, "a.gz.txt": None, "a.GZ": Gzip, "B.Bz2": Bzip2, "a.xz": None, "a.lzo": None, "a.tar.bz2": Bzip2, "a.zst": Zstd} {
		if got := ForName(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	for class, want := range map[string]Codec{
		"org.apache.hadoop.io.compress.DeflateCodec": Deflate, "Lz4Codec": LZ4, "com.example.GzipCodec": None, "": None,
	} {
		if got, ok := ForClass(class); got != want || ok != (want != None) {
			t.Errorf("%q is %s, %v, want %s", class, got, ok, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	for i, c := range All() {
		f.Add(uint8(i), compress(f, c, numberedLines(30)))
	}
	f.Fuzz(func(t *testing.T, pick uint8, data []byte) {
		c := All()[int(pick)%len(All())]
		read := func(source io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(c.NewReader(source), 1<<20)) }
		whole, err := read(bytes.NewReader(data))
		trickled, trickledErr := read(iotest.OneByteReader(bytes.NewReader(data)))
		if (err == nil) != (trickledErr == nil) || err == nil && !bytes.Equal(whole, trickled) {
			t.Fatalf("%s depends on how the data arrives: %v and %v", c, err, trickledErr)
		}
		if back, err := read(bytes.NewReader(compress(t, c, data))); err != nil || !bytes.Equal(back, data) {
			t.Fatalf("%s does not give back what was written: %v", c, err)
		}
	})
}
