package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
)

// everydayJob is a Python job over input as people have it, for `gostream run` and for what they would type instead.
type everydayJob struct {
	title   string
	input   string
	make    string // writes the input as "partial"
	cat     string // prints the input's text, given its name
	mapper  string
	reducer string // if not the one in Python
	options string
	// cutsAtLines says that GNU parallel may cut the input, and may start the mapper as often as it likes.
	cutsAtLines bool
}

func (b *bench) everydayJobs() []everydayJob {
	bytes, files := max(int64(40e6*b.scale), 1000), max(int(8000*b.scale), 2)
	words := fmt.Sprint("workload generate words ", bytes)
	inFiles := func(count int) string {
		return fmt.Sprintf("mkdir partial && %s >tmp/text && split -a 5 -n l/%d tmp/text partial/", words, count)
	}
	const mapper = "python3 bin/mapper.py"
	loading := 3 * b.scale
	return []everydayJob{
		{title: fmt.Sprintf("Word count, %s in %d files", size(bytes), files), input: fmt.Sprint("word-files-", bytes),
			make: inFiles(files), cat: "cat %s/*", mapper: mapper, cutsAtLines: true},
		{title: "The same in one gzip file", input: fmt.Sprint("words-", bytes, ".gz"),
			make: words + " | gzip -1 >partial", cat: "gzip -dc %s", mapper: mapper, cutsAtLines: true},
		{title: fmt.Sprintf("The same in 300 files, with a mapper that takes %g s to start", loading), input: fmt.Sprint("word-logs-", bytes),
			make: inFiles(300), cat: "cat %s/*", mapper: fmt.Sprintf("{ sleep %f; %s; }", loading, mapper), options: fmt.Sprint("--maps ", runtime.NumCPU())},
		{title: "Sums over CSV with a header and quoted line ends", input: fmt.Sprint("rows-", bytes, ".csv"),
			make: fmt.Sprintf("workload generate events %d", 2*bytes) +
				` | awk -F'\t' 'BEGIN { print "user,note,count" } { printf "%s,\"%s\nsecond, line\",%d\n", $1, $3, $2 % 9 }' >partial`,
			cat: "cat %s", mapper: "python3 bin/rows.py", options: "--header repeat"},
	}
}

// parquetJob needs DuckDB, which writes the file and feeds the pipeline.
func (b *bench) parquetJob() everydayJob {
	bytes := max(int64(500e6*b.scale), 1000)
	return everydayJob{title: "Sums over two of four Parquet columns, with `cat` and a compiled reducer; DuckDB feeds the pipeline",
		input: fmt.Sprint("rows-", bytes, ".parquet"),
		make: fmt.Sprint("workload generate events ", bytes) + ` | "$DUCKDB" -c "copy (select u, t % 9 qty, t, item from ` +
			`read_csv('/dev/stdin', delim='\t', header=false, names=['u', 't', 'item'])) to 'partial' (format parquet)"`,
		cat:    `"$DUCKDB" -c "copy (select u, qty from '%s') to '/dev/stdout' (delim '\t', header false)"`,
		mapper: "cat", reducer: "workload sum", options: "--columns u,qty"}
}

func (b *bench) everyday(ctx context.Context) error {
	const gnuParallel = "GNU parallel"
	if _, err := b.time(ctx, `cp "$PYTHON_JOB"/*.py bin`); err != nil {
		return err
	}
	jobs := b.everydayJobs()
	if len(b.installed(ctx, duckDB)) > 0 {
		jobs = append(jobs, b.parquetJob())
	}
	b.table("Everyday jobs", "The mapper and reducer are in Python unless a row says otherwise. Each peer's cell gives its time, and how many times as long as `gostream run` that is. "+
		"GNU parallel runs only the mapper, with `--pipe --block 8M`.", "Job", "gostream run", label(sortPipeline), gnuParallel)
	for _, e := range jobs {
		reducer := cmp.Or(e.reducer, "python3 bin/reducer.py")
		if err := b.makeOnce(ctx, e.input, e.make); err != nil {
			return err
		}
		j := job{workload: workload{name: e.input, reducer: reducer, memoryMB: 2048, reducers: 1}}
		text, rest := fmt.Sprintf(e.cat, e.input), j.sort()+" | "+j.reduced()
		racers := []racer{
			{name: gostream, command: b.gostreamRun(fmt.Sprintf("-n %d -m '%s' -r '%s' %s %s", runtime.NumCPU(), e.mapper, reducer, e.options, e.input))},
			{name: sortPipeline, command: text + " | " + e.mapper + " | " + rest},
		}
		if e.cutsAtLines {
			racers = append(racers, racer{name: gnuParallel, mayFail: true,
				command: fmt.Sprintf("%s | parallel --will-cite --pipe --block 8M '%s' | %s", text, e.mapper, rest)})
		}
		costs, err := b.race(ctx, j, b.runs, racers...)
		if err != nil {
			return err
		}
		b.row(e.title, seconds(costs[gostream].wall), timeBeside(costs, sortPipeline, gostream), timeBeside(costs, gnuParallel, gostream))
	}
	return nil
}

// gostreamRun does not sync its output, because no peer does.
func (b *bench) gostreamRun(options string) string {
	return `"$GOSTREAM" run -D gostream.output.sync=false -T tmp -o out ` + options
}

// timeBeside gives a racer's time, and its ratio to another's.
func timeBeside(costs map[string]cost, racer, other string) string {
	c, ran := costs[racer]
	if !ran {
		return "Not run"
	}
	return seconds(c.wall) + ", " + ratio(c.wall, costs[other].wall)
}

// commandLines times the main workloads through both.
func (b *bench) commandLines(ctx context.Context) error {
	const run = "run"
	b.table("The two command lines", "The same job, through the streaming flags and through `gostream run`.", "Workload", "Streaming flags", "gostream run")
	for _, w := range mainWorkloads() {
		j, err := b.prepare(ctx, w)
		if err != nil {
			return err
		}
		keys := "-k1,1"
		if j.secondarySort {
			keys += " -k2,2nr"
		}
		costs, err := b.race(ctx, j, b.runs, racer{name: gostream, command: b.gostream(j, "")},
			racer{name: run, command: b.gostreamRun(fmt.Sprintf("-S %dM %s -m '%s' -r '%s' %s", j.memoryMB, keys, j.mapper, j.reducer, j.input))})
		if err != nil {
			return err
		}
		b.row(j.title(), seconds(costs[gostream].wall), timeBeside(costs, run, gostream))
	}
	return nil
}
