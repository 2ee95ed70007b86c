package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle/mapcache"
	"github.com/gostream/gostream/internal/task/process"
)

// recording copies what a map's command prints into a draft of the cache. A nil recording records nothing.
type recording struct {
	step     string          // whose output is recorded: mapperStep or combinerStep
	parts    map[string]bool // the files and folders that gostream itself has made in the side files' folder
	doubtful atomic.Bool     // the map may have ended otherwise than it would the next time

	mu      sync.Mutex // held while one run's output is recorded, since combiners run side by side
	draft   *mapcache.Draft
	outputs []mapcache.Output
}

// runAndRecord runs the map, and keeps its result unless there is any doubt that it would be the same again.
func (a *attempt) runAndRecord(ctx context.Context, folder mapcache.Folder, name mapcache.Name) error {
	r := &recording{step: mapperStep, parts: map[string]bool{}, draft: folder.NewDraft(ctx, name)}
	defer r.draft.Discard()
	if a.job.Cache.Combined {
		r.step = combinerStep
	}
	a.recording = r
	if err := a.runMap(ctx); err != nil || ctx.Err() != nil || r.doubtful.Load() || !input.IsAsListed(ctx, a.options.FS, a.spec.Split) {
		return err
	}
	if file := a.job.Cache.ChangedFile(ctx, a.options.FS, a.job.Engine != plan.Local); file != "" {
		a.monitor.warn(file + " has changed since the job began, so no further map is kept in the cache")
		return nil
	}
	summary := a.summarize()
	err := a.recordSideFiles(ctx, &summary)
	if err == nil {
		err = r.draft.Publish(ctx, summary)
	}
	if err != nil && ctx.Err() == nil {
		a.warnOfCache("cannot keep maps in the cache %s, so the next job will run them again: %v", err)
	}
	return nil
}

func (a *attempt) summarize() mapcache.Summary {
	summary := mapcache.Summary{
		Task: a.spec.ID.Task, Program: a.job.Cache.Recipes[a.spec.Split.Mapper].Program, Input: a.spec.Split.Pieces[0].Path.String(),
		Outputs: a.recording.outputs, Reported: a.monitor.Snapshot().Counters, Warnings: slices.Clone(a.monitor.warnings),
	}
	summary.Counted.Merge(a.result.Counters)
	delete(summary.Counted[job.FrameworkGroup], job.SpilledRecords) // A job that reuses the map has spills of its own.
	for _, name := range []string{job.Spills, job.SpillRawBytes, job.SpillDiskBytes} {
		delete(summary.Counted[job.ShuffleGroup], name)
	}
	return summary
}

// recordSideFiles adds what the commands have made in mapreduce.task.output.dir.
func (a *attempt) recordSideFiles(ctx context.Context, summary *mapcache.Summary) error {
	files, dir, draft := a.options.FS, a.sideDir(), a.recording.draft
	if _, err := files.Stat(ctx, dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if a.job.Commit.Stdout { // All attempts share that folder, and nobody knows whose its files are.
		made, err := files.List(ctx, dir)
		summary.LacksSideFiles = len(made) > 0
		return err
	}
	return fsys.Walk(ctx, files, dir, func(info fsys.Info) error {
		name, _ := dir.Rel(info.Path)
		switch {
		case a.recording.parts[name]:
			return nil
		case info.IsLink || !info.IsDir && !info.Mode.IsRegular():
			return errors.New("a side file is a link or a device")
		case !info.IsDir:
			content, err := files.Open(ctx, info.Path, 0)
			if err != nil {
				return err
			}
			defer content.Close()
			if _, err := io.Copy(draft, content); err != nil {
				return fmt.Errorf("read a side file: %w", err)
			}
		}
		summary.SideFiles = append(summary.SideFiles, mapcache.SideFile{Name: name, Mode: info.Mode, Content: draft.EndSection()})
		return nil
	})
}

// notePart tells a part of the output from the side files beside it.
func (r *recording) notePart(name string) {
	for name = path.Clean(name); r != nil && name != "." && !r.parts[name]; name = path.Dir(name) {
		r.parts[name] = true
	}
}

// tee returns a sink that also records what a step prints, if that is the step to record. part is a combiner's partition.
func (r *recording) tee(step string, part int, to sink) sink {
	if r == nil || step != r.step {
		return to
	}
	return recordedSink{to, r, part}
}

type recordedSink struct {
	sink
	recording *recording
	part      int
}

func (s recordedSink) collect(stdout io.Reader, out protocol.Config) error {
	r := s.recording
	r.mu.Lock()
	defer r.mu.Unlock()
	err := s.sink.collect(io.TeeReader(stdout, r.draft), out)
	r.outputs = append(r.outputs, mapcache.Output{Part: s.part, Printed: r.draft.EndSection()})
	return err
}

// doubt keeps the map out of the cache.
func (r *recording) doubt() {
	if r != nil {
		r.doubtful.Store(true)
	}
}

// doubtAllowedFailures does so if a command fails and the job lets that pass, as its output may be cut short.
func (r *recording) doubtAllowedFailures(command *process.Command) {
	if r == nil || !command.AllowNonZeroExit {
		return
	}
	isNoFailure := command.Excuses
	command.AllowNonZeroExit = false
	command.Excuses = func(exit *process.ExitError) bool {
		if isNoFailure == nil || !isNoFailure(exit) {
			r.doubt()
		}
		return true
	}
}
