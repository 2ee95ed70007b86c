// Package plan turns a Configuration into a typed Job that can be sent to other processes.
// It holds the checks and warnings that come before any task, and the one table of Java class names.
package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gostream/gostream/dcache"
	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/conf/secret"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

// Job is all that is needed to run a job. It travels by encoding/gob, and may hold secrets.
type Job struct {
	ID         string // set by the submitter, as is Commit.JobID
	Name, User string
	Engine     Engine
	Cluster    Cluster

	Files  mount.Config
	Input  input.Config
	Output output.Config
	Commit commit.Config

	Mapper   Step
	Combiner *Step // nil if there is none, and in a job with no reducers
	Reducer  Step
	Reduces  int

	Partition partition.Config
	Order     *keyfield.Spec // nil: the key type's own order

	// A command's environment is the process's own, then Env, the task's own variables, Phase.Env
	// and CmdEnv. Each holds NAME=value, and the later wins.
	Env    []string
	CmdEnv []string

	LaunchDir        string
	Isolate          bool           // each attempt runs in a private folder, not in LaunchDir
	Shipped          []dcache.Entry // with Name set, and a Source that is a fsys.Path's String
	MaxUnpackedBytes int64

	MemoryBytes int64 // 0: the runner's default
	MaxRecord   int
	MaxCounters int
	LocalDirs   []string    // none: the system's temporary folder
	SpillCodec  codec.Codec // None: the sorter's own choice
	PackSpills  bool        // even those that gain little by it

	Timeout          time.Duration // 0: none
	AllowNonZeroExit bool
	ReporterPrefix   string
	ShuffleSeed      *int64 // if set, a key's values come in random order; never 0, which gob would drop

	Map, Reduce Phase

	Warnings   []string
	Settings   []Setting
	Properties map[string]string // expanded, by current name
	Secrets    secret.Values
}

// Step is a mapper, combiner or reducer.
type Step struct {
	Text string // as typed
	// Stages is a pipeline of argument lists; if it is nil, Builtin runs. A program that holds
	// a slash is a path from the working folder, and any other is on the command's PATH.
	Stages  [][]string
	Builtin builtin.Config
	In, Out protocol.Config
}

// Phase holds what is set apart for map and reduce tasks. A zero limit or size is one that was not set.
type Phase struct {
	MaxAttempts     int
	FailuresPercent int
	Speculative     bool
	RunningLimit    int
	LocalSlots      int
	MemoryMB        int
	VCores          int
	DebugScript     []string // a program, as in Step.Stages, and its arguments
	Env             []string
}

// Setting is a property as it may be shown.
type Setting struct {
	Name, Value, Origin string
}

// Redact masks the job's secrets in text that is to be shown or stored.
func (j *Job) Redact(text string) string {
	return j.Secrets.Redact(text)
}

// Localize fetches what the job ships into dir.
func (j *Job) Localize(ctx context.Context, files fsys.FS, dir string) (*dcache.Cache, error) {
	cache, err := dcache.Localize(ctx, dir, j.Shipped, dcache.Options{Store: store{files}, MaxUnpackedBytes: j.MaxUnpackedBytes})
	if errors.Is(err, dcache.ErrTooLarge) {
		return nil, fmt.Errorf("%w; raise gostream.archive.max.mb to allow it", err)
	}
	return cache, err
}

// store lets dcache read any file system.
type store struct{ files fsys.FS }

func (s store) List(ctx context.Context, location string) (names []string, isFolder bool, err error) {
	info, err := s.files.Stat(ctx, pathOf(location))
	switch {
	case err != nil:
		return nil, false, err
	case !info.IsDir && !info.Mode.IsRegular():
		return nil, false, fmt.Errorf("%s is neither a plain file nor a folder", location)
	case !info.IsDir:
		return nil, false, nil
	}
	children, err := s.files.List(ctx, info.Path)
	for _, child := range children {
		names = append(names, child.Path.Base())
	}
	return names, true, err
}

func (s store) Open(ctx context.Context, location string) (io.ReadCloser, error) {
	return s.files.Open(ctx, pathOf(location), 0)
}

// pathOf undoes fsys.Path's String.
func pathOf(location string) fsys.Path {
	scheme, host, name := fsys.Split(location)
	return fsys.Path{Scheme: scheme, Host: host, Path: name}
}
