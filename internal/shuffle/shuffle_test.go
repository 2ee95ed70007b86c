package shuffle

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
)

const parts, keyBytes = 3, 6

func partOfLine(line string) int { return int(line[keyBytes-1]) % parts }

func newExchange(t *testing.T, c Config) *Exchange {
	c.Parts, c.Slots, c.Workers, c.Dirs, c.FS = parts, 1, 2, []string{t.TempDir()}, mount.New(mount.Config{})
	x := New(c)
	t.Cleanup(func() { x.Close() })
	return x
}

func runMap(t *testing.T, x *Exchange, task int, lines []string) (Ref, []Sample) {
	w := x.NewWriter(nil)
	var spans []extsort.Span
	var at uint32
	for _, line := range lines {
		spans = append(spans, extsort.Span{Start: at, KeyEnd: at + keyBytes, End: at + uint32(len(line))})
		at += uint32(len(line))
	}
	partOf := func(i int) int { return partOfLine(lines[i]) }
	if x.Sampled {
		partOf = nil
	}
	addErr := w.Add([]byte(strings.Join(lines, "")), spans, partOf)
	ref, err := w.Finish(t.Context(), task, 0)
	if err = errors.Join(addErr, err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return ref, w.Samples
}

func runReduce(t *testing.T, x *Exchange, refs []Ref, part int, keys Range) (string, error) {
	in, err := x.Open(t.Context(), refs, part, keys)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	_, err = in.Merge(t.Context(), extsort.Joined, nil, func(chunk []byte) error {
		out.Write(chunk)
		return nil
	}, nil)
	return out.String(), errors.Join(err, in.Close())
}

func randomLines(random *rand.Rand, n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%06d\t%x%x\n", random.IntN(20000), random.Uint64(), random.Uint64())
	}
	return lines
}

func TestReducersGetTheirRecordsInOrderHereAndThroughStaging(t *testing.T) {
	for variant := range 8 {
		config := Config{Sampled: variant&1 != 0, Memory: 2 << 20, Codec: []codec.Codec{codec.None, codec.LZ4}[variant>>2]}
		if variant&2 != 0 {
			config.Staging = fsys.Local(t.TempDir())
		}
		mappers := newExchange(t, config)
		reducers := mappers
		if variant&2 != 0 {
			reducers = newExchange(t, config)
		}
		random := rand.New(rand.NewPCG(uint64(variant), 0))
		var all []string
		var refs []Ref
		var samples []Sample
		for task, n := range []int{50000, 0, 2, 9000} {
			lines := randomLines(random, n)
			ref, some := runMap(t, mappers, task, lines)
			all, refs, samples = append(all, lines...), append(refs, ref), append(samples, some...)
		}
		slices.SortStableFunc(all, func(a, b string) int { return strings.Compare(a[:keyBytes], b[:keyBytes]) })
		if !config.Sampled {
			slices.SortStableFunc(all, func(a, b string) int { return partOfLine(a) - partOfLine(b) })
		}
		var got string
		for part, keys := range Ranges(samples, parts) {
			text, err := runReduce(t, reducers, refs, part, keys)
			if n := strings.Count(text, "\n"); err != nil || n < len(all)/4 {
				t.Fatalf("variant %d: part %d has %d of %d records: %v", variant, part, n, len(all), err)
			}
			got += text
		}
		if got != strings.Join(all, "") {
			t.Errorf("variant %d: the parts differ", variant)
		}
	}
}

func TestDamagedStagedFileIsNamed(t *testing.T) {
	x := newExchange(t, Config{Memory: 1 << 20, Staging: fsys.Local(t.TempDir())})
	ref, _ := runMap(t, x, 0, []string{"000000\tv\n"})
	name := x.stagedPath(ref).Path
	whole, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for at := range ref.Index + entryBytes {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			if err := os.WriteFile(name, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := runReduce(t, x, []Ref{ref}, 0, Range{}); err == nil || !strings.Contains(err.Error(), name) {
				t.Fatalf("byte %d: %v", at, err)
			}
		}
	}
}
