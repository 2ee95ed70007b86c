package job

import (
	"fmt"
	"strings"
)

// TaskKind tells a map task from a reduce task.
type TaskKind uint8

const (
	Map TaskKind = iota
	Reduce
	Merge // joins the output of several maps on a cluster; it is in no Status
)

func (k TaskKind) String() string {
	switch k {
	case Map:
		return "map"
	case Merge:
		return "merge"
	}
	return "reduce"
}

// AttemptID names one try of one task.
type AttemptID struct {
	Job  string // job_<digits>_<4 digits>
	Kind TaskKind
	Task int // the partition number, from 0
	Try  int // from 0
}

// String returns a name such as attempt_1714555800000_0001_m_000003_0.
func (a AttemptID) String() string {
	return fmt.Sprintf("attempt_%s_%d", a.stem(), a.Try)
}

// TaskID returns a name such as task_1714555800000_0001_m_000003.
func (a AttemptID) TaskID() string {
	return "task_" + a.stem()
}

func (a AttemptID) stem() string {
	return fmt.Sprintf("%s_%c_%06d", strings.TrimPrefix(a.Job, "job_"), a.Kind.String()[0], a.Task)
}
