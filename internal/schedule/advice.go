package schedule

import (
	"fmt"
	"runtime"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// An interpreter takes about as long to start as to read smallFileBytes.
const (
	manyFiles      = 1000
	smallFileBytes = 100_000

	splitsPerCore       = 4
	largestAdvisedSplit = 64 << 20
)

// InputAdvice returns the warnings that a job's splits call for, other than those that they carry.
func InputAdvice(planned *plan.Job, splits []input.Split) []string {
	if advice := smallFilesAdvice(planned, splits); advice != "" {
		return []string{advice}
	}
	return nil
}

// noRecordsAdvice returns a warning for a streaming job whose maps have all succeeded without a record, or "".
// An empty standard input needs none.
func noRecordsAdvice(planned *plan.Job, status job.Status) string {
	if planned.Run != nil || len(planned.Input.Paths) == 0 && planned.Input.Format != input.XML || status.Map.Growing ||
		status.Map.Succeeded < status.Map.Tasks || status.Counters[job.FrameworkGroup][job.MapInputRecords] > 0 {
		return ""
	}
	return planned.Input.NoRecords(status.Map.Tasks)
}

// smallFilesAdvice returns a warning for a job that will spend its time starting mappers, or "".
// Files are never joined unasked, because a mapper may go by the name of its file.
func smallFilesAdvice(planned *plan.Job, splits []input.Split) string {
	if len(splits) < manyFiles || planned.Input.Format != input.Text || !planned.Input.PlainLines() || planned.Mapper.Stages == nil || !planned.Mapper.In.IgnoreKey {
		return ""
	}
	var bytes int64
	for _, split := range splits {
		if split.Pieces[0].Start > 0 { // the user has asked for small splits
			return ""
		}
		bytes += split.Length()
	}
	mean := bytes / int64(len(splits))
	if mean >= smallFileBytes {
		return ""
	}
	// Without a greatest size, CombineTextInputFormat puts all files into one split.
	splitSize := min(max(bytes/int64(splitsPerCore*runtime.GOMAXPROCS(0)), 1), largestAdvisedSplit)
	return fmt.Sprintf("the mapper starts once for each of %d files of %d bytes on average; if one mapper may read many files, this is faster: "+
		"-D stream.map.input.ignoreKey=true -D mapreduce.input.fileinputformat.split.maxsize=%d -inputformat CombineTextInputFormat "+
		"(gostream run does so by itself)", len(splits), mean, splitSize)
}

// missingFieldAdvice returns a warning for a job of `gostream run` whose maps have ended, if a key starts in a field that no line has.
func missingFieldAdvice(planned *plan.Job, status job.Status) string {
	if planned.Run == nil || len(planned.Run.Order.Keys) == 0 || status.Map.Growing || status.Map.Succeeded < status.Map.Tasks ||
		status.Counters[job.FrameworkGroup][job.MapOutputRecords] == 0 || status.Counters[job.ShuffleGroup][job.OutputsWithKeyFields] > 0 {
		return ""
	}
	key, separator := planned.Run.Order.LastStarting(), "a tab"
	if b := planned.Run.Order.Separator; b != '\t' {
		separator = fmt.Sprintf("%q", []byte{b})
	}
	return fmt.Sprintf("-k%s sorts by nothing, because no line has a field %d; fields end at %s, and -t names another separator, as in -t ' '",
		key.Text, key.Begin.Field, separator)
}
