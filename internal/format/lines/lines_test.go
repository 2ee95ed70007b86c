package lines

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll joins what Next or NextPiece gives, and checks what they say about its line ends.
func readAll(t *testing.T, source io.Reader, maxLine int, inPieces bool) (string, error) {
	r := NewReader(source, maxLine)
	defer r.Release()
	var all strings.Builder
	for {
		var text []byte
		var err error
		if inPieces {
			var ends int
			if text, ends, err = r.NextPiece(); ends != bytes.Count(text, []byte("\n")) {
				t.Fatalf("%d line ends were counted in %q", ends, text)
			}
		} else {
			var block Block
			block, err = r.Next()
			if text = block.Text; err == nil && (block.first != bytes.IndexByte(text, '\n')+1 || text[len(text)-1] != '\n') {
				t.Fatalf("the first line of %q is said to have %d bytes", text, block.first)
			}
		}
		if err == io.EOF {
			return all.String(), nil
		} else if err != nil {
			return all.String(), err
		}
		all.Write(text)
	}
}

func FuzzEveryLineEndBecomesOneLF(f *testing.F) {
	for _, seed := range []string{"", "a", "a\r", "a\r\n", "\r\r\n\n", "unix\ndos\r\nmac\rtwo\r\rback\n\rlast\r", strings.Repeat("x", 300) + "\n" + strings.Repeat("y", 3000) + "\r\nz"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		if want != "" && !strings.HasSuffix(want, "\n") {
			want += "\n"
		}
		for _, inPieces := range []bool{false, true} {
			for _, cut := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.OneByteReader, iotest.DataErrReader} {
				if got, err := readAll(t, cut(strings.NewReader(text)), 1<<20, inPieces); got != want || err != nil {
					t.Fatalf("got %q, %v; want %q", got, err, want)
				}
			}
		}
	})
}

func TestLineLimit(t *testing.T) {
	const limit = 1 << 20
	longest := strings.Repeat("a\n"+strings.Repeat("x", limit)+"\n", 2) + "b\n"
	for _, inPieces := range []bool{false, true} {
		if got, err := readAll(t, strings.NewReader(longest), limit, inPieces); got != longest || err != nil {
			t.Errorf("a line at the limit: %d bytes, %v", len(got), err)
		}
		for _, end := range []string{"", "\n", "\r"} {
			_, err := readAll(t, strings.NewReader("a\n"+strings.Repeat("x", limit+1)+end), limit, inPieces)
			if err == nil || !strings.Contains(err.Error(), "gostream.record.max.mb") {
				t.Errorf("a line past the limit: %v", err)
			}
		}
	}
}

func TestReadErrorDropsTheUnfinishedLine(t *testing.T) {
	got, err := readAll(t, io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(io.ErrUnexpectedEOF)), 1<<20, false)
	if got != "whole\n" || err != io.ErrUnexpectedEOF {
		t.Errorf("got %q, %v", got, err)
	}
}

func blockOf(text []byte) Block { return Block{text, bytes.IndexByte(text, '\n') + 1} }

func TestIndexerAgreesWithSplitN(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		sep, fields := []string{"\t", "\x00", "a\t"}[random.IntN(3)], 1+random.IntN(3)
		block := make([]byte, random.IntN(20000))
		rarity := 1 + random.IntN(3000)>>random.IntN(12)
		for i := range block {
			if block[i] = 'a'; random.IntN(rarity) == 0 {
				block[i] = "\n\t\t\x00\x8a"[random.IntN(5)]
			}
		}
		block = append(block, '\n')
		if random.IntN(3) == 0 {
			block = append([]byte(strings.Repeat("a", stride)), block...)
		}
		var want, got []string
		for line := range strings.Lines(string(block)) {
			parts := strings.SplitN(line[:len(line)-1], sep, fields+1)
			want = append(want, strings.Join(parts[:min(fields, len(parts))], sep), line)
		}
		x := NewIndexer([]byte(sep), fields)
		x.Reset(blockOf(block))
		for spans, separated := x.Next(); len(spans) > 0; spans, separated = x.Next() {
			if bare := slices.ContainsFunc(spans, func(s Span) bool { return s.KeyEnd == s.End-1 }); bare == separated {
				t.Fatalf("separated is %v", separated)
			}
			for _, s := range spans {
				got = append(got, string(block[s.Start:s.KeyEnd]), string(block[s.Start:s.End]))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("separator %q, %d fields: the spans differ", sep, fields)
		}
	}
}

func TestCountSeparatedFindsAnyBareLine(t *testing.T) {
	random, x := rand.New(rand.NewPCG(3, 4)), NewIndexer([]byte{'\t'}, 1)
	for range 2000 {
		var block []byte
		want := 1 + random.IntN(200)
		bare := random.IntN(2 * want)
		if random.IntN(3) == 0 {
			block, bare = bytes.Repeat([]byte("a"), stride), bare*random.IntN(2)
		}
		for i := range want {
			text := func() string { return strings.Repeat("a", random.IntN(1<<random.IntN(9))) }
			if block = append(block, text()...); i != bare {
				block = append(block, strings.Repeat("\t"+text(), 1+random.IntN(2))...)
			}
			block = append(block, '\n')
		}
		if bare < want {
			want = 0
		}
		if got := x.CountSeparated(blockOf(block)); got != want {
			t.Fatalf("got %d, want %d for %q", got, want, block)
		}
	}
}

func TestVectorAndPortableMasksAgree(t *testing.T) {
	text := make([]byte, stride)
	rand.NewChaCha8([32]byte{}).Read(text)
	var fast, portable [stride / 32]uint64
	for a := range 256 {
		fillMasks(text, byte(a), byte(a+1), fast[:])
		fillMasksPortable(text, byte(a), byte(a+1), portable[:])
		if fast != portable {
			t.Fatalf("the masks of byte %d differ", a)
		}
	}
}

func TestVectorAndPortableSearchesAgree(t *testing.T) {
	for at := range 400 {
		for _, found := range []byte{'\n', '\r'} {
			text := bytes.Repeat([]byte{'\n' | 0x80}, 400)
			text[at], text[min(at+at%7, 399)] = '\n'+'\r'-found, found
			for _, length := range []int{at, at + 1, 400} {
				if fast, portable := lengthWithout(text[:length], '\n', '\r'), lengthWithoutPortable(text[:length], '\n', '\r'); fast != at || portable != at {
					t.Fatalf("got %d and %d, want %d", fast, portable, at)
				}
			}
		}
	}
}

func indexAll(x *Indexer, block []byte) {
	x.Reset(blockOf(block))
	for spans, _ := x.Next(); len(spans) > 0; spans, _ = x.Next() {
	}
}

func TestIndexerDoesNotAllocate(t *testing.T) {
	x, block := NewIndexer([]byte{'\t'}, 1), bytes.Repeat([]byte("word\t1\n"), 9999)
	if n := testing.AllocsPerRun(5, func() { indexAll(x, block) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkIndexer(b *testing.B) {
	for name, line := range map[string]struct{ key, value int }{"words": {12, 1}, "records": {20, 90}} {
		b.Run(name, func(b *testing.B) {
			random, x := rand.New(rand.NewPCG(5, 6)), NewIndexer([]byte{'\t'}, 1)
			var block []byte
			for len(block) < 4<<20 {
				block = append(block, strings.Repeat("k", 1+random.IntN(line.key))+"\t"+strings.Repeat("v", line.value)+"\n"...)
			}
			b.SetBytes(int64(len(block)))
			for b.Loop() {
				indexAll(x, block)
			}
		})
	}
}
