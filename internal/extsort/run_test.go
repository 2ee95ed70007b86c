package extsort

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestEachPartitionIsFoundAmongEmptyOnes(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 4))
		const parts = 60
		var records []testRecord
		want := map[int]string{}
		for i := range 1 + random.IntN(1<<random.IntN(10)) {
			r := testRecord{fmt.Sprintf("%04d", i), "\n", random.IntN(parts)}
			records, want[r.part] = append(records, r), want[r.part]+r.key+r.value
		}
		s := newTestStore(t, 1<<30)
		if seed%2 == 0 {
			s.forRuns.left.Store(0)
		}
		run := makeRuns(t, s, records)[records[0].part][0].run
		for part := range parts + 1 {
			segment, found, err := run.Segment(part)
			if err != nil || found != (want[part] != "") || found && string(merged(t, s, []Segment{segment}, MergeOptions{})) != want[part] {
				t.Fatalf("seed %d, partition %d: found is %v: %v", seed, part, found, err)
			}
		}
	}
}

func TestADamagedTableIsNoticed(t *testing.T) {
	s := newTestStore(t, 0)
	run := makeRuns(t, s, []testRecord{{"a", "", 0}, {"b", "", 1}})[0][0].run
	if _, err := run.file.WriteAt([]byte{1}, run.last.end()); err != nil {
		t.Fatal(err)
	}
	if _, _, err := run.Segment(0); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// countingFile counts the reads of a file.
type countingFile struct {
	SpillFile
	reads *atomic.Int64
}

func (f countingFile) ReadAt(p []byte, offset int64) (int, error) {
	f.reads.Add(1)
	return f.SpillFile.ReadAt(p, offset)
}

func spilledInOrder(t *testing.T, n int) (*Store, []Segment, string) {
	records, joined := paddedRecords(n, func(int) int { return 200 })
	s := newTestStore(t, 1<<30)
	s.forRuns.left.Store(0)
	return s, makeRuns(t, s, records)[0], joined
}

func TestAKeyRangeDoesNotReadWhatLiesBeforeIt(t *testing.T) {
	s, segments, joined := spilledInOrder(t, 100000) // 650 blocks
	var reads atomic.Int64
	segments[0].run.file = countingFile{segments[0].run.file, &reads}
	got := merged(t, s, segments, MergeOptions{Keys: KeyRange{[]byte("00090000"), []byte("00090010"), true}})
	if string(got) != joined[90000*208:90010*208] || reads.Load() > 30 {
		t.Errorf("%d bytes in %d reads", len(got), reads.Load())
	}
}

func TestADamagedKeyDoesNotHideABlockFromAKeyRange(t *testing.T) {
	s, segments, _ := spilledInOrder(t, 1000)
	if _, err := segments[0].run.file.WriteAt([]byte{0}, frameHeader); err != nil {
		t.Fatal(err)
	}
	_, err := s.Merge(t.Context(), segments, MergeOptions{Keys: KeyRange{From: []byte("00000005")}}, func([]byte) error { return nil })
	if !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestRunsAndMergesGiveTheirBudgetBack(t *testing.T) {
	s := newTestStore(t, 1<<30)
	forRuns, spare := s.forRuns.left.Load(), s.spareBatches.left.Load()
	records, _ := paddedRecords(40000, func(int) int { return 0 })
	segments := slices.Concat(makeRuns(t, s, records)[0], makeRuns(t, s, records[:10])[0])
	failure, chunks := errors.New("the reducer failed"), 0
	_, err := s.Merge(t.Context(), segments, MergeOptions{Workers: 8, Share: 100}, func([]byte) error {
		if chunks++; chunks == 5 {
			return failure
		}
		return nil
	})
	if err != failure || s.forRuns.left.Load() == forRuns {
		t.Fatalf("no run was kept, or: %v", err)
	}
	if err := Release([]*Run{segments[0].run, segments[1].run}); err != nil || s.forRuns.left.Load() != forRuns || s.spareBatches.left.Load() != spare {
		t.Errorf("%d of %d bytes for runs and %d of %d for batches are left: %v", s.forRuns.left.Load(), forRuns, s.spareBatches.left.Load(), spare, err)
	}
}

func TestThinnedSamplesStillDivideTheKeysEvenly(t *testing.T) {
	const limit, maps, perMap = 64 << 10, 2000, 200
	random := rand.New(rand.NewPCG(6, 6))
	var samples []Sample
	for range maps {
		for range perMap {
			samples = append(samples, Sample{fmt.Appendf(nil, "%06d", random.IntN(1e6)), 1})
		}
		if samples = Thin(samples, limit); SampleBytes(samples) > limit {
			t.Fatalf("the samples take %d bytes", SampleBytes(samples))
		}
	}
	var tenths [10]int64
	for _, s := range samples {
		tenths[s.Key[0]-'0'] += s.Records
	}
	if even := int64(maps * perMap / 10); slices.Min(tenths[:]) < even*9/10 || slices.Max(tenths[:]) > even*11/10 {
		t.Errorf("the tenths of the keys are said to hold %d records", tenths)
	}
}

func TestTheChecksNoticeADamagedArena(t *testing.T) {
	for name, damage := range map[string]func(*Buffer){
		"a record that is too long": func(b *Buffer) { b.arena[3] = 0x7f },
		"a lost count":              func(b *Buffer) { b.records++ },
		"a wrong prefix":            func(b *Buffer) { b.slots[len(b.slots)-1].prefix, b.stale = 1<<63, 0 },
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestStore(t, 1<<20).NewBuffer(false)
			defer b.Close()
			data, spans := pack([]testRecord{{key: "a"}, {key: "b"}})
			if _, err := b.Add(data, spans, nil); err != nil {
				t.Fatal(err)
			}
			defer func() {
				if said, _ := recover().(string); !strings.HasPrefix(said, "extsort: ") {
					t.Errorf("the sort said %q", said)
				}
			}()
			damage(b)
			b.sort()
		})
	}
}
