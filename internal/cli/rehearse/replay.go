package rehearse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/partition"
	"github.com/gostream/gostream/internal/task"
)

// Streams are a replayed task's surroundings.
type Streams struct {
	Stdin          io.Reader // the job's, if it reads one
	Stdout, Stderr io.Writer
}

// Replay runs one task of a job, named like map:3 or reduce:0, on this machine whatever the job's engine.
// The task has the input, environment and working folder that it has in the job. Its records go to Stdout
// as text, and the job's output is not touched. For a reducer, all the maps run first.
func Replay(ctx context.Context, planned *plan.Job, name string, streams Streams) (err error) {
	target, err := parseTask(name)
	if err != nil {
		return err
	}
	if target.Kind == job.Reduce && target.Task >= planned.Reduces {
		return noSuchTask(target, planned.Reduces)
	}
	files := mount.New(planned.Files)
	defer files.Close()
	space, err := scratch.Open(planned.LocalDirs, target.Job)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, space.Close()) }()
	source, err := input.NewSource(ctx, files, planned.Input, input.Streams{Stdin: streams.Stdin, Dir: space.Dirs()[0], Ahead: 1})
	if err != nil {
		return plan.LaunchError(err)
	}
	defer source.Close()

	out := commit.ToStream(files, streams.Stdout, fsys.Local(space.Dirs()[0]), true)
	defer out.Abort(ctx) // What the task wrote has gone straight through.
	planned = forReplay(*planned, target)
	runner, err := task.NewRunner(ctx, planned, task.Options{FS: files, Output: firstInLine{out}, Scratch: space.Dirs()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	r := replay{job: planned, target: target, runner: runner, stderr: streams.Stderr, source: source}
	r.listed = schedule.TaskOrder(planned, source.Listed())
	if target.Kind == job.Map {
		return r.runMap(ctx)
	}
	return r.runReduce(ctx)
}

func parseTask(name string) (job.AttemptID, error) {
	word, digits, _ := strings.Cut(name, ":")
	number, err := strconv.Atoi(digits)
	for _, kind := range []job.TaskKind{job.Map, job.Reduce} {
		if word == kind.String() && err == nil && number >= 0 {
			return job.AttemptID{Job: job.NewID(), Kind: kind, Task: number}, nil
		}
	}
	return job.AttemptID{}, fmt.Errorf("-replay %s: name a task as map:N or reduce:N, counting from 0", name)
}

func noSuchTask(target job.AttemptID, count int) error {
	return fmt.Errorf("-replay: there is no %s task %d, as the job has %d and they count from 0", target.Kind, target.Task, count)
}

func forReplay(planned plan.Job, target job.AttemptID) *plan.Job {
	planned.ID, planned.Commit = target.Job, commit.Config{Stdout: true}
	if planned.Output.Format != output.Text {
		planned.Output = output.Config{Separator: "\t"}
	}
	planned.Output.Codec = codec.None
	if target.Kind == job.Map && planned.Combiner == nil { // A combiner runs only in the sort.
		planned.Reduces = 0
	}
	return &planned
}

// firstInLine lets a task write to standard output without waiting for those before it.
type firstInLine struct{ commit.Attempts }

func (f firstInLine) Open(ctx context.Context, id job.AttemptID, order int) (commit.Attempt, error) {
	return f.Attempts.Open(ctx, id, min(order, 0))
}

type replay struct {
	job    *plan.Job
	target job.AttemptID
	runner *task.Runner
	stderr io.Writer
	source *input.Source
	listed []input.Split // in task order
}

// eachMap calls visit with the work of each map task in turn, until that returns false, and returns their number.
func (r *replay) eachMap(ctx context.Context, visit func(task.Spec) (more bool, err error)) (int, error) {
	for n := 0; ; n++ {
		split, err := r.source.Next(ctx)
		if err == io.EOF {
			return n, nil
		} else if err != nil {
			return n, err
		}
		spec := task.Spec{ID: job.AttemptID{Job: r.job.ID, Kind: job.Map, Task: n}, Split: split}
		if n < len(r.listed) {
			spec.Split = r.listed[n]
		}
		if !r.source.Streaming() {
			spec.Maps = len(r.listed)
		}
		if more, err := visit(spec); !more || err != nil {
			return n + 1, err
		}
		r.source.Done(split)
	}
}

func (r *replay) runMap(ctx context.Context) error {
	count, err := r.eachMap(ctx, func(spec task.Spec) (bool, error) {
		if spec.ID != r.target {
			return true, nil
		}
		_, err := r.run(ctx, spec)
		return false, err
	})
	if err == nil && count <= r.target.Task {
		return noSuchTask(r.target, count)
	}
	return err
}

func (r *replay) runReduce(ctx context.Context) error {
	outputs := map[int]shuffle.Ref{} // by the split's rank in the input
	var samples []shuffle.Sample
	count, err := r.eachMap(ctx, func(spec task.Spec) (bool, error) {
		result, err := r.run(ctx, spec)
		if err != nil && r.job.Map.FailuresPercent > 0 && ctx.Err() == nil {
			return true, nil // The job has reached its reducers without this map.
		}
		outputs[spec.Split.Order], samples = result.MapOutput, append(samples, result.Samples...)
		return true, err
	})
	if err != nil {
		return err
	}
	spec := task.Spec{ID: r.target, Maps: count}
	for _, order := range slices.Sorted(maps.Keys(outputs)) {
		spec.MapOutputs = append(spec.MapOutputs, outputs[order])
	}
	if r.job.Partition.Kind == partition.Sampled {
		spec.Range = shuffle.Ranges(samples, r.job.Reduces)[r.target.Task]
	}
	_, err = r.run(ctx, spec)
	return err
}

func (r *replay) run(ctx context.Context, spec task.Spec) (task.Result, error) {
	result, err := r.runner.Run(ctx, spec, &task.Monitor{Stderr: func(line []byte) {
		fmt.Fprintln(r.stderr, r.job.Redact(string(line)))
	}})
	if err != nil {
		err = fmt.Errorf("task %s:%d failed: %w", spec.ID.Kind, spec.ID.Task, err)
	}
	return result, err
}
