package job

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// logCapacity bounds the bytes that a Log keeps for watchers yet to come.
	logCapacity = 4 << 20
	// eventOverhead stands for an event's size without its texts.
	eventOverhead = 128
)

// Log passes a job's events to any number of watchers. Events are numbered from 0.
// A watcher misses nothing from the time it starts; of earlier events it gets the latest few megabytes.
// The zero value is ready for use.
type Log struct {
	Redact func(string) string // if set, masks secrets in the text of notices and warnings

	mu      sync.Mutex
	events  []Event
	first   int // the number of events[0]
	size    int
	cursors map[*int]struct{} // the next event of each watcher
	closed  bool
	changed chan struct{} // closed at the next change; nil while nobody waits
}

// Add appends an event, stamping it if it has no time. It never blocks.
func (l *Log) Add(e Event) {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	if l.Redact != nil && e.Kind != Stderr { // a task masks its own lines
		e.Text = l.Redact(e.Text)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, e)
	l.size += e.size()
	l.trim()
}

// Noticef adds a Notice about the whole job.
func (l *Log) Noticef(format string, args ...any) {
	l.Add(Event{Kind: Notice, Text: fmt.Sprintf(format, args...)})
}

// AwaitRoom blocks while the log is full of events that a watcher has yet to take, or until ctx ends.
func (l *Log) AwaitRoom(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.size > logCapacity && ctx.Err() == nil {
		l.wait(ctx)
	}
}

// Close marks the end of the job.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.trim()
}

// Kept returns the events that the log still holds, and the number of the first.
func (l *Log) Kept() (events []Event, first int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.events[:len(l.events):len(l.events)], l.first
}

// Watch calls each, which may be nil, for every event. It returns nil once the log is closed.
func (l *Log) Watch(ctx context.Context, each func(Event)) error {
	return l.Follow(ctx, 0, func(events []Event, _ int) error {
		for i := 0; each != nil && i < len(events); i++ {
			each(events[i])
		}
		return nil
	})
}

// Follow passes on the events from number from onwards, in batches, each with the number of its first.
// It returns nil once the log is closed and all are passed on.
func (l *Log) Follow(ctx context.Context, from int, take func(events []Event, first int) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := min(max(from, l.first), l.first+len(l.events))
	if l.cursors == nil {
		l.cursors = map[*int]struct{}{}
	}
	l.cursors[&next] = struct{}{}
	defer l.trim()
	defer delete(l.cursors, &next)

	for {
		batch := l.events[next-l.first:]
		switch {
		case len(batch) == 0 && l.closed:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case len(batch) == 0:
			l.wait(ctx)
			continue
		}
		if err := l.unlocked(func() error { return take(batch, next) }); err != nil {
			return err
		}
		next += len(batch)
		l.trim()
	}
}

// trim drops old events that no watcher needs, and wakes whoever waits.
func (l *Log) trim() {
	needed := l.first + len(l.events)
	for next := range l.cursors {
		needed = min(needed, *next)
	}
	for l.size > logCapacity && l.first < needed {
		l.size -= l.events[0].size()
		l.events = l.events[1:]
		l.first++
	}
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *Log) wait(ctx context.Context) {
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	changed := l.changed
	l.mu.Unlock()
	defer l.mu.Lock()
	select {
	case <-changed:
	case <-ctx.Done():
	}
}

func (l *Log) unlocked(f func() error) error {
	l.mu.Unlock()
	defer l.mu.Lock()
	return f()
}

func (e Event) size() int {
	n := eventOverhead + len(e.Text)
	if e.Failure != nil {
		for _, line := range e.Failure.Stderr {
			n += len(line)
		}
	}
	return n
}
