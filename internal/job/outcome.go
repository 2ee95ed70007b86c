package job

import (
	"errors"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

// ErrReaderGone means that standard output was closed by its reader, which calls for no message.
var ErrReaderGone = errors.New("standard output was closed")

// FileRange names a part of a map's input.
type FileRange struct {
	Path          fsys.Path
	Start, Length int64
}

// Stats say where an attempt's time and memory went.
type Stats struct {
	CommandCPU time.Duration // of the user's commands and the children that they waited for
	// OwnCPU is the CPU time of gostream's process since the last attempt there ended.
	// It is not this attempt's alone, but adds up to the process's over all attempts.
	OwnCPU     time.Duration
	PeakMemory int64      // of gostream's process so far, in bytes
	InputBytes int64      // of a map's split, or of a reducer's records
	HeavyKeys  []HeavyKey // of a reducer, by falling Bytes
	LastStatus string     `json:",omitempty"` // the text of its last reporter:status: line

	CommandPeakMemory int64 `json:",omitempty"` // of the largest of the commands' processes, in bytes
}

// HeavyKey is one of the keys with the most data.
type HeavyKey struct {
	Key            string // its start, which may hold any bytes
	Records, Bytes int64
}

// Failure is why an attempt failed. Secrets are masked in it.
type Failure struct {
	Message string // the first cause, in one line

	// These are set if a command was the cause.
	Step    string     // mapper, combiner or reducer
	Command string     // as typed
	Stages  [][]string // as split
	Exit    string     // such as "exit status 1" or "signal: killed"

	Host   string
	Input  []FileRange // of a map
	Stderr []string    // the last lines, and then the debug script's
	Hint   string      // what to try, if anything is known
	// Lasting means that another attempt would fail in the same way.
	Lasting bool `json:",omitempty"`
	// StdoutClosed means that the reader of the job's standard output went away.
	StdoutClosed bool
}

func (f *Failure) Error() string { return f.Message }

// Is matches ErrReaderGone, which does not survive the way from another process.
func (f *Failure) Is(target error) bool { return f.StdoutClosed && target == ErrReaderGone }
