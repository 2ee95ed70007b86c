package output

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gostream/gostream/internal/format/codec"
)

func numberLines(size int) (text []byte) {
	for random := rand.New(rand.NewPCG(1, 1)); len(text) < size; {
		text = fmt.Appendln(text, random.IntN(100))
	}
	return text[:size]
}

func compressed(t *testing.T, c Config, text []byte) []byte {
	var z compressor
	var file bytes.Buffer
	for range 2 { // the second file reuses the buffers
		file.Reset()
		z.start(&c, &file)
		for piece := range slices.Chunk(text, 100_000) {
			if _, err := z.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if err := z.finish(); err != nil {
			t.Fatal(err)
		}
	}
	return file.Bytes()
}

// firstStream reads with the standard library where that knows the codec, and for gzip only one member.
func firstStream(c codec.Codec, file io.Reader) (io.Reader, error) {
	switch c {
	case codec.Gzip:
		r, err := gzip.NewReader(file)
		if err == nil {
			r.Multistream(false)
		}
		return r, err
	case codec.Deflate:
		return zlib.NewReader(file)
	case codec.Bzip2:
		return bzip2.NewReader(file), nil
	}
	return c.NewReader(file), nil
}

func TestBlocksCompressedSideBySideMakeTheSameReadableFile(t *testing.T) {
	for _, c := range []codec.Codec{codec.Gzip, codec.Deflate, codec.Bzip2, codec.Zstd, codec.Snappy, codec.LZ4} {
		sizes := []int{0, 10, compressedBlockBytes, 3*compressedBlockBytes + 1}
		if c == codec.Bzip2 || testing.Short() {
			sizes = []int{0, compressedBlockBytes + 1}
		}
		for _, size := range sizes {
			text := numberLines(size)
			file := compressed(t, Config{Codec: c, Reserve: func(int64) bool { return true }}, text)
			r, err := firstStream(c, bytes.NewReader(file))
			if err != nil {
				t.Fatalf("%v, %d bytes: %v", c, size, err)
			}
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, text) {
				t.Errorf("%v: read %d of %d bytes: %v", c, len(got), size, err)
			}
			if c != codec.Bzip2 && !bytes.Equal(file, compressed(t, Config{Codec: c}, text)) {
				t.Errorf("%v, %d bytes: one encoder makes another file than several", c, size)
			}
		}
	}
}

type failingFile struct{ err error }

func (f failingFile) Write([]byte) (int, error) { return 0, f.err }

func TestAFailedWriteOfACompressedBlockIsReported(t *testing.T) {
	full := errors.New("the disk is full")
	var z compressor
	defer z.abort()
	z.start(&Config{Codec: codec.Gzip}, failingFile{full})
	if _, err := z.Write(numberLines(2 * compressedBlockBytes)); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}
