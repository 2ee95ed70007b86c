package shuffle

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gostream/gostream/internal/extsort"
)

func exchangeWithSlots(t *testing.T, c Config) *Exchange {
	c.Parts, c.Workers, c.Dirs = parts, 1, []string{t.TempDir()}
	x := New(c)
	t.Cleanup(func() { x.Close() })
	return x
}

func addLines(to Sink, lines []string, partitioned bool) error {
	var spans []extsort.Span
	var at uint32
	for _, line := range lines {
		spans = append(spans, extsort.Span{Start: at, KeyEnd: at + keyBytes, End: at + uint32(len(line))})
		at += uint32(len(line))
	}
	var partOf func(int) int
	if partitioned {
		partOf = func(i int) int { return partOfLine(lines[i]) }
	}
	return to.Add([]byte(strings.Join(lines, "")), spans, partOf)
}

// passOn is a combiner that changes nothing.
func passOn(records extsort.Sorted, out Sink) error {
	_, err := records.Emit(extsort.Joined, func(chunk []byte) error {
		return addLines(out, slices.Collect(strings.Lines(string(chunk))), false)
	})
	return err
}

func TestIdleSlotsSortAndCombineWithoutChangingTheOrderOfValues(t *testing.T) {
	for name, combine := range map[string]Combine{"no combiner": nil, "a combiner": passOn} {
		x := exchangeWithSlots(t, Config{Slots: 4, Memory: 1 << 20, Combining: combine != nil})
		lines, w := randomLines(rand.New(rand.NewPCG(2, 2)), 40000), x.NewWriter(combine)
		addErr := addLines(w, lines, true)
		ref, err := w.Finish(t.Context(), x.InProcess, 0, 0)
		if err = errors.Join(addErr, err, w.Close()); err != nil || x.slots.occupied+x.slots.borrowed != 0 {
			t.Fatalf("%s: %d slots are not given back: %v", name, x.slots.occupied+x.slots.borrowed, err)
		}
		slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(a[:keyBytes], b[:keyBytes]) })
		for part := range parts {
			want := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return partOfLine(line) != part })
			if got, err := runReduce(t, x, []Ref{ref}, part, Range{}); err != nil || got != strings.Join(want, "") {
				t.Errorf("%s: part %d differs: %v", name, part, err)
			}
		}
	}
}

func TestARecordTooLongForTheBufferKeepsItsPlaceAndItsPartition(t *testing.T) {
	x := exchangeWithSlots(t, Config{Slots: 2, Memory: 1 << 20})
	var lines []string
	for i, size := range []int{600 << 10, 1, 1, 700 << 10, 800 << 10, 1, 1, 1, 600 << 10, 1} {
		lines = append(lines, fmt.Sprintf("00000%d\t%d%s\n", i%2, i, strings.Repeat("v", size)))
	}
	ref, _ := runMap(t, x, x.InProcess, 0, lines)
	for part := range parts {
		want := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return partOfLine(line) != part })
		if got, err := runReduce(t, x, []Ref{ref}, part, Range{}); err != nil || got != strings.Join(want, "") {
			t.Errorf("part %d differs: %v", part, err)
		}
	}
	if ref.Records != int64(len(lines)) {
		t.Errorf("%d records are counted", ref.Records)
	}
}

// Each combiner waits for the others and for the mapper, so the test hangs if any of them waits its turn.
func TestTheMapperGoesOnWhileItsPartitionsAreCombinedSideBySide(t *testing.T) {
	x := exchangeWithSlots(t, Config{Slots: 1 + parts, Memory: 1 << 20, Combining: true})
	var begun sync.WaitGroup
	begun.Add(parts)
	mapperWentOn, failure := make(chan struct{}), errors.New("the combiner failed")
	w := x.NewWriter(func(extsort.Sorted, Sink) error {
		begun.Done()
		begun.Wait()
		<-mapperWentOn
		return failure
	})
	defer w.Close()
	for random := rand.New(rand.NewPCG(3, 3)); len(w.sorting) == 0; {
		if err := addLines(w, randomLines(random, 10), true); err != nil {
			t.Fatal(err)
		}
	}
	close(mapperWentOn)
	if _, err := w.Finish(t.Context(), x.InProcess, 0, 0); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestAMapNamesOnlyItsLargePartitions(t *testing.T) {
	x := exchangeWithSlots(t, Config{Slots: 1, Memory: 8 << 20})
	lines, w := randomLines(rand.New(rand.NewPCG(4, 4)), 20000), x.NewWriter(nil)
	defer w.Close()
	for i := range 20000 {
		lines = append(lines, fmt.Sprintf("000001\t%030d\n", i))
	}
	addErr := addLines(w, lines, true)
	_, err := w.Finish(t.Context(), x.InProcess, 0, 0)
	if err = errors.Join(addErr, err); err != nil || len(w.Large) != 1 || w.Large[0].Part != partOfLine("000001") {
		t.Errorf("got %v, %v", w.Large, err)
	}
}
