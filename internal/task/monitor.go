package task

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gostream/gostream/internal/job"
)

const (
	stderrLinesKept = 20
	maxKeptLine     = 2 << 10
	maxWarnings     = 5
)

// Progress is how far a running attempt has come.
type Progress struct {
	Done, Total int64        // bytes of its input
	Status      string       // from the last reporter:status: line
	Counters    job.Counters // from its reporter:counter: lines
}

// Monitor lets whoever runs an attempt follow it: its progress, status, counters and standard error.
type Monitor struct {
	// Stderr, if set, is given each line of the commands' standard error that is not for the reporter.
	// The line has no end and is valid for the call.
	Stderr func(line []byte)

	done, total atomic.Int64

	mu       sync.Mutex
	status   string
	counts   map[string]*int64       // by "group,name"
	tail     [stderrLinesKept][]byte // a ring of the last lines of standard error
	lines    int                     // how many there have been
	warnings []string
}

// Snapshot may be called at any time.
func (m *Monitor) Snapshot() Progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	total := m.total.Load()
	p := Progress{Done: min(m.done.Load(), total), Total: total, Status: m.status}
	for key, n := range m.counts {
		group, name, _ := strings.Cut(key, ",")
		p.Counters.Add(group, name, *n)
	}
	return p
}

func (m *Monitor) advance(bytes int64) { m.done.Add(bytes) }

// forgetCounters drops those of a run whose output is dropped.
func (m *Monitor) forgetCounters() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts = nil
}

func (m *Monitor) warn(message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.warnings) < maxWarnings && !slices.Contains(m.warnings, message) {
		m.warnings = append(m.warnings, message)
	}
}

// show passes a line on, and keeps it for the report of a failure.
func (m *Monitor) show(line []byte) {
	m.mu.Lock()
	kept := &m.tail[m.lines%stderrLinesKept]
	*kept = append((*kept)[:0], line[:min(len(line), maxKeptLine)]...)
	m.lines++
	m.mu.Unlock()
	if m.Stderr != nil {
		m.Stderr(line)
	}
}

func (m *Monitor) lastLines() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var last []string
	for i := max(m.lines-stderrLinesKept, 0); i < m.lines; i++ {
		last = append(last, string(m.tail[i%stderrLinesKept]))
	}
	return last
}
