package schedule

import (
	"fmt"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/plan"
)

// An interpreter takes about as long to start as to read smallFileBytes.
const (
	manyFiles      = 1000
	smallFileBytes = 100_000
)

// smallFilesAdvice returns a warning for a job that will spend its time starting mappers, or "".
// Files are never joined unasked, because a mapper may go by the name of its file.
func smallFilesAdvice(job *plan.Job, splits []input.Split) string {
	if len(splits) < manyFiles || job.Input.Format != input.Text || !job.Input.PlainLines() || job.Mapper.Stages == nil || !job.Mapper.In.IgnoreKey {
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
	return fmt.Sprintf("the mapper starts once for each of %d files of %d bytes on average; if one mapper may read many files, "+
		"-D stream.map.input.ignoreKey=true -inputformat CombineTextInputFormat is faster", len(splits), mean)
}
