package faulttest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// interrupt signals a job that ships, spills and commits, at random moments from its
// start to just past its end. After each, check is given the job and its exit status.
func interrupt(t *testing.T, seed uint64, times int, signal syscall.Signal, check func(j *runningJob, status int, parts []string)) {
	s, random := newSite(t), rand.New(rand.NewPCG(seed, 0))
	s.write("in.txt", rows(manyRows/2))
	args := []string{"-D", "gostream.memory.mb=1", "-D", "fs.local.block.size=400000", "-D", "gostream.local.isolate=true",
		"-mapper", s.shell("exec cat"), "-reducer", "cat", "-numReduceTasks", "4"}
	parts, outcomes := sortedParts(manyRows/2, 4), map[string]int{}
	runWhole := func() time.Duration {
		began := time.Now()
		s.start(args...).succeeds()
		took := time.Since(began)
		s.wantParts(parts...)
		s.removeOutput()
		return took
	}
	for took := runWhole(); times > 0; took = runWhole() {
		j := s.start(args...)
		if random.IntN(4) > 0 {
			time.Sleep(time.Duration(random.Int64N(int64(took))))
		} else { // The commit is too short to be met often by chance.
			for deadline := time.Now().Add(2 * took); !s.exists("out/part-00000") && time.Now().Before(deadline); {
				time.Sleep(50 * time.Microsecond)
			}
		}
		s.must(j.cmd.Process.Signal(signal))
		status := j.wait()
		if status != 0 { // else the signal came too late to count
			times--
		}
		outcomes[fmt.Sprintf("exit %d with %d entries", status, len(names(s.path("out"))))]++
		check(j, status, parts)
	}
	t.Log(outcomes)
}

func TestKilledJobNeverLooksFinishedAndRunsAgain(t *testing.T) {
	t.Parallel()
	for seed := range uint64(scaled(4)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			interrupt(t, seed, scaled(50), syscall.SIGKILL, func(j *runningJob, status int, parts []string) {
				if status == 0 {
					j.wantParts(parts...)
					j.removeOutput()
				} else if j.exists("out/_SUCCESS") {
					j.wantPartsOfStoppedJob(parts...)
					j.removeOutput()
				}
			})
		})
	}
}

func TestInterruptedJobCleansUpAtAnyMoment(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			interrupt(t, uint64(signal), scaled(25), signal, func(j *runningJob, status int, parts []string) {
				if status == 0 {
					j.wantParts(parts...)
					j.removeOutput()
				} else if status != 128+int(signal) {
					t.Errorf("exit status %d:\n%s", status, j.tail())
				}
				if j.exists("out") {
					t.Fatalf("exit status %d leaves %v:\n%s", status, names(j.path("out")), j.tail())
				}
				j.wantNoTemporaries()
			})
		})
	}
}

func TestSignalEndsAStubbornCommandWithinTwoSeconds(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		s := newSite(t)
		s.write("in.txt", rows(manyRows))
		j := s.start("-D", "gostream.memory.mb=1", "-mapper", "cat", "-reducer",
			s.shell("trap '' INT QUIT TERM HUP; head -n 50000; sleep 600 & "+announce+"; wait"))
		j.awaitAnnouncement()
		sent := time.Now()
		s.must(j.cmd.Process.Signal(signal))
		if status, took := j.wait(), time.Since(sent); status != 128+int(signal) || took > 2*time.Second {
			t.Errorf("%s: exit status %d after %v", signal, status, took)
		}
		j.wantNoStackDump()
		s.wantNothingLeft()
	}
}

func TestSignalEndsAJobWhoseStderrNobodyReads(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", "row\n")
	unread, stderr, err := os.Pipe()
	s.must(err)
	defer unread.Close()
	defer stderr.Close()
	s.stderr = stderr
	// Few lines, so that the mapper is not slowed down, and longer than the pipe.
	j := s.start("-mapper", s.shell("for i in $(seq 40); do printf '%060000d\\n' 0; done >&2; "+pause))
	j.awaitAnnouncement()
	s.must(j.cmd.Process.Signal(syscall.SIGTERM))
	if status := j.wait(); status != 128+int(syscall.SIGTERM) {
		t.Errorf("exit status %d", status)
	}
	s.wantNothingLeft()
}

func TestSignalStopsTheMakingOfFoldersByKey(t *testing.T) {
	t.Parallel()
	const keys = 50000
	s := newSite(t)
	s.write("in.txt", rows(keys))
	j := s.start("-outputByKey", "-numReduceTasks", "0", "-mapper", s.shell(`cat; echo "${mapreduce_task_output_dir#file:}" >where; `+announce))
	j.awaitAnnouncement()
	attemptDir := strings.TrimSpace(s.read("where"))
	s.await(strings.TrimPrefix(attemptDir, s.work) + "/0000000")
	s.must(j.cmd.Process.Signal(syscall.SIGTERM))
	// The job must not get as far as the last key. Its folder would be there for all the time that removing the rest takes.
	var madeLast atomic.Bool
	ended := make(chan struct{})
	defer close(ended)
	go func() {
		for tick := time.Tick(time.Millisecond); ; <-tick {
			_, err := os.Stat(fmt.Sprintf("%s/%07d", attemptDir, keys-1))
			select {
			case <-ended:
				return
			default:
				madeLast.CompareAndSwap(false, err == nil)
			}
		}
	}()
	if status := j.wait(); status != 128+int(syscall.SIGTERM) || madeLast.Load() {
		t.Errorf("exit status %d; the last folder was made: %v", status, madeLast.Load())
	}
	s.wantNothingLeft()
}

func TestSignalEndsTheWaitForAConfigurationFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must(syscall.Mkfifo(s.path("conf.xml"), 0o600))
	j := s.start("-conf", "conf.xml", "-mapper", "cat")
	silent, err := os.OpenFile(s.path("conf.xml"), os.O_WRONLY, 0) // returns once gostream has opened it
	s.must(err)
	defer silent.Close()
	s.must(j.cmd.Process.Signal(syscall.SIGTERM))
	if status := j.wait(); status != 128+int(syscall.SIGTERM) {
		t.Errorf("exit status %d", status)
	}
}

func TestSignalEndsAToolThatIsBlockedOnAPipe(t *testing.T) {
	t.Parallel()
	for _, words := range []string{"fs -cat in.txt", "fs -text in.txt", "dumptb in.txt"} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.write("in.txt", rows(manyRows))
			tool := exec.Command(program, strings.Fields(words)...)
			tool.Dir = s.work
			printed, err := tool.StdoutPipe()
			s.must(err)
			s.must(tool.Start())
			defer time.AfterFunc(patience, func() { tool.Process.Kill() }).Stop()
			_, err = printed.Read(make([]byte, 1))
			s.must(err)
			s.must(tool.Process.Signal(syscall.SIGTERM))
			if err := tool.Wait(); tool.ProcessState.ExitCode() != 128+int(syscall.SIGTERM) {
				t.Errorf("it ended with %v", err)
			}
		})
	}
}

func TestJobUnderNohupOutlivesAHangup(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", "key\tvalue\n")
	s.nohup = true
	j := s.start("-mapper", s.shell(pause+"; exec cat"))
	j.awaitAnnouncement()
	s.must(j.cmd.Process.Signal(syscall.SIGHUP))
	j.resume()
	j.succeeds().wantParts("key\tvalue\n")
}

func TestLiveJobIsNeverReclaimed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", rows(manyRows))
	live := s.start("-D", "gostream.memory.mb=1", "-mapper", "cat", "-reducer", s.shell(pause+"; exec cat"))
	live.awaitAnnouncement()
	own := names(s.temp)
	rival := s.start("-mapper", "cat")
	if status := rival.wait(); status != 5 {
		t.Errorf("a second job on the output ends with %d:\n%s", status, rival.tail())
	}
	if other := s.start("-mapper", "cat", "-output", "other"); other.wait() != 0 || len(own) != 1 || fmt.Sprint(names(s.temp)) != fmt.Sprint(own) {
		t.Errorf("another job turns the temporary folders %v into %v:\n%s", own, names(s.temp), other.tail())
	}
	live.resume()
	live.succeeds().wantParts(sortedParts(manyRows, 1)...)
}

func TestOfJobsStartedTogetherOnOneOutputExactlyOneRuns(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", "row\n")
	for round := range scaled(20) {
		if round%2 == 1 { // what a killed job leaves, for all of them to reclaim
			s.write("out/_running", `{"version":1,"job":"job_1_0001"}`)
			s.write("out/part-00000", "stale")
		}
		s.write("ran", "")
		var jobs []*runningJob
		for i := range 4 {
			jobs = append(jobs, s.start("-mapper", fmt.Sprintf("sh -c 'echo %d | tee -a ran'", i)))
		}
		winners := ""
		for i, j := range jobs {
			if status := j.wait(); status == 0 {
				winners += fmt.Sprintln(i)
			} else if j.wantLogged("already exists"); status != 5 {
				t.Errorf("exit status %d", status)
			}
		}
		if ran := s.read("ran"); len(ran) != 2 || ran != winners {
			t.Fatalf("round %d: the mappers of %q ran, and %q succeeded", round, ran, winners)
		}
		s.wantParts(winners[:1] + "\t\n")
		s.wantNoTemporaries()
		s.removeOutput()
	}
}

func TestKilledJobLeavesNoProcessAndItsOutputIsNotTakenForInput(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", "row\n")
	killed := s.start("-input", ".", "-mapper", "sh -c 'read row; sleep 600 & kill -KILL $PPID; wait'")
	if status := killed.wait(); !s.exists("out") {
		t.Fatalf("exit status %d leaves nothing to reclaim:\n%s", status, killed.tail())
	}
	s.start("-input", ".", "-mapper", "cat").succeeds().wantParts("row\t\n")
}
