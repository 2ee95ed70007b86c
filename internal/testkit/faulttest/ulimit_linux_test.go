package faulttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestDefaultBudgetFitsWhatTheRuntimeLeavesOfTheAddresses(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector maps terabytes")
	}
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", rows(manyRows))
	for _, kilobytes := range []int{900_000, 1_500_000} {
		s.ulimit = fmt.Sprint("-v ", kilobytes)
		s.start("-mapper", "cat", "-reducer", "cat").succeeds().wantParts(sortedParts(manyRows, 1)...)
		s.removeOutput()
	}
}

func TestScratchDiskThatAllowsNoProgramsIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.wrapper = []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs -o noexec none "$0" && exec "$@"`, s.temp}
	if err := exec.Command(s.wrapper[0], append(s.wrapper[1:], "true")...).Run(); err != nil {
		t.Skip("this user cannot mount a disk: ", err)
	}
	s.write("in.txt", "row\n")
	s.write("m.sh", "#!/bin/sh\ncat\n")
	s.start("-files", "m.sh", "-mapper", "m.sh").fails("noexec", "mapreduce.cluster.local.dir")
}

func TestFewerTasksRunUnderALimitOnProcesses(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the limit counts all of a user's processes, so the job needs a user of its own")
	}
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", rows(manyRows))
	for _, dir := range []string{filepath.Dir(program), filepath.Dir(s.root), s.root, s.work, s.temp} {
		s.must(os.Chmod(dir, 0o777))
	}
	user := fmt.Sprint(60000 + os.Getpid()%5000)
	s.wrapper = []string{"setpriv", "--reuid", user, "--regid", user, "--clear-groups", "prlimit", "--nproc=60", "env", "GOMAXPROCS=64"}
	j := s.start("-D", "mapreduce.job.maps=64", "-D", "mapreduce.local.map.tasks.maximum=64", "-mapper", s.shell("cat | cat"), "-reducer", "cat")
	j.succeeds().wantParts(sortedParts(manyRows, 1)...)
}
