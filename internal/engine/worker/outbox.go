package worker

import (
	"io"
	"slices"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/engine/mailbox"
	"github.com/gostream/gostream/internal/engine/wire"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
)

// forwardedLines and forwardedBytes bound the standard error that one attempt sends to the client.
const (
	forwardedLines = 10_000
	forwardedBytes = 1 << 20
)

// outbox is a Listener that gathers a remote worker's next report.
type outbox struct {
	log     io.Writer
	changes *mailbox.Box[func(*wire.Report)]

	mu        sync.Mutex
	forwarded map[job.AttemptID]volume
}

type volume struct{ lines, bytes int }

func (v volume) allowed() bool { return v.lines <= forwardedLines && v.bytes <= forwardedBytes }

func newOutbox(log io.Writer) *outbox {
	return &outbox{log: log, changes: mailbox.New[func(*wire.Report)](), forwarded: map[job.AttemptID]volume{}}
}

// add changes the next report, and has it sent without waiting for the heartbeat.
func (o *outbox) add(change func(*wire.Report)) { o.changes.Put(change) }

func (o *outbox) Stderr(id job.AttemptID, line []byte) {
	o.log.Write(append(slices.Clip(line), '\n'))
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.forwarded[id]
	if !before.allowed() {
		return
	}
	o.forwarded[id] = volume{before.lines + 1, before.bytes + len(line)}
	e := job.Event{Time: time.Now(), Kind: job.Stderr, Attempt: id, Text: string(line)}
	if !o.forwarded[id].allowed() {
		e.Kind, e.Text = job.Warning, id.String()+" writes much to standard error; the rest is not passed on"
	}
	o.changes.PutForLater(func(report *wire.Report) { report.Events = append(report.Events, e) })
}

func (o *outbox) Progressed(e schedule.Progressed) {
	o.changes.PutForLater(func(report *wire.Report) {
		others := slices.DeleteFunc(report.Progress, func(old schedule.Progressed) bool { return old.ID == e.ID })
		report.Progress = append(others, e)
	})
}

func (o *outbox) Ended(e schedule.Ended) {
	o.add(func(report *wire.Report) { report.Ended = append(report.Ended, e) })
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.forwarded, e.ID)
}

// sendUntilStopped sends reports from a goroutine. Stop sends the last one and waits.
func (o *outbox) sendUntilStopped(conn *wire.Conn) (stop func()) {
	stopped := make(chan struct{})
	var sending sync.WaitGroup
	sending.Go(func() {
		for heartbeat, last := time.Tick(wire.Heartbeat), false; !last; {
			select {
			case <-heartbeat:
			case <-o.changes.Ready():
			case <-stopped:
				last = true
			}
			var report wire.Report
			for _, change := range o.changes.Take() {
				change(&report)
			}
			if conn.Send(report) != nil {
				conn.Close() // which the reader of orders notices
				return
			}
		}
	})
	return func() {
		close(stopped)
		sending.Wait()
	}
}
