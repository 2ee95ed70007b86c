package faulttest

import (
	"fmt"
	"strings"
	"testing"
)

// inEachStep runs a test with a script as the mapper, the combiner and the reducer, and cat as the others.
// The input is larger than a pipe.
func inEachStep(t *testing.T, name, script string, check func(j *runningJob, step string), args ...string) {
	steps := []string{"mapper", "combiner", "reducer"}
	if testing.Short() {
		steps = steps[len(name)%len(steps):][:1]
	}
	for _, step := range steps {
		t.Run(name+" "+step, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.write("in.txt", rows(manyRows))
			s.write("sorted.txt", sortedParts(manyRows, 1)[0])
			// Of a flag that is repeated, the first counts.
			words := append([]string{"-" + step, s.shell(script), "-mapper", "cat", "-reducer", "cat"}, args...)
			check(s.start(words...), step)
		})
	}
}

func TestCommandThatGoesWrongFailsTheJobWithTheFirstCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, script, want string }{
		{"exits at once", "echo my own words >&2; exit 3", "my own words"},
		{"exits midway", "head -n 30000; exit 3", "exit status 3"},
		{"exits after all its output", "cat; exit 3", "exit status 3"},
		{"crashes", "ulimit -c 0; head -n 30000; kill -SEGV $$", "segmentation fault"},
		{"is killed for memory", "head -n 30000; kill -KILL $$", "out of memory"},
		{"closes its input and fails later", "exec <&-; sleep 0.3; exit 3", "exit status 3"},
		{"closes its output and fails later", "exec >&-; cat >/dev/null; exit 3", "exit status 3"},
		{"fails and leaves a child", "sleep 600 & exit 3", "exit status 3"},
	} {
		inEachStep(t, c.name, c.script, func(j *runningJob, step string) { j.fails(step, c.want) })
	}
}

func TestCommandThatFailsAfterPrintingToStdoutIsTheCause(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", rows(manyRows))
	s.start("-output", "-", "-mapper", "cat", "-reducer", s.shell("cat; cat in.txt in.txt; exit 3")).fails("reducer", "exit status 3")
}

func TestCommandThatHangsTimesOutWithItsChildren(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"before reading":          "trap '' TERM; sleep 600 & wait",
		"with all its pipes shut": "cat; exec <&- >&- 2>&-; sleep 600",
		"stopped":                 "head -n 10; kill -STOP $$",
	} {
		inEachStep(t, name, script, func(j *runningJob, _ string) { j.fails("mapreduce.task.timeout") }, "-D", "mapreduce.task.timeout=1000")
	}
}

func TestOddCommandStillGivesItsOutput(t *testing.T) {
	t.Parallel()
	copies := func(j *runningJob, _ string) { j.succeeds().wantParts(sortedParts(manyRows, 1)...) }
	inEachStep(t, "floods stderr", "yes 'a line of noise, much like any other line of it' | head -n 50000 >&2; exec cat", copies)
	inEachStep(t, "leaves a child with the pipes", "cat; sleep 600 &", copies)
	inEachStep(t, "leaves a child without them", "sleep 600 >/dev/null 2>&1 & cat", copies)
	inEachStep(t, "leaves its work to a child", "exec 9<&0; (sleep 0.2; exec cat <&9) &", copies)
	inEachStep(t, "writes all before it reads", "cat sorted.txt; cat >/dev/null", copies)
	inEachStep(t, "never reads", "exec <&-; cat sorted.txt", copies)
}

func TestToleratedFailureLeavesNoRecords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i := range 4 {
		s.write(fmt.Sprint("in/", i), fmt.Sprintf("k\t%d\n", i))
	}
	mapper := s.shell(`cat; case $mapreduce_map_input_file in */2) exit 1;; esac`)
	s.start("-D", "mapreduce.map.failures.maxpercent=24", "-input", "in", "-mapper", mapper).fails("exit status 1")
	j := s.start("-D", "mapreduce.map.failures.maxpercent=25", "-input", "in", "-mapper", mapper).succeeds()
	if s.wantParts("k\t0\nk\t1\nk\t3\n"); !strings.Contains(j.log.String(), "in/2") {
		t.Errorf("the log does not say what was left out:\n%s", j.tail())
	}
}
