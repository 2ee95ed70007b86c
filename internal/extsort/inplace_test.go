package extsort

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// longRecords mixes long, short and repeated records, with few keys.
func longRecords(random *rand.Rand, parts int) (records []testRecord) {
	for i := range 300 {
		key := random.IntN(40)
		r := testRecord{fmt.Sprint(key), fmt.Sprint("\t", i, strings.Repeat("v", random.IntN(1<<(10*random.IntN(3))/2+1))), key % parts}
		for range 1 + i%7/6 {
			records = append(records, r)
		}
	}
	return records
}

func TestLongRecordsMergeInOrderWhereverTheyLie(t *testing.T) {
	records := longRecords(rand.New(rand.NewPCG(8, 8)), 2)
	keys := KeyRange{From: []byte("12"), Until: []byte("8"), Bounded: true}
	wanted := slices.DeleteFunc(slices.Clone(records), func(r testRecord) bool { return r.part != 0 || r.key < "12" || r.key >= "8" })
	slices.SortStableFunc(wanted, func(a, b testRecord) int { return cmp.Compare(a.key, b.key) })
	want, _ := pack(wanted)

	s := newTestStore(t, 1<<30)
	segments := slices.Concat(makeRuns(t, s, records[:200])[0], makeRuns(t, s, records[200:240])[0])
	s.keepable.Store(0)
	segments = append(segments, makeRuns(t, s, records[240:])[0]...)
	if len(segments) != 3 || segments[0].listed == nil || segments[1].memory == nil || segments[2].file == nil {
		t.Fatal("the runs are not in place, copied and spilled")
	}

	var chunks [][]byte
	lent := 0
	options := MergeOptions{Keys: keys, Workers: 2, Lend: func(chunk []byte) error {
		chunks, lent = append(chunks, chunk), lent+1 // read only after the merge
		return nil
	}}
	stats, err := s.Merge(t.Context(), segments, options, func(chunk []byte) error {
		chunks = append(chunks, bytes.Clone(chunk))
		return nil
	})
	if err != nil || !bytes.Equal(slices.Concat(chunks...), want) || stats.Records != int64(len(wanted)) || lent == 0 {
		t.Errorf("%d of %d records, %d of them lent: %v", stats.Records, len(wanted), lent, err)
	}
}

func TestConsumingARunInPlaceFreesOnlyWhatHasPassed(t *testing.T) {
	random, records, want := rand.New(rand.NewPCG(9, 9)), make([]testRecord, 200), map[int][]string{}
	for i := range records {
		r := testRecord{fmt.Sprintf("%016x", random.Uint64()), strings.Repeat("v", 1+random.IntN(400000)), i % 2}
		records[i], want[r.part] = r, append(want[r.part], r.key+r.value)
	}
	s := newTestStore(t, 1<<30)
	segments := makeRuns(t, s, records)
	for part := range 2 {
		var got []byte
		_, err := s.Merge(t.Context(), segments[part], MergeOptions{Workers: 3, Consume: true}, func(chunk []byte) error {
			got = append(got, chunk...)
			return nil
		})
		if slices.Sort(want[part]); err != nil || string(got) != strings.Join(want[part], "") {
			t.Fatalf("partition %d differs: %v", part, err)
		}
	}
	arena := segments[0][0].placed.arena
	if left := bytes.Count(arena, []byte("v")); runtime.GOOS == "linux" && left > len(arena)/2 {
		t.Errorf("%d of %d bytes are still held", left, len(arena))
	}
}

func TestRunInPlaceOutlivesItsBufferAndGivesItsBudgetBack(t *testing.T) {
	s := newTestStore(t, 1<<30)
	budget, b := s.keepable.Load(), s.NewBuffer(true)
	defer b.Close()
	var runs []*Run
	for _, letter := range "ab" {
		data, spans := pack([]testRecord{{key: "k", value: strings.Repeat(string(letter), minRoundedRun)}})
		_, err := b.Add(data, spans, nil)
		run, _, flushErr := b.Flush(0)
		if err = cmp.Or(err, flushErr); err != nil {
			t.Fatal(err)
		}
		runs = append(runs, run)
	}
	if used := budget - s.keepable.Load(); used != 2*(minRoundedRun+hugePage) {
		t.Errorf("the runs take %d bytes of the budget", used)
	}
	if first := runs[0].Segments[0].listed[0]; bytes.Count(first, []byte("a")) != minRoundedRun {
		t.Error("the second run has changed the first")
	}
	if err := Release(runs); err != nil || s.keepable.Load() != budget {
		t.Errorf("%d of %d bytes are left: %v", s.keepable.Load(), budget, err)
	}
}
