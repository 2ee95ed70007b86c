package extsort

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

type testRecord struct {
	key, value string
	part       int
}

func newTestStore(t testing.TB, memory int64) *Store {
	s := NewStore(Options{Memory: memory, Buffers: 1, Dirs: []string{t.TempDir(), t.TempDir()}})
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func pack(records []testRecord) (data []byte, spans []Span) {
	for _, r := range records {
		start := uint32(len(data))
		data = append(append(data, r.key...), r.value...)
		spans = append(spans, Span{start, start + uint32(len(r.key)), uint32(len(data))})
	}
	return slices.Clip(data), spans
}

// makeRuns sorts records into runs and returns each partition's segments.
func makeRuns(t testing.TB, s *Store, records []testRecord) map[int][]Segment {
	data, spans := pack(records)
	b, segments := s.NewBuffer(true), map[int][]Segment{}
	for done := 0; done < len(spans); {
		n, err := b.Add(data, spans[done:], func(i int) int { return records[done+i].part })
		if err != nil {
			t.Fatal(err)
		}
		done += n
		run, _, err := b.Flush(0)
		if err != nil {
			t.Fatal(err)
		}
		for _, segment := range segmentsOf(t, run) {
			segments[segment.Part()] = append(segments[segment.Part()], segment)
		}
	}
	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
	return segments
}

func segmentsOf(t testing.TB, run *Run) []Segment {
	segments, err := run.Segments()
	if err != nil {
		t.Fatal(err)
	}
	return segments
}

// merged returns the Joined records of the segments.
func merged(t testing.TB, s *Store, segments []Segment, o MergeOptions) (records []byte) {
	t.Helper()
	_, err := s.Merge(t.Context(), segments, o, func(chunk []byte) error {
		records = append(records, chunk...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func skewedRecords(random *rand.Rand, n, parts int) []testRecord {
	keys, values := 1+random.IntN(1<<random.IntN(18)), 1+random.IntN(1<<random.IntN(10))
	records := make([]testRecord, n)
	for i := range records {
		key := random.IntN(1 + random.IntN(1+random.IntN(keys)))
		records[i] = testRecord{fmt.Sprint("https://example.org/", key), fmt.Sprint("\t", random.IntN(values), "\n"), key % parts}
	}
	return records
}

func TestMergeGivesThePartitionsKeyRangeAndItsGroups(t *testing.T) {
	seeds := uint64(40)
	if testing.Short() {
		seeds = 10
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 1))
		parts := 1 + random.IntN(3)
		records := skewedRecords(random, 1+random.IntN(60000), parts)
		s, form, stored := newTestStore(t, 1<<(16+random.IntN(8))), Form(random.IntN(2)), slices.Clone(records)
		for i, r := range records {
			if form == Values {
				records[i].value = r.key[:len(r.value)*4%len(r.key)] + r.value
				stored[i].value = string(AppendValue(nil, []byte(r.key), []byte(records[i].value)))
			}
		}
		segments := makeRuns(t, s, stored)
		part, keys := records[0].part, KeyRange{}
		if random.IntN(2) == 0 {
			keys = KeyRange{[]byte(records[len(records)/2].key), []byte(records[len(records)-1].key + "5"), random.IntN(2) == 0}
		}

		records = slices.DeleteFunc(records, func(r testRecord) bool {
			return r.part != part || r.key < string(keys.From) || keys.Bounded && r.key >= string(keys.Until)
		})
		slices.SortStableFunc(records, func(a, b testRecord) int { return cmp.Compare(a.key, b.key) })
		var want []byte
		sizes := map[string]int64{}
		for _, r := range records {
			if form == Joined {
				want = append(want, r.key...)
			}
			want = append(want, r.value...)
			if form == Values {
				r.value = string(AppendValue(nil, []byte(r.key), []byte(r.value)))
			}
			sizes[r.key] += int64(len(r.key) + len(r.value))
		}

		var got []byte
		stats, err := s.Merge(t.Context(), segments[part], MergeOptions{Form: form, Keys: keys, Workers: 3}, func(chunk []byte) error {
			got = append(got, chunk...)
			return nil
		})
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("seed %d: %d bytes differ from the %d wanted: %v", seed, len(got), len(want), err)
		}
		if stats.Records != int64(len(records)) || stats.Groups != int64(len(sizes)) || len(stats.Heaviest) != min(len(sizes), heaviestKept) {
			t.Fatalf("seed %d: %+v for %d records in %d groups", seed, stats, len(records), len(sizes))
		}
		for _, g := range stats.Heaviest {
			if sizes[string(g.Key)] != g.Bytes {
				t.Fatalf("seed %d: %s has %d bytes, not %d", seed, g.Key, sizes[string(g.Key)], g.Bytes)
			}
			delete(sizes, string(g.Key))
		}
		for key, size := range sizes {
			if size > stats.Heaviest[heaviestKept-1].Bytes {
				t.Fatalf("seed %d: %s is missing from the heaviest", seed, key)
			}
		}
	}
}

func TestConsumingOnePartitionLeavesTheOthersWhole(t *testing.T) {
	noise := rand.NewChaCha8([32]byte{2})
	records, want := make([]testRecord, 30000), map[int][]string{}
	for i := range records {
		value := make([]byte, 2400)
		noise.Read(value)
		r := testRecord{fmt.Sprintf("%016x", noise.Uint64()), string(value), i % 3}
		records[i], want[r.part] = r, append(want[r.part], r.key+r.value)
	}
	for _, spilled := range []bool{true, false} {
		s := newTestStore(t, 1<<30)
		if spilled {
			s.forRuns.left.Store(0)
		}
		segments := makeRuns(t, s, records[:15000])
		for part, later := range makeRuns(t, s, records[15000:]) {
			segments[part] = append(segments[part], later...)
		}
		if first := segments[0][0]; first.spilled() != spilled || first.length < 2*holeBytes {
			t.Fatalf("a segment of %d bytes, spilled %v, does not test this", first.length, first.spilled())
		}
		for _, part := range []int{1, 0, 2} {
			got := merged(t, s, segments[part], MergeOptions{Workers: 3, Consume: true})
			if slices.Sort(want[part]); string(got) != strings.Join(want[part], "") {
				t.Fatalf("partition %d differs, spilled %v", part, spilled)
			}
		}
	}
}

func TestEveryDamagedByteOfASpillIsNoticed(t *testing.T) {
	s := newTestStore(t, 0)
	segment := makeRuns(t, s, skewedRecords(rand.New(rand.NewPCG(3, 3)), 60, 1))[0][0]
	merge := func() error {
		_, err := s.Merge(t.Context(), []Segment{segment}, MergeOptions{}, func([]byte) error { return nil })
		return err
	}
	expectDamage := func(what string) {
		if err := merge(); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), segment.run.file.Name()) {
			t.Fatalf("%s: %v", what, err)
		}
	}
	flip := func(at int64) {
		var b [1]byte
		if _, err := segment.run.file.ReadAt(b[:], at); err != nil {
			t.Fatal(err)
		}
		if _, err := segment.run.file.WriteAt([]byte{b[0] ^ 4}, at); err != nil {
			t.Fatal(err)
		}
	}
	for at := range segment.length {
		flip(at)
		expectDamage(fmt.Sprint("byte ", at))
		flip(at)
	}
	if err := merge(); err != nil {
		t.Fatal(err)
	}
	if err := segment.run.file.(*os.File).Truncate(segment.length - 1); err != nil {
		t.Fatal(err)
	}
	expectDamage("a lost last byte")
}

// FuzzImport holds that Import takes only frames that merge into records in order.
func FuzzImport(f *testing.F) {
	s := newTestStore(f, 1<<20)
	for _, n := range []int{1, 40} {
		var exported bytes.Buffer
		e := s.NewExporter(&exported, func([]byte, int64) {})
		_, err := e.Add(f.Context(), makeRuns(f, s, skewedRecords(rand.New(rand.NewPCG(5, 5)), n, 1))[0], MergeOptions{})
		if err = errors.Join(err, e.Flush()); err != nil {
			f.Fatal(err)
		}
		f.Add(exported.Bytes())
	}
	f.Fuzz(func(t *testing.T, frames []byte) {
		run, err := s.Import(t.Context(), bytes.NewReader(frames), int64(len(frames)))
		if err != nil {
			if !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		defer Release([]*Run{run})
		stats, err := s.Merge(t.Context(), segmentsOf(t, run), MergeOptions{}, func([]byte) error { return nil })
		if err != nil || len(frames) > 0 && stats.Records == 0 {
			t.Fatalf("%d records, %v", stats.Records, err)
		}
	})
}

func shapes() map[string][]testRecord {
	const n = 300000
	random, all := rand.New(rand.NewPCG(7, 7)), map[string][]testRecord{}
	for range n {
		all["unique"] = append(all["unique"], testRecord{key: fmt.Sprintf("%x", random.Uint64()), value: strings.Repeat("v", 84)})
		all["words"] = append(all["words"], testRecord{key: fmt.Sprintf("%x", random.IntN(1<<random.IntN(18))), value: "\t1\n"})
		all["urls"] = append(all["urls"], testRecord{key: fmt.Sprintf("https://example.org/%07d/%d", random.IntN(1<<random.IntN(20)), random.Uint32()), value: "\tv\n"})
	}
	return all
}

func fillAndSort(t testing.TB, b *Buffer, data []byte, spans []Span) {
	n, err := b.Add(data, spans, nil)
	if err = errors.Join(err, b.Drain(func([]Sorted) error { return nil })); err != nil || n != len(spans) {
		t.Fatal(n, err)
	}
}

func TestAddAndSortDoNotAllocatePerRecord(t *testing.T) {
	if testing.Short() {
		t.Skip("short runs are for the race detector, and this test has one goroutine")
	}
	b := newTestStore(t, 1<<30).NewBuffer(true)
	defer b.Close()
	for name, records := range shapes() {
		data, spans := pack(records)
		if n := testing.AllocsPerRun(1, func() { fillAndSort(t, b, data, spans) }); n > 10 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func withoutChecks(b *testing.B) {
	checking = false
	b.Cleanup(func() { checking = true })
}

func BenchmarkAddAndSort(b *testing.B) {
	withoutChecks(b)
	for name, records := range shapes() {
		b.Run(name, func(b *testing.B) {
			buffer := newTestStore(b, 1<<30).NewBuffer(true)
			defer buffer.Close()
			data, spans := pack(records)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				fillAndSort(b, buffer, data, spans)
			}
		})
	}
}

func BenchmarkMerge(b *testing.B) {
	withoutChecks(b)
	for name, records := range shapes() {
		b.Run(name, func(b *testing.B) {
			s := newTestStore(b, 1<<30)
			var segments []Segment
			for some := range slices.Chunk(records, len(records)/30) {
				segments = append(segments, makeRuns(b, s, some)[0]...)
			}
			for b.Loop() {
				stats, err := s.Merge(b.Context(), segments, MergeOptions{}, func([]byte) error { return nil })
				if err != nil {
					b.Fatal(err)
				}
				b.SetBytes(stats.Bytes)
			}
		})
	}
}
