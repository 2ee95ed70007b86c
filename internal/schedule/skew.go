package schedule

import (
	"cmp"
	"slices"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
)

// heavyKeysKept is how many of a job's heaviest keys its history must hold: as many as the report shows.
const heavyKeysKept = 10

// skew is what the scheduler has learnt of the uneven spread of a job's records.
type skew struct {
	largeParts map[int]int64 // by reducer, its bytes in the maps for which it is a large one
	heaviest   []int64       // the sizes of the heaviest keys so far, falling
}

func (s *Scheduler) noteLargeParts(parts []shuffle.PartBytes) {
	// Parts go to standard output in order, so there a later one that ran early would only wait in a file.
	if len(parts) == 0 || s.Job.Commit.Stdout {
		return
	}
	if s.skew.largeParts == nil {
		s.skew.largeParts = map[int]int64{}
	}
	for _, p := range parts {
		s.skew.largeParts[p.Part] += p.Bytes
	}
}

// startLargeReducersFirst orders the reducers once the maps are done, so that the job does not end with a large one running alone.
func (s *Scheduler) startLargeReducersFirst() {
	if sizes := s.skew.largeParts; sizes != nil && s.current() == s.reduces {
		s.reduces.sortUnstarted(func(a, b *taskState) int { return cmp.Compare(sizes[b.index], sizes[a.index]) })
		s.skew.largeParts = nil
	}
}

// amongHeaviest returns those of an attempt's heavy keys, given by falling size, that may be among the job's.
// Keeping them all would take kilobytes for each reducer. Only the keys of a result that counts raise the bar.
func (s *Scheduler) amongHeaviest(keys []job.HeavyKey, counts bool) []job.HeavyKey {
	if !counts {
		return nil
	}
	var kept []job.HeavyKey
	for _, key := range keys {
		rank, _ := slices.BinarySearchFunc(s.skew.heaviest, key.Bytes-1, func(size, target int64) int { return cmp.Compare(target, size) })
		if rank == heavyKeysKept {
			break
		}
		s.skew.heaviest = slices.Insert(s.skew.heaviest, rank, key.Bytes)
		s.skew.heaviest, kept = s.skew.heaviest[:min(len(s.skew.heaviest), heavyKeysKept)], append(kept, key)
	}
	return kept
}
