// Package stream runs Hadoop Streaming jobs from Go: in this process, on YARN or on Slurm.
//
// Describe a [Job], [Submit] it, and use the [Handle] to follow it, wait for it or kill it.
// [Attach] finds a job again by its id. Any number of jobs may run at once.
package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/job/jobstore"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/plan/jobflags"
)

// Job describes a job. A field that is set wins over the matching property of Conf.
type Job struct {
	// Conf holds all other settings, such as the cluster's addresses and mapreduce.job.reduces.
	// Submit does not change it. Nil stands for the files in HADOOP_CONF_DIR.
	Conf *genericopts.Configuration

	Name string
	// Input holds files, folders, globs, or lists of those with commas between. An entry that is the name
	// of an existing file or folder is not split at its commas. With none, the job reads Stdin.
	Input  []string
	Output string // a folder that does not exist yet; empty: Stdout

	// Mapper, Combiner and Reducer are commands or built-in classes, as on the command line.
	Mapper, Combiner, Reducer string

	Files, Archives []string // shipped to the tasks, each as PATH or PATH#NAME
	Env             []string // NAME=value, for the commands

	// Cache is a folder in which finished maps are kept, and from which those of earlier jobs are reused.
	Cache string
	// Depends holds files and folders that the mapper reads and its command does not name. After a change to one, no map is reused.
	Depends []string

	Stdin io.Reader
	// Stdout gets the output of a job that has no Output. No write to it begins after the job has ended.
	// One that is blocked when the job is killed cannot be interrupted: the job ends half a second later without it.
	Stdout io.Writer

	// Log, if set, is called during Submit with the engine that was chosen and any warnings.
	// Later events come from [Handle.Watch].
	Log func(Event)
}

// Submit checks the job, claims its output folder, starts it, and returns without waiting for it.
// The job runs on after ctx ends. A local job runs in this process, and so ends with it.
//
// The error matches [io/fs.ErrExist] if the output exists, and [io/fs.ErrNotExist] if an input or a shipped file does not.
func Submit(ctx context.Context, j Job) (*Handle, error) {
	planned, err := j.plan(ctx)
	if err != nil {
		return nil, err
	}
	home, err := planned.Files.Qualify("/")
	if err != nil {
		return nil, err
	}
	j.log(Notice, fmt.Sprintf("Engine: %s, file system: %s", planned.Engine, home))
	for _, warning := range planned.Warnings {
		j.log(Warning, warning)
	}
	running, err := engine.Submit(ctx, planned, engine.Streams{Stdin: j.Stdin, Stdout: j.Stdout})
	if err != nil {
		return nil, plan.LaunchError(err)
	}
	handle := &Handle{job: running, plan: planned}
	if err := handle.record(); err != nil {
		j.log(Notice, "Other processes will not find this job by its id: "+err.Error())
	}
	return handle, nil
}

func (j Job) log(kind EventKind, text string) {
	if j.Log != nil {
		j.Log(Event{Time: time.Now(), Kind: kind, Text: text})
	}
}

func (j Job) plan(ctx context.Context) (*plan.Job, error) {
	conf, err := ownCopy(j.Conf)
	if err != nil {
		return nil, err
	}
	if j.Name != "" {
		conf.Set("mapreduce.job.name", j.Name)
	}
	options := genericopts.Options{Files: j.Files, Archives: j.Archives}
	flags := jobflags.Flags{Input: escapeExisting(ctx, conf, j.Input), Output: j.Output, Mapper: j.Mapper, Combiner: j.Combiner, Reducer: j.Reducer, CmdEnv: j.Env,
		Cache: j.Cache, Depends: j.Depends}
	if err := errors.Join(options.Apply(conf), flags.Apply(conf)); err != nil {
		return nil, err
	}
	planned, err := plan.Build(ctx, conf)
	switch {
	case err != nil:
		return nil, err
	case planned.Input.Stdin && j.Stdin == nil:
		return nil, errors.New("the job has no input: set Input or Stdin")
	case planned.Commit.Stdout && j.Stdout == nil:
		return nil, errors.New("the job has no output: set Output or Stdout")
	}
	return planned, nil
}

func ownCopy(conf *genericopts.Configuration) (*genericopts.Configuration, error) {
	if conf == nil {
		return genericopts.Load()
	}
	return conf.Clone(), nil
}

// record lets other processes find a job that has just been submitted.
func (h *Handle) record() error {
	store, err := jobstore.Open()
	if err != nil {
		return err
	}
	if h.plan.Engine == plan.Local {
		h.recorded, err = store.Track(h.job)
		return err
	}
	h.store, h.locator = store, h.plan.Locator()
	return store.Save(job.Status{
		ID: h.ID(), Name: h.plan.Redact(h.plan.Name), User: h.plan.User, Engine: h.plan.Engine.String(), Submitted: time.Now(),
	}, h.locator)
}
