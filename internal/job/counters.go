package job

// Counters holds counter values by group and name. The zero value is empty and ready for Add.
// It is not safe for concurrent use.
type Counters map[string]map[string]int64

// Add adds n to a counter, which exists from then on even if it is zero.
func (s *Counters) Add(group, name string, n int64) {
	if *s == nil {
		*s = Counters{}
	}
	if (*s)[group] == nil {
		(*s)[group] = map[string]int64{}
	}
	(*s)[group][name] += n
}

// Merge adds every counter of other.
func (s *Counters) Merge(other Counters) {
	for group, names := range other {
		for name, n := range names {
			s.Add(group, name, n)
		}
	}
}

// UserCount returns the number of counters outside the built-in groups.
func (s Counters) UserCount() int {
	n := 0
	for group, names := range s {
		switch group {
		case FrameworkGroup, JobGroup, FileInputGroup, FileOutputGroup, ShuffleGroup:
		default:
			n += len(names)
		}
	}
	return n
}

// The built-in groups.
const (
	FrameworkGroup  = "Map-Reduce Framework"
	JobGroup        = "Job Counters "
	FileInputGroup  = "File Input Format Counters "
	FileOutputGroup = "File Output Format Counters "
	ShuffleGroup    = "gostream Shuffle"
)

// ReusedMaps is the counter of JobGroup for the maps whose results came from the cache.
const ReusedMaps = "Reused map tasks"

// Counters of the Framework group.
const (
	MapInputRecords      = "Map input records"
	MapOutputRecords     = "Map output records"
	MapOutputBytes       = "Map output bytes"
	CombineInputRecords  = "Combine input records"
	CombineOutputRecords = "Combine output records"
	ReduceInputGroups    = "Reduce input groups"
	ReduceInputRecords   = "Reduce input records"
	ReduceOutputRecords  = "Reduce output records"
	SpilledRecords       = "Spilled Records"
	SkippedLongLines     = "Skipped long lines"
)

// Counters of the FileInput, FileOutput and Shuffle groups.
const (
	BytesRead    = "Bytes Read"
	BytesWritten = "Bytes Written"
	Spills       = "Spills"
	// OutputsWithKeyFields counts the commands of `gostream run` that printed a line with a field for every key.
	OutputsWithKeyFields = "Map outputs with all key fields"
	SpillRawBytes        = "Spill bytes before compression"
	SpillDiskBytes       = "Spill bytes on disk"
	MergedFiles          = "Files merged"
	MergedBytes          = "Bytes merged"
)
