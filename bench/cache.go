package main

import (
	"context"
	"fmt"
	"runtime"
)

// cache times a nightly job: with no cache, with an empty one, after one new file, and after a change of the reducer.
func (b *bench) cache(ctx context.Context) error {
	const files = 300
	bytes := max(int64(60e6*b.scale), 100*files)
	input := fmt.Sprint("nightly-logs-", bytes)
	if err := b.makeOnce(ctx, input, fmt.Sprintf("mkdir partial && workload generate words %d >tmp/text && split -a 5 -n l/%d tmp/text partial/", bytes, files)); err != nil {
		return err
	}
	tidy := fmt.Sprintf("rm -rf kept %s/*-new", input)
	defer b.time(context.WithoutCancel(ctx), tidy)

	steps := []struct{ title, before, options string }{
		{"No cache", `cp "$PYTHON_JOB"/*.py bin && ` + tidy, ""},
		{"First run", "", "--cache kept"},
		{"One new file", "cp " + input + "/$(ls " + input + " | sed -n ${PLACE}p){,-new}", "--cache kept"},
		{"Changed reducer", "echo '# changed' >>bin/reducer.py", "--cache kept"},
	}
	measured := make([][]outcome, len(steps))
	for turn := range b.runs {
		var outputs referee
		for i, step := range steps {
			// How many files are mapped again depends on where the new one falls, so each turn has another place.
			if _, err := b.time(ctx, fmt.Sprintf("PLACE=%d; %s", (2*turn+1)*files/(2*b.runs)+1, step.before)); err != nil {
				return err
			}
			o, err := b.timeAndReadReport(ctx, b.gostreamRun(fmt.Sprintf("-n %d -m 'python3 bin/mapper.py' -r 'python3 bin/reducer.py' --report %s %s %s",
				runtime.NumCPU(), reportFile, step.options, input)))
			if i == 2 { // The first two steps must agree, and so must the last two.
				outputs = referee{}
			}
			if err == nil {
				err = outputs.check(b.dir+"/out", job{workload: workload{name: input, reducer: "reducer.py", reducers: 1}}, step.title)
			}
			if err != nil {
				return err
			}
			measured[i] = append(measured[i], o)
		}
	}

	b.table("The cache", fmt.Sprintf("Word count in Python over %s in %d files, with `gostream run`. The steps run in this order.", size(bytes), files),
		"Step", "Time", "Of the time with no cache", "Mappers started", "Mappers' CPU time", "Of the first run's")
	medianOf := func(step int, measure func(outcome) float64) float64 {
		return measure(medianBy(measured[step], measure))
	}
	mappersCPU := func(o outcome) float64 { return o.Map.CommandCPUSeconds }
	started := func(o outcome) float64 { return float64(o.Counters["Job Counters"]["Launched map tasks"]) }
	for i, step := range steps {
		wall, cpu := medianOf(i, outcome.elapsed), medianOf(i, mappersCPU)
		b.row(step.title, seconds(wall), fmt.Sprintf("%.0f%%", 100*wall/medianOf(0, outcome.elapsed)), fmt.Sprintf("%.0f", medianOf(i, started)),
			fmt.Sprintf("%.2f s", cpu), fmt.Sprintf("%.1f%%", 100*cpu/medianOf(1, mappersCPU)))
	}
	return nil
}
