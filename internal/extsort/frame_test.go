package extsort

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// paddedRecords are in order, with 200 bytes of value of which noise says how many are random.
func paddedRecords(n int, noise func(i int) int) (records []testRecord, joined string) {
	random, all := rand.NewChaCha8([32]byte{}), new(strings.Builder)
	for i := range n {
		value := make([]byte, 200)
		random.Read(value[:noise(i)])
		records = append(records, testRecord{key: fmt.Sprintf("%08d", i), value: string(value)})
		all.WriteString(records[i].key + records[i].value)
	}
	return records, all.String()
}

func TestSpillsAreCompressedWhereThatHalvesThem(t *testing.T) {
	const n = 100000
	for name, c := range map[string]struct {
		noise       func(i int) int
		packAll     bool
		least, most int64 // percent
	}{
		"much to gain":       {func(int) int { return 20 }, false, 10, 25},
		"little to gain":     {func(int) int { return 130 }, false, 98, 101},
		"little, on request": {func(int) int { return 130 }, true, 60, 75},
		"a poor start":       {func(i int) int { return 20 + 180*max(1-i/1000, 0) }, false, 20, 35},
	} {
		t.Run(name, func(t *testing.T) {
			records, want := paddedRecords(n, c.noise)
			s := newTestStore(t, 1<<30)
			s.forRuns.left.Store(0)
			s.packAll = c.packAll
			segment := makeRuns(t, s, records)[0][0]
			if share := 100 * segment.length / segment.blockBytes; share < c.least || share > c.most {
				t.Errorf("the spill takes %d%% of its records' size", share)
			}
			var got, exported bytes.Buffer
			_, err := s.Merge(t.Context(), []Segment{segment}, MergeOptions{Workers: 2}, func(chunk []byte) error {
				got.Write(chunk)
				return nil
			})
			if err != nil || got.String() != want {
				t.Errorf("the records differ: %v", err)
			}
			size, err := s.NewExporter(&exported, nil).Add(t.Context(), []Segment{segment}, MergeOptions{})
			if err != nil || size > segment.blockBytes*3/4 {
				t.Errorf("%d of %d bytes were exported: %v", size, segment.blockBytes, err)
			}
		})
	}
}

func TestADamagedPlainBlockIsNoticed(t *testing.T) {
	records, _ := paddedRecords(1000, func(int) int { return 200 })
	s := newTestStore(t, 1<<30)
	s.forRuns.left.Store(0)
	segment := makeRuns(t, s, records)[0][0]
	if _, err := segment.run.file.WriteAt([]byte("damage"), segment.length/2); err != nil {
		t.Fatal(err)
	}
	_, err := s.Merge(t.Context(), []Segment{segment}, MergeOptions{}, func([]byte) error { return nil })
	if !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// endsFile notes where each write ends.
type endsFile struct {
	SpillFile
	ends *[]int64
}

func (f endsFile) WriteAt(p []byte, offset int64) (int, error) {
	*f.ends = append(*f.ends, offset+int64(len(p)))
	return f.SpillFile.WriteAt(p, offset)
}

func TestOnlyTheLastWriteOfARunEndsAtAnOddOffset(t *testing.T) {
	records, _ := paddedRecords(10000, func(int) int { return 200 })
	s := newTestStore(t, 1<<30)
	s.forRuns.left.Store(0)
	var ends []int64
	s.spills.create = func(dir string) (SpillFile, error) {
		file, err := CreateSpill(dir)
		return endsFile{file, &ends}, err
	}
	for range 2 {
		ends = nil
		makeRuns(t, s, records)
		if len(ends) < 5 || slices.ContainsFunc(ends[:len(ends)-1], func(end int64) bool { return end%writeBytes != 0 }) {
			t.Errorf("the writes end at %d", ends)
		}
	}
}
