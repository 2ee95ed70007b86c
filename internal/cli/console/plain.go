package console

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/gostream/gostream/stream"
)

// Palette colours text for a terminal. The zero value leaves text as it is.
type Palette struct{ Color bool }

// The parameters of ANSI's colour sequence.
const red, green, yellow, cyan = "1;31", "32", "33", "36"

func (p Palette) paint(color, text string) string {
	if !p.Color {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

// plain shows what a filter in a pipeline should: warnings, errors and the tasks' own stderr.
type plain struct {
	out io.Writer
	job Job
	Palette
}

// NewPlain returns a Display that is silent while all is well.
func NewPlain(out io.Writer, job Job, palette Palette) Display {
	return &plain{out: out, job: job, Palette: palette}
}

func (p *plain) Event(e stream.Event) {
	switch {
	case e.Kind == stream.Stderr:
		fmt.Fprintln(p.out, e.Text)
	case e.Kind == stream.Warning:
		p.warn(e.Text)
	case e.Kind == stream.AttemptFailed && !e.Final:
		p.warn(e.Err.Error())
	}
}

func (p *plain) warn(text string) {
	fmt.Fprintln(p.out, p.paint(yellow, "gostream: warning:"), Printable(p.job.inOwnTerms(text)))
}

func (p *plain) NotStarted(err error) {
	if p.job.IsRun && errors.Is(err, fs.ErrExist) && !p.job.Overwrites {
		err = fmt.Errorf("%w; --overwrite replaces it if it is an earlier job's output", err)
	}
	p.fail(err)
}

func (p *plain) fail(err error) {
	fmt.Fprintln(p.out, p.paint(red, "gostream:"), p.job.explain(err))
}

func (p *plain) Started(stream.Status) {}

func (p *plain) Detached(s stream.Status) {
	fmt.Fprintf(p.out, "%s runs in the background; see gostream job -status %[1]s\n", s.ID)
}

func (p *plain) Progress(stream.Status) {}

func (p *plain) Ended(s stream.Status) {
	if s.Err != nil && !errors.Is(s.Err, stream.ErrStdoutClosed) {
		p.fail(s.Err)
	}
}
