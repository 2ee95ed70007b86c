package main

import (
	"context"
	"fmt"
	"path/filepath"

	counters "github.com/gostream/gostream/internal/job"
)

// scaled is one way to run the spill workload, and its runs at the small and the large size.
type scaled struct {
	name  string
	run   func(context.Context, job) (outcome, error)
	sorts bool
	runs  [2][]outcome
}

// scaledWays includes one that does not sort, which shows how the machine's own costs grow with the data.
func (b *bench) scaledWays(ctx context.Context) []*scaled {
	ours := func(packSpills bool) func(context.Context, job) (outcome, error) {
		return func(ctx context.Context, j job) (outcome, error) {
			j.packSpills = packSpills
			return b.reported(ctx, j)
		}
	}
	piped := func(between func(job) string) func(context.Context, job) (outcome, error) {
		return func(ctx context.Context, j job) (outcome, error) {
			c, err := b.time(ctx, j.mapped()+between(j)+j.reduced())
			return outcome{cost: c}, err
		}
	}
	ways := []*scaled{
		{name: gostream, run: ours(false), sorts: true},
		{name: "gostream, `mapreduce.map.output.compress=true`", run: ours(true), sorts: true},
	}
	if len(b.installed(ctx, sortPipeline)) > 0 {
		ways = append(ways, &scaled{name: label(sortPipeline), run: piped(func(j job) string { return " | " + j.sort() + " | " }), sorts: true})
	}
	return append(ways, &scaled{name: "mapper piped to reducer, with no sort", run: piped(func(job) string { return " | " })})
}

func (b *bench) scaling(ctx context.Context) (err error) {
	var jobs [2]job
	for i, megabytes := range []float64{500, 5000} {
		w := spill()
		w.megabytes = megabytes
		if jobs[i], err = b.prepare(ctx, w); err != nil {
			return err
		}
	}
	ways := b.scaledWays(ctx)
	for turn := range b.runs {
		for _, way := range ways {
			for i, j := range jobs {
				o, err := b.runScaled(ctx, way, j, turn == 0)
				if err != nil {
					return err
				}
				way.runs[i] = append(way.runs[i], o)
			}
		}
	}
	b.table("Ten times the data in the same budget", "The `spill` workload, in 128 MB: seconds and peak memory.",
		"Command", size(jobs[0].bytes), size(jobs[1].bytes), "Ratio", "The larger one's spills on disk")
	for _, way := range ways {
		small, large := medianBy(way.runs[0], outcome.elapsed), medianBy(way.runs[1], outcome.elapsed)
		b.row(way.name, seconds(small.wall)+", "+memory(small.peak), seconds(large.wall)+", "+memory(large.peak), ratio(large.wall, small.wall), large.spills())
	}
	return nil
}

// runScaled reads the input first, because the run before may have pushed it out of the page cache.
func (b *bench) runScaled(ctx context.Context, way *scaled, j job, check bool) (outcome, error) {
	if _, err := b.time(ctx, "cat "+j.input+" >/dev/null"); err != nil {
		return outcome{}, err
	}
	o, err := way.run(ctx, j)
	if err != nil {
		return o, err
	}
	fmt.Fprintf(b.log, "%s, %s: %.3f s\n", size(j.bytes), way.name, o.wall)
	if check && way.sorts {
		err = checkSorted(filepath.Join(b.dir, j.input), filepath.Join(b.dir, "out", "part-00000"))
	}
	return o, err
}

// spills is empty for a run that reports none.
func (o outcome) spills() string {
	raw, disk := o.Counters[counters.ShuffleGroup][counters.SpillRawBytes], o.Counters[counters.ShuffleGroup][counters.SpillDiskBytes]
	if raw == 0 {
		return ""
	}
	return fmt.Sprintf("%s of %s (%.0f%%)", size(disk), size(raw), 100*float64(disk)/float64(raw))
}
