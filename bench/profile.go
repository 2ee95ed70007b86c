package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/stream"
)

// writeProfile runs the chosen workloads in this process, and writes their CPU profile.
func (b *bench) writeProfile(ctx context.Context, path string) error {
	var jobs []job
	for group, workloads := range map[string][]workload{"main": mainWorkloads(), "shapes": shapes()} {
		for _, w := range workloads {
			if !b.wants(group, w.name) {
				continue
			}
			j, err := b.prepare(ctx, w)
			if err != nil {
				return err
			}
			jobs = append(jobs, j)
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = pprof.StartCPUProfile(file)
	for i := 0; err == nil && i < len(jobs); i++ {
		err = cmp.Or(b.clear(), b.runHere(ctx, jobs[i]))
	}
	pprof.StopCPUProfile()
	return cmp.Or(err, file.Close())
}

// runHere runs a job in this process. The last one's output must have been cleared.
func (b *bench) runHere(ctx context.Context, j job) error {
	conf := genericopts.New()
	for _, property := range append(j.properties(), fmt.Sprint("gostream.memory.mb=", j.memoryMB), "gostream.output.sync=false") {
		name, value, _ := strings.Cut(property, "=")
		conf.Set(name, value)
	}
	running, err := stream.Submit(ctx, stream.Job{
		Conf: conf, Input: []string{filepath.Join(b.dir, j.input)}, Output: filepath.Join(b.dir, "out"),
		Mapper: j.mapper, Reducer: j.reducer, Env: []string{"PATH=" + b.path()},
	})
	if err != nil {
		return err
	}
	if _, err = running.Wait(ctx); ctx.Err() != nil {
		err = cmp.Or(running.Kill(context.WithoutCancel(ctx)), err)
	}
	return cmp.Or(err, running.Close())
}
