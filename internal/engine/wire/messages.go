package wire

import (
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/task"
)

// Hello opens a connection. A worker then gets a Welcome and Orders, and sends Reports. A client gets Updates.
type Hello struct {
	Worker    string // empty for a client
	NextEvent int    // the first event that the client lacks
	Kill      bool   // the client wants the job killed
}

// Welcome tells a worker what it was granted.
type Welcome struct{ Worker schedule.Worker }

// Order tells a worker what to do. An empty one is a heartbeat.
type Order struct {
	Start *task.Spec
	Kill  *job.AttemptID
	Quit  bool // kill every attempt, clean up and exit
}

// Report is a worker's news since its last one. An empty one is a heartbeat.
type Report struct {
	Ready    bool   // it can take attempts from now on
	Unfit    string // why it never will
	Events   []job.Event
	Progress []schedule.Progressed
	Ended    []schedule.Ended
}

// Update is the coordinator's news for a client. The last one has a Job that has ended.
type Update struct {
	Job        *job.Status
	Events     []job.Event
	FirstEvent int // the number of Events[0]
}
