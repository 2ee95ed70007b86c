package shuffle

import (
	"cmp"
	"slices"

	"github.com/gostream/gostream/internal/extsort"
)

// PartBytes is how much one map has for one reducer.
type PartBytes struct {
	Part  int
	Bytes int64
}

const (
	// minSkewBytes is the least excess over the average that makes a partition worth starting early.
	minSkewBytes = 64 << 10
	// maxLargeParts keeps a map's result small in a job with many reducers.
	maxLargeParts = 64
)

// largeParts returns the partitions of a map's runs that hold a quarter more than the average.
func (x *Exchange) largeParts(runs []*extsort.Run) ([]PartBytes, error) {
	var total int64
	for _, run := range runs {
		total += run.RawBytes
	}
	if x.Sampled || x.Parts < 2 || total < minSkewBytes {
		return nil, nil
	}
	sizes := map[int]int64{}
	for _, run := range runs {
		segments, err := run.Segments()
		if err != nil {
			return nil, err
		}
		for _, segment := range segments {
			sizes[segment.Part()] += segment.Bytes()
		}
	}
	var large []PartBytes
	average := total / int64(x.Parts)
	for part, bytes := range sizes {
		if bytes > average+max(average/4, minSkewBytes) {
			large = append(large, PartBytes{part, bytes})
		}
	}
	slices.SortFunc(large, func(a, b PartBytes) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), a.Part-b.Part) })
	return large[:min(len(large), maxLargeParts)], nil
}
