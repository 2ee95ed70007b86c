package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

// result is a workload's cost by peer. A peer that failed is missing.
type result struct {
	job
	costs map[string]cost
}

func (b *bench) raceAll(ctx context.Context) error {
	results, peers, err := b.raceGroup(ctx, "main", "Workloads", mainWorkloads(), alone, sortPipeline, duckDB, clickHouse, hadoop)
	if err != nil {
		return err
	}
	b.fastestPeers(results)
	if b.chart != "" && len(results) > 0 {
		if err := os.WriteFile(b.chart, chart(results, peers), 0o666); err != nil {
			return err
		}
	}
	_, _, err = b.raceGroup(ctx, "shapes", "Awkward shapes", shapes(), sortPipeline)
	return err
}

// fastestPeers prints the table for the README: each workload beside the peer that did best on it.
func (b *bench) fastestPeers(results []result) {
	if len(results) == 0 {
		return
	}
	b.table("The fastest peer", "Each workload, beside the other sorter that was fastest on it.", "Workload", "gostream", "Fastest peer", "Its time", "Times as long")
	for _, r := range results {
		var fastest string
		for peer, c := range r.costs {
			if peer != gostream && peer != alone && (fastest == "" || c.wall < r.costs[fastest].wall) {
				fastest = peer
			}
		}
		if ours, theirs := r.costs[gostream].wall, r.costs[fastest].wall; fastest != "" {
			b.row(r.title(), seconds(ours), label(fastest), seconds(theirs), ratio(theirs, ours))
		}
	}
}

// raceGroup prints a row for each workload as it finishes.
func (b *bench) raceGroup(ctx context.Context, group, heading string, workloads []workload, among ...string) (results []result, peers []string, err error) {
	workloads = slices.DeleteFunc(workloads, func(w workload) bool { return !b.wants(group, w.name) })
	if len(workloads) == 0 {
		return nil, nil, nil
	}
	peers = append([]string{gostream}, b.installed(ctx, among...)...)
	columns := []string{"Workload"}
	for _, peer := range peers {
		columns = append(columns, label(peer))
	}
	note := "Each cell gives the time, how many times as long as gostream's that is, and the peak memory of the largest process."
	if slices.Contains(peers, alone) {
		note += " For the mapper and reducer alone, the time is their CPU time divided by the number of cores."
	}
	note += fmt.Sprintf(" A peer that took over %d s ran once.", slowSeconds)
	b.table(heading, note, columns...)
	for _, w := range workloads {
		r, err := b.raceWorkload(ctx, w, peers)
		if err != nil {
			return nil, nil, err
		}
		cells := []string{r.title()}
		for _, peer := range peers {
			cells = append(cells, r.cell(peer))
		}
		b.row(cells...)
		results = append(results, r)
	}
	return results, peers, nil
}

func (b *bench) raceWorkload(ctx context.Context, w workload, peers []string) (r result, err error) {
	if r.job, err = b.prepare(ctx, w); err != nil {
		return r, err
	}
	racers := make([]racer, len(peers))
	for i, peer := range peers {
		if racers[i], err = b.racer(ctx, r.job, peer); err != nil {
			return r, err
		}
	}
	r.costs, err = b.race(ctx, r.job, b.runs, racers...)
	if c, ok := r.costs[alone]; ok {
		r.costs[alone] = cost{wall: c.cpu / float64(runtime.NumCPU())}
	}
	return r, err
}

func (r result) cell(peer string) string {
	c, ok := r.costs[peer]
	if !ok {
		return "failed"
	}
	text := fmt.Sprintf("%.2f s", c.wall)
	if peer != gostream {
		text += fmt.Sprintf(" (%.2f×)", c.wall/r.costs[gostream].wall)
	}
	if c.peak > 0 {
		text += ", " + memory(c.peak)
	}
	return text
}

// memory counts as gostream.memory.mb does, in units of 2^20 bytes.
func memory(bytes int64) string { return fmt.Sprintf("%d MB", bytes>>20) }

func (b *bench) table(heading, note string, columns ...string) {
	fmt.Fprintf(b.out, "\n### %s\n\n%s\n\n", heading, note)
	b.row(columns...)
	b.row(slices.Repeat([]string{"---"}, len(columns))...)
}

func (b *bench) row(cells ...string) { fmt.Fprintf(b.out, "| %s |\n", strings.Join(cells, " | ")) }
