package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
)

// inParts compresses text as bgzip members or Zstandard frames, each of size bytes.
func inParts(t testing.TB, c Codec, text []byte, size int) (file []byte) {
	var part bytes.Buffer
	w := c.NewWriter(nil)
	for data := range slices.Chunk(text, size) {
		part.Reset()
		if w.Reset(&part); c == Gzip {
			w.(*gzip.Writer).Extra = []byte("BC\x02\x00..")
		}
		_, err := w.Write(data)
		if err = errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		if c == Gzip {
			binary.LittleEndian.PutUint16(part.Bytes()[16:], uint16(part.Len()-1))
		}
		file = append(file, part.Bytes()...)
	}
	return file
}

// readWatched reads all, and returns the most batches that there were at once.
func readWatched(t testing.TB, r *ParallelReader) (text []byte, most int, err error) {
	for buffer := make([]byte, 50_000); err == nil; {
		var n int
		n, err = r.Read(buffer)
		text, most = append(text, buffer[:n]...), max(most, len(r.batches))
		if r.held > r.memory {
			t.Fatalf("its batches hold %d bytes, of %d", r.held, r.memory)
		}
	}
	if err == io.EOF {
		err = nil
	}
	return text, most, err
}

// noisyLines compress to about half, so that a few fill several batches.
func noisyLines(count int) (text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		text = fmt.Appendf(text, "%x\n", random.Uint64())
	}
	return text
}

func TestPartsAreDecodedTogetherAndGivenInOrder(t *testing.T) {
	text := slices.Concat(noisyLines(40_000), make([]byte, 3<<20), noisyLines(40_000)) // The zeros outgrow a batch's buffer.
	for _, c := range []Codec{Gzip, Zstd} {
		parts, whole := inParts(t, c, text, 60_000), compress(t, c, text)
		for name, test := range map[string]struct {
			file, want []byte
			memory     int64
			isParallel bool
		}{
			"parts":            {parts, text, 32 << 20, true},
			"little memory":    {parts, text, 1 << 20, false},
			"one stream":       {whole, text, 32 << 20, false},
			"parts and a rest": {slices.Concat(parts, whole), slices.Concat(text, text), 32 << 20, true},
		} {
			r := c.NewParallelReader(bytes.NewReader(parts), DefaultWindow, test.memory)
			r.Read(make([]byte, 1)) // Batches of another source must not show.
			r.Reset(bytes.NewReader(test.file))
			got, most, err := readWatched(t, r)
			if err != nil || !bytes.Equal(got, test.want) || most > 1 != test.isParallel {
				t.Errorf("%s, %s: %d bytes of %d, with up to %d batches: %v", c, name, len(got), len(test.want), most, err)
			}
		}
	}
}

func TestFaultsAmongPartsComeAfterTheDataBeforeThem(t *testing.T) {
	text, broken := noisyLines(60_000), errors.New("broken")
	for _, c := range []Codec{Gzip, Zstd} {
		file := inParts(t, c, text, 60_000)
		for _, at := range []int{len(file) / 2, len(file) - 2} {
			damaged := slices.Clone(file)
			damaged[at] ^= 0x10
			for name, source := range map[string]io.Reader{
				"cut":     bytes.NewReader(file[:at]),
				"damaged": bytes.NewReader(damaged),
				"broken":  io.MultiReader(bytes.NewReader(file[:at]), iotest.ErrReader(broken)),
			} {
				got, _, err := readWatched(t, c.NewParallelReader(source, DefaultWindow, 32<<20))
				if sound := len(text) / 3; err == nil || (err == broken) != (name == "broken") || !bytes.HasPrefix(got, text[:sound]) {
					t.Errorf("%s %s at %d: %d bytes, %v", c, name, at, len(got), err)
				}
			}
		}
	}
}

func FuzzParallelReader(f *testing.F) {
	f.Add(toolFile(f, "bgzip.gz"))
	f.Add(toolFile(f, "pzstd.zst"))
	f.Fuzz(func(t *testing.T, file []byte) {
		c, file := Detect("", headOf(file)), append(slices.Clone(file), "then bytes that are no part"...)
		want, _ := io.ReadAll(io.LimitReader(c.NewReaderWindow(bytes.NewReader(file), 8<<20), 1<<20))
		got, _ := io.ReadAll(io.LimitReader(c.NewParallelReader(bytes.NewReader(file), 8<<20, 32<<20), 1<<20))
		if !bytes.HasPrefix(want, got) && !bytes.HasPrefix(got, want) {
			t.Fatalf("%s gives other data in parallel", c)
		}
	})
}

func BenchmarkParts(b *testing.B) {
	text := bytes.Repeat(numberedLines(1_000_000), 6)
	for c, size := range map[Codec]int{Gzip: 65280, Zstd: 4 << 20} {
		file := inParts(b, c, text, size)
		for name, open := range map[string]func(io.Reader) io.Reader{
			"serial":   func(source io.Reader) io.Reader { return c.NewReader(source) },
			"parallel": func(source io.Reader) io.Reader { return c.NewParallelReader(source, DefaultWindow, 64<<20) },
		} {
			b.Run(c.String()+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if _, err := io.Copy(io.Discard, open(bytes.NewReader(file))); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
