// Package plan turns a Configuration into a typed Job that can be sent to other processes.
// It holds the checks and warnings that come before any task, and the one table of Java class names.
package plan

import (
	"time"

	"github.com/gostream/gostream/dcache"
	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/conf/cmdline"
	"github.com/gostream/gostream/internal/conf/secret"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/format/protocol"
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

	Run *Run // nil for the streaming flags

	Files  mount.Config
	Input  input.Config
	Output output.Config
	Commit commit.Config
	// TrailingLegs, if not zero, is how many elements of its input's path name a map's part.
	TrailingLegs int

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
	// References holds the properties that a ${name} in those may stand for. It is nil if there is no such ${name}.
	References  map[string]string
	PrivateTemp bool // each attempt gets a TMPDIR of its own

	LaunchDir        string
	Isolate          bool              // each attempt runs in a private folder, not in LaunchDir
	Shipped          []dcache.Entry    // with Name set, and a Source that is a fsys.Path's String
	ShippedVersions  map[string]string // by Source, of those that each worker fetches for itself
	MaxUnpackedBytes int64

	MemoryBytes                     int64 // 0: the runner's default
	MaxRecord                       int
	MaxCounters                     int
	MaxCounterGroup, MaxCounterName int         // characters, beyond which such a name is cut
	LocalDirs                       []string    // none: the system's temporary folder
	SpillCodec                      codec.Codec // None: the sorter's own choice
	PackSpills                      bool        // even those that gain little by it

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
	Script  []cmdline.ScriptStage // of `gostream run`: what the shell of each stage is given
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
