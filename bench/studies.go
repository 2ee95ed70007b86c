package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gostream/gostream/internal/report"
)

const reportFile = "report.json"

// study is a measurement with a table of its own.
type study struct {
	name string
	run  func(*bench, context.Context) error
}

func studies() []study {
	return []study{{"everyday", (*bench).everyday}, {"run", (*bench).commandLines},
		{"cache", (*bench).cache}, {"startup", (*bench).startup}, {"python", (*bench).python}, {"files", (*bench).smallFiles},
		{"scaling", (*bench).scaling}, {"sync", (*bench).sync}, {"cores", (*bench).cores}, {"serial", (*bench).serial}}
}

func (b *bench) startup(ctx context.Context) error {
	j := job{workload: workload{name: "startup", mapper: "cat", reducer: "cat"}, input: "two-lines"}
	if err := b.makeOnce(ctx, j.input, `printf 'a\t1\nb\t2\n' >partial`); err != nil {
		return err
	}
	command := `"$GOSTREAM" ` + b.extra + " -mapper cat -reducer cat"
	racers := []racer{
		{name: "`cat` piped to `cat`", command: "mkdir out; cat <two-lines | cat >out/part-00000"},
		{name: "`gostream run`", command: `mkdir out; "$GOSTREAM" run -m cat -r cat two-lines >out/part-00000`},
		{name: "gostream, standard input to output", command: "mkdir out; " + command + " <two-lines >out/part-00000"},
		{name: "gostream, `-input` to `-output`, synced", command: "mkdir tmp/unused; " + command + " -input two-lines -output out"},
	}
	runs := 10 * b.runs
	costs, err := b.race(ctx, j, runs, racers...)
	if err != nil {
		return err
	}
	b.table("A job of two lines", fmt.Sprintf("Median of %d runs, each with the start of a shell and a `mkdir`.", runs), "Command", "Time", "More than the two commands")
	for _, r := range racers {
		wall := costs[r.name].wall
		b.row(r.name, fmt.Sprintf("%.1f ms", 1000*wall), fmt.Sprintf("%.1f ms", 1000*(wall-costs[racers[0].name].wall)))
	}
	return nil
}

// outcome is one run of a job with -report.
type outcome struct {
	cost
	report.Report
}

func (o outcome) elapsed() float64 { return o.wall }

func (o outcome) commandCPU() float64 { return o.Map.CommandCPUSeconds + o.Reduce.CommandCPUSeconds }

// ownShare is gostream's CPU time over that of the mapper and reducer.
func (o outcome) ownShare() float64 { return (o.cpu - o.commandCPU()) / o.commandCPU() }

// medianBy sorts runs by a measure, and returns the middle one.
func medianBy(runs []outcome, measure func(outcome) float64) outcome {
	slices.SortFunc(runs, func(a, b outcome) int { return cmp.Compare(measure(a), measure(b)) })
	return runs[len(runs)/2]
}

func (b *bench) reported(ctx context.Context, j job) (outcome, error) {
	return b.timeAndReadReport(ctx, b.gostream(j, "-report "+reportFile))
}

func (b *bench) timeAndReadReport(ctx context.Context, command string) (o outcome, err error) {
	if o.cost, err = b.time(ctx, command); err != nil {
		return o, err
	}
	data, err := os.ReadFile(filepath.Join(b.dir, reportFile))
	if err == nil {
		err = json.Unmarshal(data, &o.Report)
	}
	return o, err
}

func (b *bench) python(ctx context.Context) error {
	j, err := b.prepare(ctx, workload{name: "python", about: "word count", shape: "words", megabytes: 50,
		mapper: "python3 bin/mapper.py", reducer: "python3 bin/reducer.py"})
	if err != nil {
		return err
	}
	if _, err := b.time(ctx, `cp "$PYTHON_JOB"/*.py bin`); err != nil {
		return err
	}
	pipeline, _ := b.racer(ctx, j, sortPipeline)
	costs, err := b.race(ctx, j, 1, racer{name: gostream, command: b.gostream(j, "")}, pipeline)
	if err != nil {
		return err
	}
	byShare := make([]outcome, 5*b.runs)
	for i := range byShare {
		if byShare[i], err = b.reported(ctx, j); err != nil {
			return err
		}
	}
	o := medianBy(byShare, outcome.ownShare)
	b.table("With a Python mapper and reducer",
		fmt.Sprintf("gostream's CPU time is that of the whole job less the scripts'. Of %d runs, this one has the median share. The sort pipeline ran once.", len(byShare)),
		"Workload", "gostream", "sort pipeline", "CPU of the scripts", "CPU of gostream", "Share", "Least and most")
	b.row(j.title(), seconds(o.wall), seconds(costs[sortPipeline].wall), seconds(o.commandCPU()), seconds(o.cpu-o.commandCPU()),
		percent(o.ownShare()), percent(byShare[0].ownShare())+" to "+percent(byShare[len(byShare)-1].ownShare()))
	return nil
}

func (b *bench) smallFiles(ctx context.Context) error {
	count := max(int(5000*b.scale), 2)
	j := job{workload: workload{name: "files", mapper: "cat", reducer: "cat", memoryMB: 2048, reducers: 1}, input: fmt.Sprint("files-", count)}
	command := fmt.Sprintf("mkdir partial && workload generate tera %d | split -a 5 -l 10 - partial/", 1000*count)
	if err := b.makeOnce(ctx, j.input, command); err != nil {
		return err
	}
	xargs := func(atOnce int) string {
		return fmt.Sprintf("find %s -type f | xargs -n 1 -P %d cat | %s | %s", j.input, atOnce, j.sort(), j.reduced())
	}
	racers := []racer{
		{name: gostream, command: b.gostream(j, "")},
		{name: "`xargs -n 1` on all cores, then `sort`", command: xargs(runtime.NumCPU())},
		{name: "The same, one at a time", command: xargs(1)},
		{name: "gostream with `CombineTextInputFormat`", command: b.gostream(j, "-D stream.map.input.ignoreKey=true -inputformat CombineTextInputFormat")},
	}
	costs, err := b.race(ctx, j, b.runs, racers...)
	if err != nil {
		return err
	}
	b.table("Small files", fmt.Sprintf("%d files of ten lines. All but the last command start one `cat` for each.", count), "Command", "Time", "Times as long as gostream")
	for _, r := range racers {
		b.row(r.name, seconds(costs[r.name].wall), ratio(costs[r.name].wall, costs[gostream].wall))
	}
	return nil
}

func (b *bench) sync(ctx context.Context) error {
	j, err := b.prepare(ctx, teraSort()) // whose output is as large as its input
	if err != nil {
		return err
	}
	costs, err := b.race(ctx, j, b.runs, racer{name: "unsynced", command: b.gostream(j, "")},
		racer{name: "synced", command: b.gostream(j, "-D gostream.output.sync=true")})
	if err != nil {
		return err
	}
	without, with := costs["unsynced"].wall, costs["synced"].wall
	b.table("The cost of syncing the output", "By default gostream syncs its output before it writes `_SUCCESS`.",
		"Workload", "Not synced", "Synced", "Ratio")
	b.row(j.title(), seconds(without), seconds(with), ratio(with, without))
	return nil
}

func seconds(s float64) string { return fmt.Sprintf("%.2f s", s) }

func ratio(a, b float64) string { return fmt.Sprintf("%.2f×", a/b) }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
