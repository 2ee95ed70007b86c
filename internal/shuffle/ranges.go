package shuffle

import (
	"bytes"
	"slices"

	"github.com/gostream/gostream/internal/extsort"
)

// For a total order with no partition file, every map sorts its output as one partition and
// reports samples of it. Each reducer then reads its own range of keys from every map.
type (
	Sample = extsort.Sample
	Range  = extsort.KeyRange
)

func (x *Exchange) samplesPerRun() int {
	if !x.Sampled {
		return 0
	}
	return min(32*x.Parts, 4096)
}

// jobSampleBytes is the memory that the samples of all maps may take.
const jobSampleBytes = 4 << 20

// Samples gathers the samples of a job's maps, in bounded memory. The zero value is empty.
type Samples struct {
	All   []Sample
	bytes int
}

// Add takes over the samples of one map.
func (s *Samples) Add(samples []Sample) {
	s.All, s.bytes = append(s.All, samples...), s.bytes+extsort.SampleBytes(samples)
	if s.bytes > jobSampleBytes {
		s.All = extsort.Thin(s.All, jobSampleBytes)
		s.bytes = extsort.SampleBytes(s.All)
	}
}

// Ranges divides all keys into consecutive ranges that hold about equally many records. It reorders samples.
func Ranges(samples []Sample, reduces int) []Range {
	slices.SortFunc(samples, func(a, b Sample) int { return bytes.Compare(a.Key, b.Key) })
	var total, passed int64
	for _, s := range samples {
		total += s.Records
	}
	ranges := make([]Range, reduces)
	for i := 1; i < reduces; i++ {
		for len(samples) > 1 && (passed+samples[0].Records)*int64(reduces) <= total*int64(i) {
			passed, samples = passed+samples[0].Records, samples[1:]
		}
		if len(samples) > 0 {
			ranges[i].From = samples[0].Key
		}
		ranges[i-1].Until, ranges[i-1].Bounded = ranges[i].From, true
	}
	return ranges
}
