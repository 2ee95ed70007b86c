package extsort

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

// Sample is a key that stands for a number of records whose keys are near it.
type Sample struct {
	Key     []byte
	Records int64
}

const (
	// maxSampleKey cuts a sample's key. A prefix of a key divides the order as well as the key.
	maxSampleKey = 1 << 10
	// sampleOverhead is the memory of a sample besides its key.
	sampleOverhead = 48
	// MapSampleBytes is the memory that the samples of one run or one map may take.
	MapSampleBytes = 256 << 10
)

// pickSamples returns about n samples of the sorted records, or fewer if their keys are long.
func (b *Buffer) pickSamples(parts []Sorted, n int) []Sample {
	step, hasRepeats := max(b.records/int64(n), 1), b.records > int64(b.entries)
	var samples []Sample
	for _, part := range parts {
		var records int64
		for i, e := range part.entries {
			count := uint32(1)
			if hasRepeats {
				_, _, _, count = parseRecord(part.record(i))
			}
			if records += int64(count); records >= step || i == len(part.entries)-1 {
				key := keyAt(part.arena[e.at:])
				samples = append(samples, Sample{key[:min(len(key), maxSampleKey)], records})
				records = 0
			}
		}
	}
	samples = Thin(samples, MapSampleBytes)
	for i := range samples {
		samples[i].Key = bytes.Clone(samples[i].Key)
	}
	return samples
}

// SampleBytes returns the memory that samples take.
func SampleBytes(samples []Sample) int {
	size := len(samples) * sampleOverhead
	for _, s := range samples {
		size += len(s.Key)
	}
	return size
}

// Thin returns the samples as they are if they take no more than limit bytes. Otherwise it sorts them and
// joins neighbours until they take half of that.
func Thin(samples []Sample, limit int) []Sample {
	size := SampleBytes(samples)
	if size <= limit {
		return samples
	}
	slices.SortFunc(samples, func(a, b Sample) int { return bytes.Compare(a.Key, b.Key) })
	var total int64
	for _, s := range samples {
		total += s.Records
	}
	wanted := max(int64(len(samples))*int64(limit/2)/int64(size), 1)
	for step := total/wanted + 1; size > limit/2 && len(samples) > 1; step += step/2 + 1 {
		samples = joinNeighbours(samples, step)
		size = SampleBytes(samples)
	}
	return samples
}

// joinNeighbours joins sorted samples in place, as long as one stands for no more than step records.
// Each key is kept with a chance in proportion to its records. Always keeping the later one would
// move the samples towards the end of the order, a little further with each thinning.
func joinNeighbours(samples []Sample, step int64) []Sample {
	random := rand.New(rand.NewPCG(uint64(step), uint64(len(samples))))
	joined := samples[:1]
	for _, s := range samples[1:] {
		last := &joined[len(joined)-1]
		if last.Records+s.Records > step && !bytes.Equal(last.Key, s.Key) {
			joined = append(joined, s)
			continue
		}
		if last.Records += s.Records; random.Int64N(max(last.Records, 1)) < s.Records {
			last.Key = s.Key
		}
	}
	clear(samples[len(joined):])
	return joined
}
