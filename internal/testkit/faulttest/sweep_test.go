package faulttest

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/engine/local"
	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/fsys"
	localfs "github.com/gostream/gostream/internal/fsys/local"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/testkit/faulty"
)

// disk shows a test each operation on a job's input, shipped files, spills and output.
type disk struct {
	faulty.FS
	damage bool // flip a bit in each read of a spill
}

func newDisk(before func(op string, p fsys.Path) error) disk {
	return disk{FS: faulty.FS{Inner: localfs.FS{}, Before: before}}
}

// Sync is only seen and not done, since a sweep would wait for the disk thousands of times.
func (d disk) Sync(_ context.Context, p fsys.Path) error { return d.before("sync", p.Path) }

func (d disk) before(op, name string) error {
	if err := d.Before(op, fsys.Local(name)); err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

func (d disk) CreateSpill(dir string) (extsort.SpillFile, error) {
	if err := d.before("create spill", dir); err != nil {
		return nil, err
	}
	file, err := extsort.CreateSpill(dir)
	return spill{file, d}, err
}

type spill struct {
	extsort.SpillFile
	disk disk
}

func (s spill) WriteAt(p []byte, offset int64) (int, error) {
	if err := s.disk.before("write spill", s.Name()); err != nil {
		return 0, err
	}
	return s.SpillFile.WriteAt(p, offset)
}

func (s spill) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.disk.before("read spill", s.Name()); err != nil {
		return 0, err
	}
	n, err := s.SpillFile.ReadAt(p, offset)
	if s.disk.damage && n > 0 {
		p[n/2] ^= 4
	}
	return n, err
}

// A smallJob ships a file, reads two splits, spills, combines and has two reducers.
type smallJob struct {
	*site
	plan  *plan.Job
	parts []string
}

func newSmallJob(t *testing.T, output string, settings ...string) smallJob {
	const count = 24000
	s, text := newSite(t), rows(count)
	s.write("in.txt", text)
	s.write("map.sh", "exec cat\n")
	conf := genericopts.New()
	for _, setting := range append(settings, "gostream.memory.mb=1", "mapreduce.cluster.local.dir="+s.temp,
		fmt.Sprint("fs.local.block.size=", len(text)/2)) {
		name, value, _ := strings.Cut(setting, "=")
		conf.Set(name, value)
	}
	if output != "-" {
		output = s.path(output)
	}
	flags := jobflags.Flags{Input: []string{s.path("in.txt")}, Output: output, File: []string{s.path("map.sh")},
		Mapper: "sh map.sh", Combiner: "org.apache.hadoop.mapred.lib.IdentityReducer", Reducer: "cat", NumReduceTasks: "2"}
	s.must(flags.Apply(conf))
	planned, err := plan.Build(t.Context(), conf)
	s.must(err)
	return smallJob{s, planned, sortedParts(count, 2)}
}

// run checks the output of a job that succeeds, and returns the message of one that fails.
func (j smallJob) run(d disk) (failure string) {
	j.Helper()
	failure, _ = j.runAndListen(d)
	return failure
}

// runAndListen is run, and also returns the job's warnings.
func (j smallJob) runAndListen(d disk) (failure string, warnings []string) {
	j.Helper()
	var stdout strings.Builder
	j.plan.ID = job.NewID()
	running, err := local.Start(j.Context(), j.plan, local.Options{Files: d, Stdout: &stdout})
	if err != nil {
		return err.Error(), nil
	}
	j.must(running.Watch(j.Context(), func(e job.Event) {
		if e.Kind == job.Warning {
			warnings = append(warnings, e.Text)
		}
	}))
	end, _ := running.Status(j.Context())
	if end.State != job.Succeeded {
		return end.State.String() + ": " + end.Error, warnings
	}
	if end.Counters[job.FrameworkGroup][job.SpilledRecords] == 0 {
		j.Fatal("the job is too small to spill")
	}
	if want := strings.Join(j.parts, ""); !j.plan.Commit.Stdout {
		j.wantParts(j.parts...)
	} else if stdout.String() != want {
		j.Fatal(difference(stdout.String(), want))
	}
	return "", warnings
}

func healthy() disk { return newDisk(func(string, fsys.Path) error { return nil }) }

func TestEveryFileOperationMayFail(t *testing.T) {
	t.Parallel()
	stride := int64(1)
	if testing.Short() {
		stride = 17
	}
	for _, c := range []struct {
		name, output string
		lasting      bool // every later operation fails too, so the job cannot clean up
		settings     []string
	}{
		{name: "once", output: "out"},
		{name: "for good", output: "out", lasting: true},
		{name: "with retries", output: "out", settings: []string{"mapreduce.map.maxattempts=2", "mapreduce.reduce.maxattempts=2"}},
		{name: "to stdout", output: "-"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			j, faults, failures := newSmallJob(t, c.output, c.settings...), 0, 0
			var injected sync.Map // the kinds of operation that were failed
			for n := int64(1); ; n += stride {
				var count atomic.Int64
				failure := j.run(newDisk(func(op string, p fsys.Path) error {
					if at := count.Add(1); at == n || at > n && c.lasting {
						t.Logf("failing operation %d: %s %s", at, op, p)
						injected.Store(op, true)
						return syscall.EIO
					}
					return nil
				}))
				if count.Load() < n && failure == "" {
					break
				}
				if faults++; failure != "" {
					failures++
					j.checkFailure(failure, c.lasting)
				}
				j.wantNoTemporaries()
				j.removeOutput()
			}
			t.Logf("%d faults, of which %d failed the job", faults, failures)
			if faults*int(stride) < 30 || failures == 0 && c.settings == nil {
				t.Errorf("only %d faults were injected, and %d failed the job", faults, failures)
			}
			kinds := []string{"stat", "open", "read", "create spill", "write spill", "read spill"}
			if c.output != "-" {
				kinds = append(kinds, "mkdir", "create", "write", "close", "rename", "sync")
			}
			for _, op := range kinds {
				if _, failed := injected.Load(op); !failed && stride == 1 {
					t.Errorf("no %s was failed", op)
				}
			}
		})
	}
}

func (j smallJob) checkFailure(message string, couldNotCleanUp bool) {
	j.Helper()
	if !strings.Contains(message, syscall.EIO.Error()) || !strings.Contains(message, j.root) {
		j.Errorf("the message lacks the cause or the path: %s", message)
	}
	switch {
	case !couldNotCleanUp:
		j.wantNothingLeft()
	case j.exists("out/_SUCCESS"):
		j.wantPartsOfStoppedJob(j.parts...)
	default:
		if failure := j.run(healthy()); failure != "" {
			j.Fatalf("the job cannot run again: %s", failure)
		}
	}
}

func TestDamagedSpillFailsTheJob(t *testing.T) {
	t.Parallel()
	j, d := newSmallJob(t, "out"), healthy()
	d.damage = true
	if failure := j.run(d); !strings.Contains(failure, "damaged") || !strings.Contains(failure, j.temp) {
		t.Errorf("the message is %q", failure)
	}
	j.wantNothingLeft()
}

func TestSlowDiskIsNotTakenForAHungCommand(t *testing.T) {
	t.Parallel()
	for _, slow := range []string{"read", "write spill", "read spill", "write"} {
		t.Run(slow, func(t *testing.T) {
			t.Parallel()
			j := newSmallJob(t, "out", "mapreduce.task.timeout=2000")
			var stalled atomic.Bool
			failure := j.run(newDisk(func(op string, p fsys.Path) error {
				if op == slow && p.Base() != "map.sh" && p.Base() != "_running" && !stalled.Swap(true) {
					time.Sleep(3 * time.Second) // the fault itself: longer than the timeout
				}
				return nil
			}))
			if failure != "" || !stalled.Load() {
				t.Errorf("stalled: %v; %s", stalled.Load(), failure)
			}
		})
	}
}

func TestOutputIsSyncedBeforeItsSuccessMark(t *testing.T) {
	t.Parallel()
	for _, wanted := range []bool{true, false} {
		j := newSmallJob(t, "out", fmt.Sprint("gostream.output.sync=", wanted))
		var mu sync.Mutex
		marked, synced := false, map[string]bool{}
		failure := j.run(newDisk(func(op string, p fsys.Path) error {
			mu.Lock()
			defer mu.Unlock()
			if marked = marked || p.Base() == "_SUCCESS"; op == "sync" && !marked {
				synced[p.Base()] = true
			}
			return nil
		}))
		for _, name := range []string{"part-00000", "part-00001", "out", "work"} {
			if failure != "" || synced[name] != wanted {
				t.Errorf("with sync=%v, %s is synced: %v %s", wanted, name, synced[name], failure)
			}
		}
	}
}
