package console

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/stream"
)

const (
	barSteps = 1000
	barWidth = 20 // leaves room for the caption in 80 columns
)

// bars shows all that plain does, a live bar for the maps and one for the reducers, and at the end a summary,
// unless the job writes to standard output.
// The bars appear with the first Progress, so a short job never pays for them.
type bars struct {
	plain
	terminal io.Writer
	waiting  string

	container     *mpb.Progress
	maps, reduces *bar
}

// NewBars returns a Display for a terminal.
func NewBars(terminal io.Writer, j Job, palette Palette) Display {
	return &bars{plain: plain{out: terminal, job: j, Palette: palette}, terminal: terminal}
}

func (b *bars) Event(e stream.Event) {
	e.Text = Printable(e.Text) // A moved cursor would garble the bars.
	if e.Kind == stream.Notice {
		b.note(e.Text)
	}
	b.plain.Event(e)
}

func (b *bars) note(text string) {
	if b.job.Output != "" {
		fmt.Fprintln(b.out, text)
	}
}

func (b *bars) Started(s stream.Status) {
	if s.ClusterID != "" {
		b.note("Submitted " + s.ID + " as " + s.ClusterID)
	}
}

func (b *bars) Progress(s stream.Status) {
	if s.Waiting != b.waiting && s.Waiting != "" {
		b.waiting = s.Waiting
		fmt.Fprintln(b.out, "Waiting for the cluster:", Printable(s.Waiting))
	}
	if b.container == nil {
		b.container = mpb.New(mpb.WithOutput(b.terminal), mpb.WithAutoRefresh())
		b.out = b.container // It prints lines above the bars.
		b.maps = b.addBar("map")
	}
	if b.reduces == nil && s.Reduce.Tasks > 0 {
		b.reduces = b.addBar("reduce")
	}
	b.maps.update(s.Map)
	if b.reduces != nil {
		b.reduces.update(s.Reduce)
	}
}

func (b *bars) Ended(s stream.Status) {
	if b.container != nil {
		b.maps.Abort(true)
		if b.reduces != nil {
			b.reduces.Abort(true)
		}
		b.container.Wait()
		b.out = b.terminal
	}
	if s.Err == nil {
		b.note(b.summary(s))
	}
	b.plain.Ended(s)
}

func (b *bars) summary(s stream.Status) string {
	framework := s.Counters[job.FrameworkGroup]
	row := func(name string, p stream.Progress, in, out string) string {
		return fmt.Sprintf("  %-7s%s, %s, %s in, %s out", name, count(int64(p.Tasks), "task"), size(p.TotalBytes),
			count(framework[in], "record"), humanize.Comma(framework[out]))
	}
	lines := []string{row("map", s.Map, job.MapInputRecords, job.MapOutputRecords)}
	if reused := s.Counters[job.JobGroup][job.ReusedMaps]; reused > 0 {
		lines[0] += fmt.Sprintf("; %s from the cache", count(reused, "task"))
	}
	if s.Reduce.Tasks > 0 {
		lines = append(lines, row("reduce", s.Reduce, job.ReduceInputRecords, job.ReduceOutputRecords))
	}
	lines = append(lines, fmt.Sprintf("  %-7s%s, %s", "output", b.job.Output, size(s.Counters[job.FileOutputGroup][job.BytesWritten])))
	for _, group := range slices.Sorted(maps.Keys(s.Counters)) {
		values := s.Counters[group]
		if (job.Counters{group: values}).UserCount() == 0 {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			lines = append(lines, fmt.Sprintf("  %s: %s = %s", group, name, humanize.Comma(values[name])))
		}
	}
	return fmt.Sprintf("%s %s in %v\n%s", s.ID, b.paint(green, "succeeded"),
		s.Finished.Sub(s.Submitted).Round(time.Millisecond), Printable(strings.Join(lines, "\n")))
}

func count(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// bar is the line of one phase.
type bar struct {
	*mpb.Bar
	pace    pace
	caption atomic.Value // a string, which the container's goroutine reads
}

func (b *bars) addBar(name string) *bar {
	phase := &bar{}
	phase.caption.Store("")
	paint := func(text string) string { return b.paint(cyan, text) }
	// One step more than is ever reached, because a full bar would end by itself.
	phase.Bar = b.container.New(barSteps+1,
		mpb.BarStyle().Lbound("[").Filler("=").FillerMeta(paint).Tip("=").TipMeta(paint).Padding(" ").Rbound("]"),
		mpb.BarWidth(barWidth),
		mpb.PrependDecorators(decor.Name(fmt.Sprintf("%-6s", name))),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return phase.caption.Load().(string) })))
	return phase
}

func (b *bar) update(p stream.Progress) {
	caption := b.pace.describe(p, time.Now())
	if p.Running > 0 && p.Status != "" { // The bar cuts what the terminal has no room for.
		caption += "  " + strings.ReplaceAll(Printable(p.Status), "\t", " ")
	}
	b.caption.Store(caption)
	if !p.Growing {
		b.SetCurrent(int64(p.Fraction * barSteps))
	}
}
