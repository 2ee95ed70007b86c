package faulttest

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/stream"
)

func TestFullOrClosedStdoutEndsTheJob(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", rows(manyRows))
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	s.must(err)
	defer full.Close()
	reader, abandoned, err := os.Pipe()
	s.must(err)
	defer abandoned.Close()
	reader.Close()
	for _, reduces := range []string{"0", "1", "3"} {
		args := []string{"-output", "-", "-mapper", "cat", "-reducer", "cat", "-numReduceTasks", reduces}
		s.stdout = full
		s.start(args...).fails("standard output", "no space left")
		s.stdout = abandoned
		if j := s.start(args...); j.wait() != 128+int(syscall.SIGPIPE) || j.log.Len() > 0 {
			t.Errorf("with its reader gone, the job ends with %v:\n%s", j.cmd.ProcessState, j.tail())
		}
		s.wantNothingLeft()
	}
}

// holdings is what a process could leak.
type holdings struct {
	goroutines, descriptors int
	mappedMB                int // outside Go's own memory and the threads' stacks
}

func currentHoldings(s *site) holdings {
	statm, err := os.ReadFile("/proc/self/statm")
	s.must(err)
	var skip, dataPages int
	_, err = fmt.Sscan(string(statm), &skip, &skip, &skip, &skip, &skip, &dataPages)
	s.must(err)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	const stackMB = 8 // of a thread that the C library starts
	mappedMB := (dataPages*os.Getpagesize()-int(memory.Sys))>>20 - stackMB*len(names("/proc/self/task"))
	if raceDetector { // whose shadow of the heap grows too
		mappedMB = 0
	}
	return holdings{runtime.NumGoroutine(), len(names("/proc/self/fd")), mappedMB}
}

// runInProcess runs the nth job of a series that ends in every way.
func runInProcess(s *site, n int, text string) error {
	conf := genericopts.New()
	conf.Set("gostream.memory.mb", []string{"1", "64"}[n/5%2])
	conf.Set("gostream.output.sync", "false")
	conf.Set("mapreduce.cluster.local.dir", s.temp)
	job := stream.Job{Conf: conf, Input: []string{s.path("in.txt")}, Output: s.path(fmt.Sprint("out", n)), Mapper: "cat", Reducer: "cat"}
	defer os.RemoveAll(job.Output)
	switch n % 5 {
	case 1:
		job.Input, job.Stdin, job.Output, job.Stdout = nil, strings.NewReader(text), "", io.Discard
	case 2:
		job.Files, job.Combiner = job.Input, "org.apache.hadoop.mapred.lib.IdentityReducer"
	case 3:
		job.Reducer = "sh -c 'head -n 9; exit 1'"
	case 4:
		job.Reducer = "sh -c 'echo begun >&2; exec sleep 600'"
	}
	handle, err := stream.Submit(s.Context(), job)
	if err != nil {
		return err
	}
	defer handle.Close()
	if n%5 == 4 {
		if n%2 == 0 { // else it is killed as it starts
			untilReducing, stop := context.WithCancel(s.Context())
			handle.Watch(untilReducing, func(e stream.Event) {
				if e.Kind == stream.Stderr {
					stop()
				}
			})
			stop()
		}
		return handle.Kill(s.Context())
	}
	if _, err = handle.Wait(s.Context()); (err != nil) != (n%5 == 3) {
		return fmt.Errorf("job %d: %v", n, err)
	}
	return nil
}

// This test is not parallel, so it has the process to itself.
func TestTwoHundredJobsInOneProcessLeakNothing(t *testing.T) {
	s, text := newSite(t), rows(30000)
	s.write("in.txt", text)
	runJobs := func(count int) {
		const atOnce = 4
		var running sync.WaitGroup
		for first := range atOnce {
			running.Go(func() {
				for n := first; n < count; n += atOnce {
					if err := runInProcess(s, n, text); err != nil {
						t.Error(err)
					}
				}
			})
		}
		running.Wait()
	}
	runJobs(10) // starts the threads and pools that stay
	before := currentHoldings(s)
	runJobs(scaled(190))
	// A collection closes a leaked file and so hides it. The last jobs run without any.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runJobs(10)
	after := currentHoldings(s)
	for deadline := time.Now().Add(patience / 10); after.goroutines > before.goroutines && time.Now().Before(deadline); after = currentHoldings(s) {
		time.Sleep(10 * time.Millisecond)
	}
	t.Logf("before: %+v, after: %+v", before, after)
	if after.goroutines > before.goroutines || after.descriptors > before.descriptors || after.mappedMB > before.mappedMB+32 {
		pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
		t.Error("the jobs leak")
	}
	if child, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); err != syscall.ECHILD {
		t.Errorf("a child process is left: %d, %v", child, err)
	}
	s.wantNoTemporaries()
}
