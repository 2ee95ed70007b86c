package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"sort"
	"time"

	"github.com/gostream/gostream/internal/report"
)

// load is how long the machine's cores had worked by some moment.
type load struct {
	at     time.Time
	busy   float64 // seconds
	stolen float64 // seconds for which they had work, but a hypervisor did not run them
}

func readLoad() (load, error) {
	const ticksPerSecond = 100
	text, err := os.ReadFile("/proc/stat")
	if err != nil {
		return load{}, err
	}
	var user, nice, system, idle, waiting, interrupts, softInterrupts, stolen float64
	_, err = fmt.Sscanf(string(text), "cpu %f %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &waiting, &interrupts, &softInterrupts, &stolen)
	return load{time.Now(), (user + nice + system + interrupts + softInterrupts) / ticksPerSecond, stolen / ticksPerSecond}, err
}

// noteStolenTime says how busy the host of a virtual machine was, on which the ratios depend.
func (b *bench) noteStolenTime(since load) {
	if now, err := readLoad(); err == nil && now.stolen > since.stolen {
		stolen := now.stolen - since.stolen
		fmt.Fprintf(b.out, "\nThe hypervisor withheld %.0f%% of the CPU time that this run asked for.\n", 100*stolen/(stolen+now.busy-since.busy))
	}
}

// watchLoad samples the load from before work starts until after it ends.
func watchLoad(work func() error) (samples []load, err error) {
	sample := func() error {
		l, err := readLoad()
		samples = append(samples, l)
		return err
	}
	if err := sample(); err != nil {
		return nil, err
	}
	done := make(chan error)
	go func() { done <- work() }()
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case workErr := <-done:
			err = cmp.Or(workErr, err, sample())
			return samples, err
		case <-tick:
			err = cmp.Or(err, sample())
		}
	}
}

// busyAt interpolates between samples.
func busyAt(samples []load, t time.Time) float64 {
	i := 1 + sort.Search(len(samples)-2, func(i int) bool { return samples[i+1].at.After(t) })
	before, after := samples[i-1], samples[i]
	return before.busy + (after.busy-before.busy)*t.Sub(before.at).Seconds()/after.at.Sub(before.at).Seconds()
}

func (b *bench) cores(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		fmt.Fprintln(b.out, "\nThe use of the cores is measured only on Linux.")
		return nil
	}
	b.table("Use of the cores", fmt.Sprintf("How many of the machine's %d cores were busy, with gostream or its commands, in one run with one reducer.",
		runtime.NumCPU()), "Workload", "Map phase", "Cores busy", "Reduce phase", "Cores busy")
	for _, w := range mainWorkloads() {
		j, err := b.prepare(ctx, w)
		if err != nil {
			return err
		}
		var r outcome
		samples, err := watchLoad(func() (err error) {
			r, err = b.reported(ctx, j)
			return err
		})
		if err != nil {
			return err
		}
		cells := []string{j.title()}
		for _, phase := range []report.Phase{r.Map, r.Reduce} {
			busy := func(second float64) float64 {
				return busyAt(samples, r.Submitted.Add(time.Duration(second*float64(time.Second))))
			}
			length := phase.End - phase.Start
			cells = append(cells, seconds(length), fmt.Sprintf("%.2f", (busy(phase.End)-busy(phase.Start))/length))
		}
		b.row(cells...)
	}
	return nil
}
