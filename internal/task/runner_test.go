package task

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/shuffle"
)

// rig runs single attempts of a job over one file, with no scheduler.
type rig struct {
	*testing.T
	runner  *Runner
	output  commit.Job
	split   input.Split
	scratch string
	stderr  []string
}

// newRig plans a job whose mapper is a shell script. Each setting is name=value.
func newRig(t *testing.T, text, script string, flags jobflags.Flags, settings ...string) *rig {
	t.Chdir(t.TempDir())
	b := &rig{T: t, scratch: t.TempDir()}
	b.must(errors.Join(os.WriteFile("in", []byte(text), 0o600), os.WriteFile("map.sh", []byte(script), 0o600)))
	conf := genericopts.New()
	flags.Input, flags.Output, flags.Mapper, flags.JobConf = []string{"in"}, "out", "sh map.sh", settings
	b.must(flags.Apply(conf))
	planned, err := plan.Build(t.Context(), conf)
	b.must(err)
	planned.ID, planned.Commit.JobID, planned.Commit.Sync = "job_1_0001", "job_1_0001", false

	files := mount.New(planned.Files)
	t.Cleanup(func() { files.Close() })
	source, err := input.NewSource(t.Context(), files, planned.Input, input.Streams{})
	b.must(err)
	t.Cleanup(source.Close)
	b.split = source.Listed()[0]
	b.output, err = commit.Begin(t.Context(), files, planned.Commit)
	b.must(err)
	t.Cleanup(func() { b.output.Abort(context.Background()) })
	b.runner, err = NewRunner(t.Context(), planned, Options{FS: files, Output: commit.NewAttempts(files, planned.Commit), Scratch: []string{b.scratch}})
	b.must(err)
	t.Cleanup(func() { b.runner.Close() })
	return b
}

func (b *rig) must(err error) {
	if b.Helper(); err != nil {
		b.Fatal(err)
	}
}

func (b *rig) run(spec Spec) (Result, error) {
	spec.ID.Job = "job_1_0001"
	return b.runner.Run(b.Context(), spec, &Monitor{Stderr: func(line []byte) { b.stderr = append(b.stderr, string(line)) }})
}

func (b *rig) runMap(number int) (Result, error) {
	return b.run(Spec{ID: job.AttemptID{Kind: job.Map, Task: number}, Split: b.split, Maps: 9})
}

// part commits an attempt's files, and returns the one of the given name.
func (b *rig) part(result Result, name string) string {
	b.Helper()
	b.must(errors.Join(b.output.Accept(b.Context(), 0, result.Files), b.output.Commit(b.Context())))
	text, err := os.ReadFile("out/" + name)
	b.must(err)
	return string(text)
}

var mapOnly = jobflags.Flags{Reducer: "NONE", BareKeys: true}

func TestMapOutputReachesTheReducerSortedAndCombined(t *testing.T) {
	sum := `awk '{ n[$1] += $2 } END { for (k in n) print k "\t" n[k] }'`
	b := newRig(t, "b\t1\na\t2\nb\t3\n", "cat", jobflags.Flags{Combiner: sum, Reducer: "cat"})
	mapped, err := b.runMap(0)
	b.must(err)
	reduced, err := b.run(Spec{ID: job.AttemptID{Kind: job.Reduce}, MapOutputs: []shuffle.Ref{mapped.MapOutput}})
	b.must(err)
	if got := b.part(reduced, "part-00000"); got != "a\t2\nb\t4\n" {
		t.Errorf("got %q", got)
	}
	mapped.Counters.Merge(reduced.Counters)
	for name, want := range map[string]int64{job.MapInputRecords: 3, job.MapOutputRecords: 3, job.CombineOutputRecords: 2, job.ReduceInputGroups: 2, job.ReduceOutputRecords: 2} {
		if got := mapped.Counters[job.FrameworkGroup][name]; got != want {
			t.Errorf("%s: %d, want %d", name, got, want)
		}
	}
}

func TestFailureNamesTheCommandAndLeavesNoFile(t *testing.T) {
	b := newRig(t, "row\n", "cat; echo no luck with $API_TOKEN >&2; exit 3", mapOnly, "gostream.cmdenv.API_TOKEN=sesame-open", "gostream.local.isolate=true")
	result, err := b.runMap(0)
	f, ok := errors.AsType[*job.Failure](err)
	if !ok || f.Step != "mapper" || f.Exit != "exit status 3" || !slices.Equal(f.Stderr, []string{"no luck with <redacted>"}) || len(f.Input) != 1 {
		t.Errorf("got %+v", err)
	}
	inOutput, _ := filepath.Glob("out/_temporary/*")
	inScratch, _ := filepath.Glob(b.scratch + "/*")
	if len(inOutput) > 0 || !slices.Equal(inScratch, []string{b.scratch + "/shipped"}) || !result.Files.Dir.IsZero() {
		t.Errorf("left %v and %v, and the result has %v", inOutput, inScratch, result.Files)
	}
}

func TestSecretsAreMaskedAfterReporterLinesAreParsed(t *testing.T) {
	const script = `exec >&2
echo reporter:counter:g,rows,100000
echo reporter:counter:g,for sesame-open,1
echo reporter:status:at 100000
echo reporter:sesame-open
echo the reporter`
	b := newRig(t, "row\n", script, mapOnly, "a.password=100000", "b.password=reporter", "c.password=sesame-open")
	result, err := b.runMap(0)
	b.must(err)
	if got := result.Counters["g"]; len(got) != 2 || got["rows"] != 100000 || got["for <redacted>"] != 1 {
		t.Errorf("the counters are %v", got)
	}
	if result.Stats.LastStatus != "at <redacted>" || !slices.Equal(b.stderr, []string{"the <redacted>"}) {
		t.Errorf("the status is %q, and stderr %q", result.Stats.LastStatus, b.stderr)
	}
	if len(result.Warnings) != 1 || strings.Contains(result.Warnings[0], "sesame") {
		t.Errorf("the warnings are %q", result.Warnings)
	}
}

func TestLongCounterNamesAreCutAsOnHadoop(t *testing.T) {
	fits, cut := strings.Repeat("é", 64), strings.Repeat("n", 63)
	b := newRig(t, "row\n", "for name in "+fits+" "+cut+"12 "+cut+"34; do echo reporter:counter:g,$name,1 >&2; done", mapOnly)
	result, err := b.runMap(0)
	b.must(err)
	if got := result.Counters["g"]; len(got) != 2 || got[fits] != 1 || got[cut] != 2 || len(result.Warnings) != 1 {
		t.Errorf("got %v, and the warnings %q", got, result.Warnings)
	}
}

func TestVariablesMayReferToTheAttemptsFacts(t *testing.T) {
	flags := mapOnly
	flags.CmdEnv = []string{"B=${mapred.task.partition}/${mapreduce.job.maps}"}
	t.Setenv("INHERITED", "${mapreduce.task.partition}")
	b := newRig(t, "row\n", `echo "$a $B $C $d $e $INHERITED"`, flags, "a=${mapreduce.task.ismap}", "mapreduce.map.env=C=${mapreduce.job.id}",
		"d=${seed.${mapreduce.task.partition}}", "seed.7=42", "e=${absent}${mapreduce.job.id}")
	result, err := b.runMap(7)
	b.must(err)
	if got, want := b.part(result, "part-00007"), "true 7/9 job_1_0001 42 ${absent}${mapreduce.job.id} ${mapreduce.task.partition}\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandsGetATemporaryFolderOfTheAttemptsAsOnACluster(t *testing.T) {
	users := t.TempDir()
	for _, c := range []struct {
		settings []string
		private  bool
	}{
		{nil, false},
		{[]string{"gostream.local.isolate=true"}, true},
		{[]string{"gostream.local.isolate=true", "gostream.cmdenv.TMPDIR=" + users}, false},
	} {
		t.Setenv("TMPDIR", users)
		b := newRig(t, "row\n", `touch "$TMPDIR/left" && echo "$TMPDIR"`, mapOnly, c.settings...)
		result, err := b.runMap(0)
		b.must(err)
		dir := strings.TrimSpace(b.part(result, "part-00000"))
		if _, err := os.Stat(dir); (filepath.Dir(dir) == b.scratch) != c.private || (err != nil) != c.private {
			t.Errorf("%q: TMPDIR is %s, and afterwards %v", c.settings, dir, err)
		}
	}
}

func TestKilledAttemptEndsWithTheCause(t *testing.T) {
	b := newRig(t, "row\n", "echo begun >&2; sleep 600", mapOnly)
	ctx, kill := context.WithCancelCause(t.Context())
	_, err := b.runner.Run(ctx, Spec{Split: b.split}, &Monitor{Stderr: func([]byte) { kill(errors.New("not needed")) }})
	if err == nil || !strings.Contains(err.Error(), "not needed") {
		t.Errorf("got %v", err)
	}
}
