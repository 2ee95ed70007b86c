// Package plan turns a Configuration, which is names and values as text, into a Job: typed, checked,
// and ready to be sent to the processes that run its tasks.
//
// Whatever can be found wrong before a task starts is found here, such as a number that does not parse,
// a mapper that is not installed, or a misspelt property. Hadoop picks formats and steps by the names of
// Java classes, and classes.go maps those names to what is built in. docs/reference.md explains the terms.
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

// Job is all that is needed to run a job. It is sent to other processes with encoding/gob, and may hold secrets.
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
	Reduces  int // the number of reduce tasks; with 0, the mappers' output is not sorted

	Partition partition.Config // which reducer gets a key
	Order     *keyfield.Spec   // sort options such as -k2,2n; nil means the order of the key's type

	// A command's environment is the process's own, then Env, the task's own variables, Phase.Env
	// and CmdEnv. Each holds NAME=value, and the later wins.
	Env    []string
	CmdEnv []string
	// References holds the properties that a ${name} in those may stand for. It is nil if there is no such ${name}.
	References  map[string]string
	PrivateTemp bool // each attempt gets a TMPDIR of its own

	LaunchDir        string            // the current folder when the job was submitted
	Isolate          bool              // each attempt runs in a private folder, not in LaunchDir
	Shipped          []dcache.Entry    // with Name set, and a Source that is a fsys.Path's String
	ShippedVersions  map[string]string // by Source, of those that each worker fetches for itself
	MaxUnpackedBytes int64

	MemoryBytes                     int64 // 0: the runner's default
	MaxRecord                       int   // bytes
	MaxCounters                     int
	MaxCounterGroup, MaxCounterName int         // characters, beyond which such a name is cut
	LocalDirs                       []string    // for temporary files; none means the system's folder
	SpillCodec                      codec.Codec // None: the sorter's own choice
	PackSpills                      bool        // compress all spills, even those that hardly shrink

	Timeout          time.Duration // for a command that reads and prints nothing; 0 means none
	AllowNonZeroExit bool
	Skip             Skip
	Cache            *Cache // nil if no map is kept
	ReporterPrefix   string // starts the lines of stderr that set counters and the status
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

// Phase holds the settings that the map tasks and the reduce tasks each have of their own. A zero limit or size was not set.
type Phase struct {
	MaxAttempts     int
	FailuresPercent int      // of the tasks may fail for good, and be left out of the output
	Speculative     bool     // a slow task gets a second attempt beside its first
	RunningLimit    int      // on the tasks that run at once
	LocalSlots      int      // tasks at once in a local job
	MemoryMB        int      // to ask of a cluster for each task
	VCores          int      // cores, likewise
	DebugScript     []string // runs after a failed attempt: a program, as in Step.Stages, and its arguments
	Env             []string
}

// Setting is a property with its secrets masked, and the file or option that set it.
type Setting struct {
	Name, Value, Origin string
}

// Redact masks the job's secrets in text that is to be shown or stored.
func (j *Job) Redact(text string) string {
	return j.Secrets.Redact(text)
}
