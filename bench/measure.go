package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// cost is what a command and all its children took.
type cost struct {
	wall, cpu float64 // seconds
	peak      int64   // resident bytes of the largest process
}

// clear removes what the last command left.
func (b *bench) clear() (err error) {
	for _, name := range []string{"out", "tmp", "partial", "log", reportFile} {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(b.dir, name)))
	}
	return err
}

func (b *bench) time(ctx context.Context, command string) (cost, error) {
	if err := cmp.Or(b.clear(), os.MkdirAll(filepath.Join(b.dir, "tmp"), 0o700)); err != nil {
		return cost{}, err
	}
	log, err := os.Create(filepath.Join(b.dir, "log"))
	if err != nil {
		return cost{}, err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stderr = b.dir, b.env, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	start := time.Now()
	if err := cmd.Run(); err != nil {
		said, _ := os.ReadFile(log.Name())
		return cost{}, fmt.Errorf("%s: %w\n%s", command, err, strings.TrimSpace(string(said[max(len(said)-1500, 0):])))
	}
	state := cmd.ProcessState
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	return cost{time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peak}, nil
}

// racer is one way to get a job's result.
type racer struct {
	name, command string
	mayFail       bool // as DuckDB does when it runs out of memory
	onceIfSlow    bool // it is not repeated if it takes longer than slowSeconds
}

// slowSeconds is so long that a second's noise does not change what a peer's time says.
const slowSeconds = 10

// race runs the racers in turns, so that a change in the machine's speed touches all alike, and fails if
// their outputs differ. It returns each one's median times and highest peak, unless that racer failed.
func (b *bench) race(ctx context.Context, j job, runs int, racers ...racer) (map[string]cost, error) {
	costs := map[string][]cost{}
	var outputs referee
	for turn := range runs {
		for _, r := range racers {
			if len(costs[r.name]) < turn || r.onceIfSlow && turn > 0 && costs[r.name][0].wall > slowSeconds {
				continue
			}
			c, err := b.time(ctx, r.command)
			if err != nil && r.mayFail && ctx.Err() == nil {
				fmt.Fprintln(b.log, err)
				delete(costs, r.name)
				continue
			}
			if err == nil && turn == 0 {
				err = outputs.check(filepath.Join(b.dir, "out"), j, r.name)
			}
			if err != nil {
				return nil, err
			}
			if turn < 3 {
				fmt.Fprintf(b.log, "%s, %s: %.3f s\n", j.name, r.name, c.wall)
			}
			costs[r.name] = append(costs[r.name], c)
		}
	}
	summaries := map[string]cost{}
	for name, all := range costs {
		summaries[name] = cost{
			wall: median(all, func(c cost) float64 { return c.wall }),
			cpu:  median(all, func(c cost) float64 { return c.cpu }),
			peak: slices.MaxFunc(all, func(a, b cost) int { return cmp.Compare(a.peak, b.peak) }).peak,
		}
	}
	return summaries, nil
}

func median(all []cost, of func(cost) float64) float64 {
	slices.SortFunc(all, func(a, b cost) int { return cmp.Compare(of(a), of(b)) })
	return (of(all[(len(all)-1)/2]) + of(all[len(all)/2])) / 2
}
