package extsort

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A table lies between records in the arena, where it is freed or becomes the scratch space of the sort.
func TestFreeingLargeRepeatTablesLosesNoRecord(t *testing.T) {
	if testing.Short() {
		t.Skip("short runs are for the race detector, and this test has one goroutine")
	}
	const keys = 340_000 // enough for a table of several huge pages
	random := rand.New(rand.NewPCG(1, 1))
	var records []testRecord
	var lines []string
	for newest := range keys {
		for _, key := range []int{newest, random.IntN(newest + 1)} {
			r := testRecord{key: fmt.Sprintf("%07d", key), value: "\t1\n"}
			records, lines = append(records, r), append(lines, r.key+r.value)
		}
	}
	slices.Sort(lines)
	want := strings.Join(lines, "")

	data, spans := pack(records)
	b := newTestStore(t, 1<<30).NewBuffer(true)
	defer b.Close()
	for use := range 2 {
		if n, err := b.Add(data, spans, nil); n != len(spans) || err != nil {
			t.Fatalf("took %d of %d records: %v", n, len(spans), err)
		}
		if size := len(b.repeats.slots) * repeatSlotBytes; size < 4*hugePage {
			t.Fatalf("the table has only %d bytes", size)
		}
		var got []byte
		err := b.Drain(func(parts []Sorted) error {
			_, err := parts[0].Emit(Joined, func(chunk []byte) error {
				got = append(got, chunk...)
				return nil
			})
			return err
		})
		if err != nil || string(got) != want {
			t.Fatalf("use %d: %d bytes differ from the %d wanted: %v", use, len(got), len(want), err)
		}
	}
}

// Keys and values lie on both sides of a head's length and differ in one byte, or in length alone.
func TestCountingRepeatsKeepsEveryRecordAndTheOrderOfValues(t *testing.T) {
	seeds := uint64(40)
	if testing.Short() {
		seeds = 5
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 3))
		texts := func(n, longest int) (made []string) {
			for range n {
				text := make([]byte, random.IntN(longest+1))
				if len(text) > 0 {
					text[random.IntN(len(text))] = byte(random.IntN(1 + n))
				}
				made = append(made, string(text))
			}
			return made
		}
		longest := []int{7, 12, 20, 300}[random.IntN(4)]
		keys, values, rarity := texts(1+random.IntN(3000), longest), texts(4, longest/2), 1<<random.IntN(12)
		records := make([]testRecord, 20000)
		for i := range records {
			records[i] = testRecord{key: keys[random.IntN(1+random.IntN(len(keys)))], value: values[0]}
			if random.IntN(rarity) == 0 {
				records[i].value = values[random.IntN(len(values))]
			}
		}
		s := newTestStore(t, 1<<(15+random.IntN(8)))
		var got []testRecord
		_, err := s.Merge(t.Context(), makeRuns(t, s, records)[0], MergeOptions{Form: Framed}, func(chunk []byte) error {
			return EachRecord(chunk, func(key, value []byte) error {
				got = append(got, testRecord{key: string(key), value: string(value)})
				return nil
			})
		})
		slices.SortStableFunc(records, func(a, b testRecord) int { return strings.Compare(a.key, b.key) })
		if err != nil || !slices.Equal(got, records) {
			t.Fatalf("seed %d: %d records differ from the %d wanted: %v", seed, len(got), len(records), err)
		}
	}
}
