package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/job"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

const (
	maxColumns  = 200 // in the chart of bytes by reducer
	maxSlowest  = 8
	maxProblems = 50
)

// page is what page.html shows. The page has no script, and its policy forbids any.
type page struct {
	*Report
	Style        template.CSS
	Tiles        []tile
	Wall, Cores  []bar
	Timeline     timeline
	Columns      []bar // Width is the height
	LargestPart  int64
	Slowest      []Attempt
	Problems     []Attempt
	MoreProblems int
}

type tile struct{ Title, Figure, Note string }

func (r *Report) writePage(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"size": size, "number": number, "duration": duration, "plural": plural,
		"lower": strings.ToLower, "join": strings.Join, "percentOf": percentOf[int64],
		"share": func(part, whole int64) string { return percent(share(part, whole)) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{Report: r, Style: template.CSS(pageStyle), Tiles: r.tiles(), Wall: r.wallBars(), Timeline: r.timeline(),
		Cores: stack([]part{{"map", r.mapCommands(), r.Map.CommandCPUSeconds}, {"reduce", "reducer", r.Reduce.CommandCPUSeconds},
			{"own", "gostream", r.ownCPUSeconds()}}),
		Slowest: r.slowestFirst()[:min(len(r.Attempts), maxSlowest)]}
	p.Columns, p.LargestPart = r.reducerColumns()
	for _, state := range []string{failed, killed} {
		for _, a := range r.Attempts {
			if a.State == state {
				p.Problems = append(p.Problems, a)
			}
		}
	}
	p.MoreProblems = max(len(p.Problems)-maxProblems, 0)
	p.Problems = p.Problems[:len(p.Problems)-p.MoreProblems]
	return t.Execute(w, p)
}

func (r *Report) tiles() []tile {
	framework := r.Counters[job.FrameworkGroup]
	records := func(name string) string { return plural(int(framework[name]), "record") }
	spills := tile{"Spilled", "none", "all fitted in memory"}
	if r.Spills.Count > 0 {
		spills = tile{"Spilled", size(r.Spills.RawBytes), fmt.Sprintf("%s, %s on disk", plural(int(r.Spills.Count), "spill"), size(r.Spills.DiskBytes))}
	}
	budget := "of gostream itself"
	if r.Memory.BudgetBytes > 0 {
		budget = "budget " + memory(r.Memory.BudgetBytes)
	}
	if peak := r.Memory.MapperPeakBytes; peak > 0 {
		budget += "; a mapper " + memory(peak)
	}
	if peak := r.Memory.ReducerPeakBytes; peak > 0 {
		budget += "; a reducer " + memory(peak)
	}
	written := job.ReduceOutputRecords
	if r.Reduce.Tasks == 0 {
		written = job.MapOutputRecords
	}
	maps := plural(r.Map.Tasks, "map")
	if reused := r.Counters[strings.TrimSpace(job.JobGroup)][job.ReusedMaps]; reused > 0 {
		maps += fmt.Sprintf(" (%d reused)", reused)
	}
	return []tile{
		{"Time", duration(r.Seconds), maps + ", " + plural(r.Reduce.Tasks, "reducer")},
		{"Input", size(r.Map.InputBytes), records(job.MapInputRecords)},
		{"Shuffled", size(r.Reduce.InputBytes), records(job.ReduceInputRecords)},
		{"Output", size(r.OutputBytes), records(written)},
		spills,
		{"Peak memory", memory(r.Memory.PeakBytes), budget},
	}
}

type part struct {
	class, name string
	seconds     float64
}

// wallBars divides the job's time on the clock into its phases. Where the phases overlap, the time counts as the maps'.
func (r *Report) wallBars() []bar {
	mapStart := max(r.Map.Start, r.QueuedSeconds)
	mapEnd := max(r.Map.End, mapStart)
	reduceEnd := max(r.Reduce.End, mapEnd)
	return stack([]part{{"killed", "queued", r.QueuedSeconds}, {"other", "start", mapStart - r.QueuedSeconds},
		{"map", "map", mapEnd - mapStart}, {"reduce", "reduce", reduceEnd - mapEnd}, {"other", "finish", r.Seconds - reduceEnd}})
}

// stack lays parts side by side, leaving out those that are too small to see.
func stack(parts []part) (bars []bar) {
	total, left := 0.0, 0.0
	for _, p := range parts {
		total += p.seconds
	}
	for _, p := range parts {
		if share(p.seconds, total) >= 0.002 {
			bars = append(bars, bar{Class: p.class, Label: p.name, Left: percentOf(left, total), Width: percentOf(p.seconds, total),
				Tip: duration(p.seconds) + ", " + percent(share(p.seconds, total))})
		}
		left += p.seconds
	}
	return bars
}

// reducerColumns gives each reducer a column. If there are too many, neighbours share one, which shows the largest of them.
func (r *Report) reducerColumns() (columns []bar, largest int64) {
	if len(r.ReducerBytes) == 0 {
		return nil, 0
	}
	largest = slices.Max(r.ReducerBytes)
	first := 0
	for group := range slices.Chunk(r.ReducerBytes, (len(r.ReducerBytes)+maxColumns-1)/maxColumns) {
		bytes := slices.Max(group)
		reducer := first + slices.Index(group, bytes)
		column := bar{Width: percentOf(bytes, largest),
			Tip: fmt.Sprintf("reducer %d: %s, %s", reducer, size(bytes), percent(share(bytes, r.Reduce.InputBytes)))}
		if len(r.ReducerBytes) <= 16 {
			column.Label = fmt.Sprint(reducer)
		}
		columns, first = append(columns, column), first+len(group)
	}
	return columns, largest
}
