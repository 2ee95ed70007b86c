package worker_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/engine/worker"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
	"github.com/gostream/gostream/internal/task"
	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/faulty"
)

// onePool is one worker in this process.
type onePool struct {
	*worker.Slots
	events chan schedule.Event
}

func (p *onePool) Events() <-chan schedule.Event   { return p.events }
func (p *onePool) Start(_ string, spec task.Spec)  { p.Slots.Start(spec) }
func (p *onePool) Kill(_ string, id job.AttemptID) { p.Slots.Kill(id) }
func (p *onePool) Release(string)                  {}
func (p *onePool) Want(schedule.Demand)            {}
func (p *onePool) Close() error                    { p.Wait(); return nil }
func (p *onePool) Stderr(job.AttemptID, []byte)    {}
func (p *onePool) Progressed(schedule.Progressed)  {}
func (p *onePool) Ended(e schedule.Ended)          { p.events <- e }

// runStaged runs a job as a cluster does, with its map output in files.
func runStaged(s *enginetest.Site, planned *plan.Job, files fsys.FS) {
	const slots = 2
	ctx, staging := s.Context(), fsys.Local(s.Dir).Join("staging")
	s.Must(os.Mkdir(staging.Path, 0o700))
	planned.ID, planned.Commit.JobID = "job_1_0001", "job_1_0001"
	source, err := input.NewSource(ctx, files, planned.Input, input.Streams{})
	s.Must(err)
	defer source.Close()
	output, err := commit.Begin(ctx, files, planned.Commit)
	s.Must(err)
	runner, err := task.NewRunner(ctx, planned, task.Options{
		FS: files, Output: commit.NewAttempts(files, planned.Commit), Scratch: []string{s.TempDir()}, Slots: slots, Staging: staging,
	})
	s.Must(err)
	defer runner.Close()
	pool := &onePool{events: make(chan schedule.Event, slots)}
	pool.Slots = worker.NewSlots(context.WithoutCancel(ctx), runner, pool)
	pool.events <- schedule.Joined{Worker: schedule.Worker{ID: "w", Slots: slots, Maps: true, Reduces: true}}
	s.Must(schedule.NewCoordinator(job.Status{}, schedule.Config{
		Job: planned, Splits: source.Listed(), Output: output, Log: &job.Log{}, Staging: &schedule.Staging{FS: files, Dir: staging},
	}).Run(ctx, pool))
}

func TestOpensAndLookUpsGrowWithMapsPlusReducers(t *testing.T) {
	for _, partitioner := range []string{"HashPartitioner", "TotalOrderPartitioner"} {
		for _, size := range [][2]int{{40, 10}, {400, 100}} {
			mapCount, reducers := size[0], size[1]
			if testing.Short() && mapCount > 100 {
				continue
			}
			t.Run(fmt.Sprint(partitioner, size), func(t *testing.T) {
				s := enginetest.NewSite(t, enginetest.Target{})
				var rows []string // every map has every key, and the values show the input order
				for file := range mapCount {
					for key := range 300 + file%7 {
						rows = append(rows, fmt.Sprintf("k%03d\t%d\n", key*7%300, len(rows)))
					}
					s.Write(fmt.Sprintf("in/%03d", file), strings.Join(rows[len(rows)-300-file%7:], ""))
				}
				properties := enginetest.Properties{
					enginetest.Reduces: fmt.Sprint(reducers), "mapred.partitioner.class": "org.apache.hadoop.mapred.lib." + partitioner,
					"gostream.output.sync": "false",
				}
				var calls, shuffleOpens atomic.Int64
				runStaged(s, s.Plan(properties), faulty.FS{Inner: mount.New(mount.Config{}), Before: func(op string, p fsys.Path) error {
					if op == "open" || op == "stat" || op == "list" {
						calls.Add(1)
					}
					if op == "open" && p.Dir().Base() == "staging" {
						shuffleOpens.Add(1)
					}
					return nil
				}})

				// Each map's file is opened once, by a merge, and each reducer opens fewer than eight merged files.
				t.Logf("%d opens and look-ups, %d of them of map output", calls.Load(), shuffleOpens.Load())
				if n := shuffleOpens.Load(); n < int64(mapCount) || n > int64(mapCount+7*reducers) || calls.Load() > int64(4*mapCount+9*reducers) {
					t.Error("that is not within the bounds")
				}
				parts := s.Files("out")
				if partitioner == "HashPartitioner" {
					s.Must(os.RemoveAll(s.Dir + "/out"))
					if s.Start(properties, "").Wait(job.Succeeded); !maps.Equal(parts, s.Files("out")) {
						t.Error("the parts are not the local engine's")
					}
					return
				}
				var all strings.Builder
				for i := range reducers {
					all.WriteString(parts[fmt.Sprintf("part-%05d", i)])
				}
				if all.String() != enginetest.Sorted(rows) {
					t.Error("the parts are not the stable sort of the input")
				}
			})
		}
	}
}
