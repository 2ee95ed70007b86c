package extsort

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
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
	segments := makeRuns(t, s, records[:200])[0]
	s.forRuns.left.Store(0)
	for some := range slices.Chunk(records[200:], 30) {
		segments = append(segments, makeRuns(t, s, some)[0]...)
	}
	if segments[0].spilled() || !segments[1].spilled() {
		t.Fatal("the runs are not in memory and spilled")
	}
	for _, share := range []int{1, 1000} { // the second leaves room for two segments and one batch
		if got := merged(t, s, segments, MergeOptions{Keys: keys, Workers: 2, Share: share}); !bytes.Equal(got, want) {
			t.Errorf("with a share of 1/%d, %d bytes differ from the %d wanted", share, len(got), len(want))
		}
	}
}

func TestLongKeysAndValuesSurviveExportAndImport(t *testing.T) {
	var records []testRecord
	var want []byte
	for i, size := range []int{10, longRecordBytes, 10, minInPlaceBytes, 3 * longRecordBytes} {
		key := fmt.Sprint(i, strings.Repeat("k", size))
		line := key + strings.Repeat("v", size)
		r := testRecord{key: key, value: string(AppendValue(nil, []byte(key), []byte(line)))}
		records, want = append(records, r, r, r), append(want, strings.Repeat(line, 3)...)
	}
	s := newTestStore(t, 1<<30)
	var exported bytes.Buffer
	e := s.NewExporter(&exported, nil)
	size, err := e.Add(t.Context(), makeRuns(t, s, records)[0], MergeOptions{})
	if err = cmp.Or(err, e.Flush()); err != nil {
		t.Fatal(err)
	}
	run, err := s.Import(t.Context(), &exported, size)
	if err != nil {
		t.Fatal(err)
	}
	if got := merged(t, s, segmentsOf(t, run), MergeOptions{Form: Values}); !bytes.Equal(got, want) {
		t.Errorf("%d bytes differ from the %d wanted", len(got), len(want))
	}
}
