package faulttest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
)

// A nightlyJob is a job and its input, both of which change at random from one run to the next.
type nightlyJob struct {
	*site
	random *rand.Rand
	isRun  bool
	// options holds the command line in groups, each of which one change replaces.
	options map[string][]string
}

func (n *nightlyJob) pick(choices ...[]string) []string { return choices[n.random.IntN(len(choices))] }

func (n *nightlyJob) lines(count int) string {
	var text strings.Builder
	for range count {
		fmt.Fprintf(&text, "k%d\t%d\n", n.random.IntN(9), 100+n.random.IntN(900))
	}
	return text.String()
}

func (n *nightlyJob) addFile() {
	name, text := fmt.Sprint("in/", n.random.IntN(1000)), n.lines(n.random.IntN(60))
	if n.random.IntN(5) == 0 {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		w.Write([]byte(text))
		w.Close()
		name, text = name+".gz", packed.String()
	}
	n.write(name, text)
}

func (n *nightlyJob) someFile(pattern string) string {
	found, _ := filepath.Glob(n.path(pattern))
	if len(found) == 0 {
		return ""
	}
	return strings.TrimPrefix(found[n.random.IntN(len(found))], n.work+"/")
}

// rewrite leaves a file's time as it was.
func (n *nightlyJob) rewrite(name, content string) {
	before, err := os.Stat(n.path(name))
	if n.write(name, content); err == nil {
		n.must(os.Chtimes(n.path(name), time.Time{}, before.ModTime()))
	}
}

// changes returns all that may happen between two runs. Each of the first kind leaves the job whole when it is made first.
func (n *nightlyJob) changes() (settings, others []func()) {
	set := func(group string, streaming, run [][]string) func() {
		return func() {
			if n.options[group] = n.pick(streaming...); n.isRun {
				n.options[group] = n.pick(run...)
			}
		}
	}
	const byFields = "mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
	const twoFields = "stream.num.map.output.key.fields=2"
	settings = []func(){
		func() {
			n.rewrite("map.awk", fmt.Sprintf(`BEGIN { getline offset < "offset" }
{ print $1 "\t" $2 * %d + offset + ENVIRON["my_bonus"] + ENVIRON["EXTRA"]; sum += $2 }
END { print "reporter:counter:mine,sum," sum + 0 > "/dev/stderr" }`, 1+n.random.IntN(3)))
		},
		func() { n.rewrite("offset", fmt.Sprintln(n.random.IntN(3))) },
		func() { n.options["property"] = []string{"-D", fmt.Sprint("my.bonus=", n.random.IntN(3))} },
		set("variable", [][]string{nil, {"-cmdenv", "EXTRA=1"}}, [][]string{nil, {"-D", "gostream.cmdenv.EXTRA=1"}}),
		set("keys", [][]string{nil, {"-D", twoFields}, {"-D", twoFields, "-D", byFields, "-D", "mapreduce.partition.keycomparator.options=-k2,2nr"}},
			[][]string{{"--sort"}, {"-k", "1,1"}, {"-k", "1,1r", "-k", "2,2n"}}),
		set("reducer", [][]string{nil, {"-reducer", "cat"}, {"-reducer", "uniq -c"}, {"-reducer", "cut -f1", "-bareKeys"}, {"-reducer", "NONE"},
			{"-reducer", "cat", "-D", "stream.reduce.input.field.separator=:"}}, [][]string{nil, {"-r", "cat"}, {"-r", "uniq -c"}}),
		set("combiner", [][]string{nil, {"-combiner", "cat"}, {"-combiner", "sed s/0/o/g"}}, [][]string{nil, {"-c", "cat"}, {"-c", "sed s/$/./"}}),
		set("reducers", [][]string{nil, {"-numReduceTasks", "2"}, {"-numReduceTasks", "3"}}, [][]string{nil, {"-n", "3"}}),
		set("budget", [][]string{nil, {"-D", "gostream.memory.mb=1"}}, [][]string{nil, {"-S", "1M", "-j", "3"}, {"-j", "1"}}),
	}
	others = []func(){
		n.addFile, n.addFile,
		func() {
			if name := n.someFile("in/*[0-9]"); name != "" { // The size stays too.
				n.rewrite(name, n.lines(strings.Count(n.read(name), "\n")))
			}
		},
		func() {
			if len(names(n.path("in"))) > 1 {
				n.must(os.Remove(n.path(n.someFile("in/*"))))
			}
		},
		func() {
			if name := n.someFile("kept/*/*/*.map"); name != "" {
				content := []byte(n.read(name))
				content[n.random.IntN(len(content))]++
				n.write(name, string(content[:len(content)-n.random.IntN(2)]))
			}
		},
	}
	return settings, others
}

// launch starts the job as it is now. Its output and its report are named after out.
func (n *nightlyJob) launch(out string, withCache bool) (*exec.Cmd, *bytes.Buffer) {
	n.must(os.RemoveAll(n.path(out)))
	args, cache := []string{"-mapper", "awk -f map.awk", "-input", "in", "-output", out, "-report", out + ".json"}, []string{"-cache", "kept", "-depends", "offset"}
	if n.isRun {
		args, cache = []string{"run", "-m", "awk -f map.awk", "in", "-o", out, "--report", out + ".json"}, []string{"--cache", "kept", "--depends", "offset"}
	}
	for _, group := range slices.Sorted(maps.Keys(n.options)) {
		args = append(args, n.options[group]...)
	}
	if args = append(args, "-D", "gostream.output.sync=false"); withCache {
		args = append(args, cache...)
	}
	cmd, log := exec.Command(program, args...), &bytes.Buffer{}
	cmd.Dir, cmd.Stderr, cmd.Env = n.work, log, append(os.Environ(), "TMPDIR="+n.temp, "XDG_STATE_HOME="+n.state)
	n.must(cmd.Start())
	return cmd, log
}

// result waits for a job, and returns all that must not depend on the cache, and how many maps it reused.
func (n *nightlyJob) result(out string, cmd *exec.Cmd, log *bytes.Buffer) (result string, reused int64) {
	if err := cmd.Wait(); err != nil {
		n.Fatalf("%q: %v\n%s", cmd.Args, err, log)
	}
	var report struct{ Counters job.Counters }
	n.must(json.Unmarshal([]byte(n.read(out+".json")), &report))
	parts := n.files(n.path(out))
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if !n.isRun { // whose parts are cut by samples
			result += name + "\n"
		}
		result += parts[name]
	}
	framework := report.Counters[job.FrameworkGroup]
	return result + fmt.Sprint(report.Counters["mine"], framework[job.MapInputRecords], framework[job.MapOutputRecords], framework[job.MapOutputBytes],
		framework[job.CombineInputRecords]), report.Counters[strings.TrimSpace(job.JobGroup)][job.ReusedMaps]
}

func TestTheCacheNeverChangesAResult(t *testing.T) {
	t.Parallel()
	for seed := range uint64(max(scaled(8), 2)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			n := &nightlyJob{site: newSite(t), random: rand.New(rand.NewPCG(seed, 18)), isRun: seed%2 == 0, options: map[string][]string{}}
			settings, others := n.changes()
			for _, change := range settings {
				change()
			}
			for range []int{3, 3, 70, 7}[seed%4] { // `run` cuts a few files, and joins many.
				n.addFile()
			}
			var reusedInAll int64
			for night := range 20 {
				if changes := [][]func(){settings, others}[n.random.IntN(2)]; night > 0 {
					changes[n.random.IntN(len(changes))]()
				}
				began := time.Now()
				cmd, log := n.launch("plain", false)
				want, _ := n.result("plain", cmd, log)
				if share := n.random.Float64(); n.random.IntN(3) == 0 {
					took := time.Since(began)
					killed, _ := n.launch(fmt.Sprint("killed", night), true)
					time.Sleep(time.Duration(share * float64(took))) // the fault itself: any moment will do
					killed.Process.Kill()
					killed.Wait()
				}
				var checks []func()
				for _, out := range []string{"one", "other"}[:1+n.random.IntN(4)/3] {
					cmd, log := n.launch(out, true)
					checks = append(checks, func() {
						got, reused := n.result(out, cmd, log)
						if reusedInAll += reused; got != want {
							t.Errorf("night %d, %q: %s", night, cmd.Args[1:], difference(got, want))
						}
					})
				}
				for _, check := range checks {
					check()
				}
			}
			if reusedInAll < 10 {
				t.Errorf("only %d maps were reused", reusedInAll)
			}
		})
	}
}

// Each operation on the cache fails in turn, once or from then on, in a job that has an entry to reuse and one to make.
func TestEveryOperationOnTheCacheMayFail(t *testing.T) {
	t.Parallel()
	for _, lasting := range []bool{false, true} {
		t.Run(fmt.Sprint("for good: ", lasting), func(t *testing.T) {
			t.Parallel()
			cache := t.TempDir() + "/kept"
			j := newSmallJob(t, "out", "gostream.cache.dir="+cache, "mapreduce.job.maps=2", "mapreduce.local.map.tasks.maximum=1")
			var injected sync.Map // the kinds of operation that were failed
			run := func(d disk) {
				if failure := j.run(d); failure != "" {
					t.Fatal(failure)
				}
				j.wantNoTemporaries()
				j.removeOutput()
			}
			for _, startsEmpty := range []bool{true, false} {
				for n, reached := int64(1), true; reached; n++ {
					j.must(os.RemoveAll(cache))
					if !startsEmpty {
						run(healthy())
						entries, _ := filepath.Glob(cache + "/*/*/*.map")
						j.must(os.Remove(entries[0]))
					}
					var count atomic.Int64
					run(newDisk(func(op string, p fsys.Path) error {
						if !strings.HasPrefix(p.Path, cache) {
							return nil
						} else if at := count.Add(1); at == n || at > n && lasting {
							injected.Store(op, true)
							return syscall.EIO
						}
						return nil
					}))
					reached = count.Load() >= n
					run(healthy()) // on whatever the fault has left
					if testing.Short() {
						n += 6
					}
				}
			}
			for _, op := range []string{"stat", "mkdir", "chmod", "create", "write", "close", "rename", "open", "read", "chtimes"} {
				if _, failed := injected.Load(op); !failed && !testing.Short() {
					t.Errorf("no %s was failed", op)
				}
			}
		})
	}
}

func TestAFullCacheDiskGivesOneWarningAndTheRightResult(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	j := newSmallJob(t, "out", "gostream.cache.dir="+cache, "mapreduce.job.maps=2")
	failure, warnings := j.runAndListen(newDisk(func(op string, p fsys.Path) error {
		if op == "write" && strings.HasPrefix(p.Path, cache) {
			return syscall.ENOSPC
		}
		return nil
	}))
	if failure != "" || len(warnings) != 1 || !strings.Contains(warnings[0], cache) || !strings.Contains(warnings[0], syscall.ENOSPC.Error()) {
		t.Errorf("the job failed with %q, and warned of %q", failure, warnings)
	}
	if left := j.files(cache); len(left) > 0 {
		t.Errorf("%d files take up room", len(left))
	}
}
