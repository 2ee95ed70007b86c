package main

import (
	"bytes"
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

const (
	modelledCores = 64
	manyReducers  = 32
)

// cpuShares divides gostream's own CPU time by how many cores could do it.
type cpuShares struct {
	pipes float64 // feeding the busiest reducer, and taking its output
	other float64 // planning that reducer's merge, freeing its spills, and the job's own steps: listing, scheduling, committing
}

func (s cpuShares) serial() float64 { return s.pipes + s.other }

// speedUp is Amdahl's law: the serial share takes its time, and the rest divides among the cores.
func (s cpuShares) speedUp() float64 { return 1 / (s.serial() + (1-s.serial())/modelledCores) }

// sharesOf reads the labels that package task gives to an attempt's goroutines, and the sort to its own.
// Maps count as parallel, since a large input is cut into as many maps as there are cores.
func sharesOf(p *profile.Profile) cpuShares {
	type reducer struct{ pipes, planning float64 }
	reducers := map[string]reducer{}
	var total, ofJob float64
	for _, sample := range p.Sample {
		label := func(name string) string { return strings.Join(sample.Label[name], "") }
		cpu, task := float64(sample.Value[0]), label("task")
		total += cpu
		r := reducers[task]
		switch {
		case label("phase") == "map", label("stage") == "merge", label("stage") == "compress":
		case label("phase") == "":
			if !belongsToRuntime(sample) {
				ofJob += cpu
			}
		case label("stage") == "plan", label("stage") == "free":
			reducers[task] = reducer{r.pipes, r.planning + cpu}
		default:
			reducers[task] = reducer{r.pipes + cpu, r.planning}
		}
	}
	var busiest reducer
	for _, r := range reducers {
		if r.pipes+r.planning > busiest.pipes+busiest.planning {
			busiest = r
		}
	}
	total = max(total, 1)
	return cpuShares{busiest.pipes / total, (busiest.planning + ofJob) / total}
}

// belongsToRuntime reports whether a sample is of Go's scheduler or collector, which work on every core.
func belongsToRuntime(sample *profile.Sample) bool {
	return !slices.ContainsFunc(sample.Location, func(l *profile.Location) bool {
		return slices.ContainsFunc(l.Line, func(line profile.Line) bool { return strings.Contains(line.Function.Name, "/gostream/") })
	})
}

// measureShares profiles a job in this process.
func (b *bench) measureShares(ctx context.Context, j job) (cpuShares, error) {
	var recorded bytes.Buffer
	if err := b.clear(); err != nil {
		return cpuShares{}, err
	}
	if err := pprof.StartCPUProfile(&recorded); err != nil {
		return cpuShares{}, err
	}
	err := b.runHere(ctx, j)
	pprof.StopCPUProfile()
	if err != nil {
		return cpuShares{}, err
	}
	p, err := profile.Parse(&recorded)
	if err != nil {
		return cpuShares{}, err
	}
	return sharesOf(p), nil
}

func (b *bench) serial(ctx context.Context) error {
	b.table("Serial work", fmt.Sprintf("The share of gostream's own CPU time that only one goroutine can do, from one CPU profile each, and the "+
		"speed-up of that work which this allows on %d cores. This is a model (Amdahl's law), not a run on %[1]d cores.", modelledCores),
		"Workload", "1 reducer: its two pipes", "1 reducer: other serial work", "Speed-up", fmt.Sprint(manyReducers, " reducers: all serial work"), "Speed-up")
	for _, w := range mainWorkloads() {
		j, err := b.prepare(ctx, w)
		if err != nil {
			return err
		}
		one, err := b.measureShares(ctx, j)
		if err != nil {
			return err
		}
		j.reducers = manyReducers
		many, err := b.measureShares(ctx, j)
		if err != nil {
			return err
		}
		b.row(j.title(), percent(one.pipes), percent(one.other), fmt.Sprintf("%.0f×", one.speedUp()), percent(many.serial()), fmt.Sprintf("%.0f×", many.speedUp()))
	}
	return nil
}
