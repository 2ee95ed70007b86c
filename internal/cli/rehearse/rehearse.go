// Package rehearse looks at a job without submitting it: it prints the plan, or runs one task.
package rehearse

import (
	"context"
	"io"
	"slices"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
)

// Describe lists the job's input and writes its plan.
func Describe(ctx context.Context, job *plan.Job, w io.Writer) error {
	files := mount.New(job.Files)
	defer files.Close()
	config := job.Input
	config.Stdin = false
	source, err := input.NewSource(ctx, files, config, input.Streams{})
	if err != nil {
		return plan.LaunchError(err)
	}
	defer source.Close()
	later := slices.DeleteFunc(source.Later(), func(name string) bool { return name == "-" }) // The title tells of standard input.
	return job.Describe(w, schedule.TaskOrder(job, source.Listed()), later...)
}
