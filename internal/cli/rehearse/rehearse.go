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

// Describe lists the job's input and writes its plan. warn gets what a run would say of that input before its tasks start.
func Describe(ctx context.Context, job *plan.Job, w io.Writer, warn func(text string)) error {
	files := mount.New(job.Files)
	defer files.Close()
	config := job.Input
	config.Stdin = false
	source, err := input.NewSource(ctx, files, config, input.Streams{})
	if err != nil {
		return plan.LaunchError(err)
	}
	defer source.Close()
	warnings := schedule.InputAdvice(job, source.Listed())
	for _, split := range source.Listed() {
		warnings = append(warnings, split.Warnings...)
	}
	if job.Run == nil && !job.Input.Stdin && len(source.Listed())+len(source.Later()) == 0 {
		warnings = append(warnings, job.Input.NoRecords(0))
	}
	for _, warning := range warnings {
		warn(warning)
	}
	later := slices.DeleteFunc(source.Later(), func(name string) bool { return name == "-" }) // The title tells of standard input.
	return job.Describe(w, schedule.TaskOrder(job, source.Listed()), later...)
}
