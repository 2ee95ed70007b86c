package codec

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/dsnet/compress/bzip2"
)

// smallBlocks compresses data in blocks of 100,000 bytes.
func smallBlocks(t testing.TB, data []byte) []byte {
	var packed bytes.Buffer
	w, _ := bzip2.NewWriter(&packed, &bzip2.WriterConfig{Level: 1})
	_, err := w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// readInSplits joins what the splits of a size give, and counts those with data.
func readInSplits(file []byte, size int) (joined []byte, used int, err error) {
	for start := 0; start < len(file); start += size {
		data, err := io.ReadAll(NewBzip2Split(bytes.NewReader(file[start:]), int64(start), int64(start+size)))
		if err != nil {
			return nil, 0, err
		}
		if joined = append(joined, data...); len(data) > 0 {
			used++
		}
	}
	return joined, used, nil
}

func threeStreams(t testing.TB) (file, text []byte) {
	first, second := numberedLines(20), []byte("the last stream\n")
	return slices.Concat(smallBlocks(t, first), smallBlocks(t, nil), smallBlocks(t, second)), append(first, second...)
}

func TestBzip2SplitsShareTheBlocks(t *testing.T) {
	text := numberedLines(45000)
	file := smallBlocks(t, text)
	got, used, err := readInSplits(file, 5000)
	if blocks := len(text)/100000 + 1; err != nil || !bytes.Equal(got, text) || used != blocks {
		t.Errorf("%d bytes of %d in %d splits of %d: %v", len(got), len(text), used, blocks, err)
	}
	file, text = threeStreams(t)
	for size := 1; size <= len(file); size++ {
		if got, _, err := readInSplits(file, size); err != nil || !bytes.Equal(got, text) {
			t.Errorf("splits of %d: %q, %v", size, got, err)
		}
	}
}

func TestBzip2SplitContinuesToTheEnd(t *testing.T) {
	file, text := threeStreams(t)
	s := NewBzip2Split(bytes.NewReader(file), 0, 10)
	own, _ := io.ReadAll(s)
	s.Continue()
	rest, err := io.ReadAll(s)
	if err != nil || string(rest) != "the last stream\n" || !bytes.Equal(append(own, rest...), text) {
		t.Errorf("%q, then %q, %v", own, rest, err)
	}
}

// A block starts with bit maps of the byte values that it uses, so the choice of
// values can put a block mark inside it.
func TestMarkInsideABlockIsPassedOver(t *testing.T) {
	values := []byte{0x70, 0x90, 0xf0}
	for bit := range 32 {
		if uint32(blockMark&0xffffffff)<<bit>>31 == 1 {
			values = append(values, byte(0x20+bit))
		}
	}
	random, text := rand.New(rand.NewPCG(1, 2)), slices.Clone(values)
	for len(text) < 400 {
		if b := values[random.IntN(len(values))]; b != text[len(text)-1] {
			text = append(text, b)
		}
	}
	file := smallBlocks(t, text)
	if marks := strings.Count(new(big.Int).SetBytes(file).Text(2), fmt.Sprintf("%048b", blockMark)); marks != 2 {
		t.Fatalf("the block holds %d marks", marks)
	}
	file, text = append(file, file...), append(text, text...)
	for _, size := range []int{1, 10, 1000} {
		if got, _, err := readInSplits(file, size); err != nil || !bytes.Equal(got, text) {
			t.Errorf("splits of %d: %d bytes of %d, %v", size, len(got), len(text), err)
		}
	}
}

func TestBzip2RunsOfEveryLengthAreExpanded(t *testing.T) {
	var text []byte
	for length := range 600 {
		text = append(text, bytes.Repeat([]byte{byte(length % 3)}, length)...)
	}
	r := Bzip2.NewReader(bytes.NewReader(smallBlocks(t, text)))
	if err := iotest.TestReader(r, text); err != nil {
		t.Error(err)
	}
}

// checkSplitsAgree holds the splits to the reader of whole files. They cannot
// check the CRC of a whole stream, so they may accept more.
func checkSplitsAgree(t *testing.T, file, text []byte, size int) {
	got, _, err := readInSplits(file, size)
	want, wholeErr := io.ReadAll(Bzip2.NewReader(bytes.NewReader(file)))
	if wholeErr == nil && (err != nil || !bytes.Equal(got, want)) {
		t.Fatalf("splits of %d of %x: %q, %v, want %q", size, file, got, err, want)
	}
	if wholeErr != nil && err == nil && text != nil && !bytes.Equal(got, text) {
		t.Fatalf("splits of %d of %x lose data in silence: %q", size, file, got)
	}
}

func TestBzip2SplitsNeverHideDamage(t *testing.T) {
	file, text := threeStreams(t)
	for at := range file {
		damaged := slices.Clone(file)
		damaged[at] ^= 0x10
		checkSplitsAgree(t, damaged, text, 37)
		_, wholeErr := io.ReadAll(Bzip2.NewReader(bytes.NewReader(file[:at])))
		if _, _, err := readInSplits(file[:at], 37); (err == nil) != (wholeErr == nil) {
			t.Errorf("cut at %d: %v, but read whole: %v", at, err, wholeErr)
		}
	}
}

func FuzzBzip2Split(f *testing.F) {
	file, _ := threeStreams(f)
	f.Add(file, uint8(20))
	f.Fuzz(func(t *testing.T, file []byte, size uint8) {
		checkSplitsAgree(t, file, nil, 1+int(size))
		if want, err := io.ReadAll(stdbzip2.NewReader(bytes.NewReader(file))); err == nil {
			if got, err := io.ReadAll(Bzip2.NewReader(bytes.NewReader(file))); err == nil && !bytes.Equal(got, want) {
				t.Fatalf("read %q, but the standard library reads %q", got, want)
			}
		}
		if got, _, err := readInSplits(smallBlocks(t, file), 1+int(size)); err != nil || !bytes.Equal(got, file) {
			t.Fatalf("read back %q, %v", got, err)
		}
	})
}
