// Package report tells where a job's time went, as JSON or as one self-contained page.
package report

import (
	"time"

	"github.com/gostream/gostream/internal/job"
)

// Version rises when a field of the JSON form is removed or changes its meaning.
const Version = 1

// Report is the JSON form, and all that the page is made from. Its texts are printable UTF-8 and
// hold no secrets. Each Start and End counts seconds from Submitted.
type Report struct {
	Version   int       `json:"version"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	User      string    `json:"user"`
	Engine    string    `json:"engine"`
	ClusterID string    `json:"clusterId,omitempty"`
	State     string    `json:"state"`
	Submitted time.Time `json:"submitted"`
	Seconds   float64   `json:"seconds"`
	// QueuedSeconds is how long the job waited for its cluster.
	QueuedSeconds float64 `json:"queuedSeconds"`

	Inputs      []string `json:"inputs,omitempty"`
	Output      string   `json:"output,omitempty"`
	OutputBytes int64    `json:"outputBytes"`
	Combiner    string   `json:"combiner,omitempty"`
	Map         Phase    `json:"map"`
	Reduce      Phase    `json:"reduce"`

	Error    string   `json:"error,omitempty"`
	Failure  *Failure `json:"failure,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	Findings     []Finding    `json:"findings"`
	ReducerBytes []int64      `json:"reducerBytes"` // by partition
	HeavyKeys    []Key        `json:"heavyKeys"`
	Spills       Spills       `json:"spills"`
	Memory       Memory       `json:"memory"`
	Counters     job.Counters `json:"counters"`
	Settings     []Setting    `json:"settings,omitempty"`
	Attempts     []Attempt    `json:"attempts"`

	isRun bool // the job is one of `gostream run`
}

// Phase sums up the attempts of the maps or of the reducers.
type Phase struct {
	Command    string  `json:"command,omitempty"`
	Tasks      int     `json:"tasks"`
	Status     string  `json:"status,omitempty"` // from the last reporter:status: line of any attempt
	Start      float64 `json:"start"`
	End        float64 `json:"end"`
	InputBytes int64   `json:"inputBytes"` // of the attempts that succeeded

	CommandCPUSeconds float64 `json:"commandCpuSeconds"`
	OwnCPUSeconds     float64 `json:"ownCpuSeconds"`
}

// Attempt is one try of a task.
type Attempt struct {
	ID                string   `json:"id"`
	Phase             string   `json:"phase"` // map or reduce
	Task              int      `json:"task"`
	Host              string   `json:"host"`
	State             string   `json:"state"`
	Speculative       bool     `json:"speculative,omitempty"`
	Start             float64  `json:"start"`
	End               float64  `json:"end"`
	Input             string   `json:"input,omitempty"`
	InputBytes        int64    `json:"inputBytes"`
	CommandCPUSeconds float64  `json:"commandCpuSeconds"`
	Note              string   `json:"note,omitempty"`
	Status            string   `json:"status,omitempty"` // from its last reporter:status: line
	Failure           *Failure `json:"failure,omitempty"`
}

// Seconds is how long the attempt ran.
func (a Attempt) Seconds() float64 { return a.End - a.Start }

// Failure is why an attempt failed.
type Failure struct {
	Message string   `json:"message"`
	Command string   `json:"command,omitempty"`
	Exit    string   `json:"exit,omitempty"`
	Host    string   `json:"host,omitempty"`
	Input   string   `json:"input,omitempty"`
	Stderr  []string `json:"stderr,omitempty"`
	Hint    string   `json:"hint,omitempty"`
}

// Finding is one reason for the time that the job took. Programs should go by Kind.
type Finding struct {
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	Advice  string `json:"advice"`
}

// Key is one of those that brought a reducer the most bytes.
type Key struct {
	Key     string `json:"key"`
	Reducer int    `json:"reducer"`
	Records int64  `json:"records"`
	Bytes   int64  `json:"bytes"`
}

// Spills is the map output that did not fit in memory.
type Spills struct {
	Count     int64 `json:"count"`
	RawBytes  int64 `json:"rawBytes"`
	DiskBytes int64 `json:"diskBytes"`
}

// Memory is that of the largest gostream process, and of the largest process of the maps' and the reducers' commands.
type Memory struct {
	BudgetBytes int64 `json:"budgetBytes,omitempty"` // if the job set one
	PeakBytes   int64 `json:"peakBytes"`

	MapperPeakBytes  int64 `json:"mapperPeakBytes,omitempty"`
	ReducerPeakBytes int64 `json:"reducerPeakBytes,omitempty"`
}

// Setting is a property that the job set.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}
