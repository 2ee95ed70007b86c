// Package console shows how a job is going, on standard error: as Hadoop's log, as live bars,
// or only its warnings and errors.
package console

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gostream/gostream/stream"
)

// Display is one way to show a job. Its methods are called one at a time.
type Display interface {
	Event(stream.Event)
	// NotStarted reports why there is no job.
	NotStarted(error)
	// Started is called once the job has been submitted.
	Started(stream.Status)
	// Detached reports that the job runs on with nobody watching.
	Detached(stream.Status)
	// Progress is called at intervals between Started and Ended.
	Progress(stream.Status)
	// Ended gets the last Status, whose State is not final if contact with the job was lost.
	Ended(stream.Status)
}

// Job is what a Display knows of a job from the command line.
type Job struct {
	IsRun      bool                             // it is one of `gostream run`, which is silent when all is well
	Overwrites bool                             // --overwrite was given, so it is no advice
	Output     string                           // as typed; empty for standard output
	Replay     func(*stream.TaskError) []Replay // nil if the command line is not known
}

// Replay tells one way to run a failed task again by itself.
type Replay struct{ Advice, Command string }

const progressEvery = 250 * time.Millisecond

// Follow shows a job's events and progress until it ends, and returns as [stream.Handle.Wait] does.
func Follow(ctx context.Context, job *stream.Handle, display Display) (stream.Status, error) {
	var mu sync.Mutex
	var poller sync.WaitGroup
	polling, stop := context.WithCancel(ctx)
	poller.Go(func() {
		for {
			select {
			case <-polling.Done():
				return
			case <-time.After(progressEvery):
			}
			if now, err := job.Status(polling); err == nil { // Watch reports a lasting error.
				mu.Lock()
				display.Progress(now)
				mu.Unlock()
			}
		}
	})
	final, err := job.Watch(ctx, func(e stream.Event) {
		mu.Lock()
		defer mu.Unlock()
		display.Event(e)
	})
	stop()
	poller.Wait()
	final.ID, final.Err = job.ID(), err
	display.Ended(final)
	return final, err
}

// taskError returns the failed task behind err, or nil.
func taskError(err error) *stream.TaskError {
	failure, _ := errors.AsType[*stream.TaskError](err)
	return failure
}

// Printable escapes the bytes that are not UTF-8, which luigi cannot read,
// and the control characters but tab and newline, which a terminal would obey.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\t' && r != '\n' {
			for _, b := range []byte(text[:size]) {
				fmt.Fprintf(&out, `\x%02x`, b)
			}
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
