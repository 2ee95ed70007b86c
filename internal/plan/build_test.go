package plan

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/conf/respell"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/seqfile"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

// launchIn makes a new folder the current one. A name that ends in * is an executable file.
func launchIn(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, content := range files {
		mode := os.FileMode(0o600)
		if plain, ok := strings.CutSuffix(name, "*"); ok {
			name, mode = plain, 0o700
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), mode); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// build plans a command line, in which ~ stands for a space inside a word.
func build(t *testing.T, line string) (*Job, error) {
	t.Helper()
	var flags struct {
		Generic genericopts.Options `embed:""`
		Job     jobflags.Flags      `embed:""`
	}
	words := strings.Fields(line)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "~", " ")
	}
	parser, err := respell.New(&flags)
	if err == nil {
		words, err = respell.Words(parser.Model.Node, words)
	}
	if err == nil {
		_, err = parser.Parse(words)
	}
	if err != nil {
		t.Fatal(err)
	}
	conf := genericopts.New()
	if err := flags.Generic.Apply(conf); err != nil {
		return nil, err
	}
	if err := flags.Job.Apply(conf); err != nil {
		return nil, err
	}
	return Build(t.Context(), conf)
}

func planned(t *testing.T, line string) *Job {
	t.Helper()
	job, err := build(t, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return job
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func site(pairs ...string) string {
	var text strings.Builder
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&text, "<property name=%q value=%q/>", name, value)
	}
	return "<configuration>" + text.String() + "</configuration>"
}

func TestDefaults(t *testing.T) {
	launchIn(t, nil)
	job := planned(t, "-mapper cat")
	wantEqual(t, "streams", []bool{job.Input.Stdin, job.Commit.Stdout, job.Isolate}, []bool{true, true, false})
	wantEqual(t, "limits", []any{job.Reduces, job.Timeout, job.MaxRecord, job.Map}, []any{1, 10 * time.Minute, 256 << 20, Phase{MaxAttempts: 1}})
	wantEqual(t, "mapper", job.Mapper, Step{
		Text: "cat", Stages: [][]string{{"cat"}},
		In: protocol.Config{Separator: "\t", IgnoreKey: true}, Out: protocol.Config{Separator: "\t", KeyFields: 1},
	})
	wantEqual(t, "warnings", job.Warnings, nil)

	job = planned(t, "-jt slurm -mapper cat")
	wantEqual(t, "on a cluster", []any{job.Isolate, job.Input.Maps, job.Reduce}, []any{true, 2, Phase{MaxAttempts: 4, Speculative: true}})
}

func TestAJobThatNamesAClusterIsNotLocal(t *testing.T) {
	launchIn(t, map[string]string{
		"rm.xml":    site("yarn.resourcemanager.hostname=rm"),
		"local.xml": site("mapreduce.framework.name=local", "yarn.resourcemanager.address=rm:1"),
		"dump.xml":  site("yarn.resourcemanager.address=0.0.0.0:8032"),
	})
	for line, want := range map[string]Engine{
		"": Local, "-jt rm:1": YARN, "-conf rm.xml": YARN, "-D mapreduce.framework.name=Slurm": Slurm, "-conf dump.xml": Local,
		"-conf rm.xml -jt local": Local, "-conf rm.xml -D mapred.job.tracker=local": Local, "-conf local.xml": Local,
		"-conf local.xml -D yarn.resourcemanager.address=rm:2": YARN, "-conf local.xml -jt rm:2": YARN,
	} {
		wantEqual(t, line, planned(t, line).Engine, want)
	}
}

func TestReducerCountPrecedence(t *testing.T) {
	for line, want := range map[string]int{
		"-D mapred.reduce.tasks=4":                                  4,
		"-D mapreduce.job.reduces=4 -jobconf mapred.reduce.tasks=3": 3,
		"-numReduceTasks 010 -jobconf mapred.reduce.tasks=3":        10,
		"-numReduceTasks 2 -reducer NONE -combiner absent":          0,
	} {
		wantEqual(t, line, planned(t, line).Reduces, want)
	}
}

func TestFormatsAndPaths(t *testing.T) {
	dir := launchIn(t, nil)
	job := planned(t, `-input a,{b,c} - -output o -inputformat NLineInputFormat -mapper cat -io rawbytes -lazyOutput -reducer Aggregate
		-outputformat org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat -D mapred.output.compress=true -D mapred.output.compression.type=block`)
	wantEqual(t, "input", []any{job.Input.Format, job.Input.Stdin, job.Input.Paths}, []any{input.NLine, true, []fsys.Path{fsys.Local(dir + "/a"), fsys.Local(dir + "/{b,c}")}})
	wantEqual(t, "folder", job.Commit.Output, fsys.Local(dir+"/o"))
	wantEqual(t, "output", job.Output, output.Config{Format: output.SequenceFile, Separator: "\t", Lazy: true, Codec: codec.Deflate, Blocks: true})
	wantEqual(t, "steps", []any{job.Mapper.Out.Kind, job.Combiner.Builtin.Class, job.Reducer.Builtin.Class}, []any{protocol.RawBytes, builtin.AggregateCombiner, builtin.Aggregate})

	job = planned(t, "-inputreader StreamXmlRecordReader,begin=<a~b=,end=</a> -mapper cat")
	wantEqual(t, "XML", []any{job.Input.Format, job.Input.Marks, job.Mapper.In.IgnoreKey}, []any{input.XML, input.Marks{Begin: "<a b=", End: "</a>"}, false})
	wantEqual(t, "a defined format", planned(t, "-D mapred.input.format.class=NLineInputFormat").Input.Format, input.Text)
}

func TestACombinersLinesAreCutWhereItsKeyEnds(t *testing.T) {
	const two = "-D stream.num.map.output.key.fields=2 "
	for line, want := range map[string]protocol.Config{
		two: {Separator: "\t", KeyFields: 2},
		two + "-D stream.num.reduce.output.key.fields=3":                                        {Separator: "\t", KeyFields: 3},
		two + "-D stream.map.output.field.separator=.":                                          {Separator: "\t", KeyFields: 1},
		two + "-D stream.map.output.field.separator=. -D stream.reduce.input.field.separator=.": {Separator: ".", KeyFields: 2},
	} {
		wantEqual(t, line, planned(t, line+" -mapper cat -combiner cat").Combiner.Out, want)
	}
}

func TestTotalOrderReadsItsPointsOrSamples(t *testing.T) {
	var file bytes.Buffer
	w := seqfile.NewWriter(&file, seqfile.Header{KeyClass: writable.Text.Class(), ValueClass: writable.Null.Class()}, 0)
	if err := cmp.Or(w.Append([]byte("\x01g"), nil), w.Append([]byte("\x01p"), nil), w.Close()); err != nil {
		t.Fatal(err)
	}
	launchIn(t, map[string]string{"points": file.String()})
	const total = "-partitioner TotalOrderPartitioner -numReduceTasks 3 "
	want := partition.Config{Kind: partition.TotalOrder, Points: []writable.Value{{Data: []byte("g")}, {Data: []byte("p")}}}
	wantEqual(t, "named", planned(t, total+"-D mapreduce.totalorderpartitioner.path=points").Partition, want)
	wantEqual(t, "shipped", planned(t, total+"-files points#_partition.lst").Partition, want)
	wantEqual(t, "absent", planned(t, total).Partition, partition.Config{Kind: partition.Sampled})
	if _, err := build(t, "-numReduceTasks 2 "+total+"-files points#_partition.lst"); err == nil {
		t.Error("two points were accepted for two reducers")
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("OUTER", "out")
	dir := launchIn(t, nil)
	job := planned(t, "-D a/b-c=${mapred.reduce.tasks} -D mapred.reduce.tasks=3 -input x,y -cmdenv A=1 -cmdenv A=two~words -cmdenv B= "+
		"-D mapreduce.map.env=P=$OUTER:bin,L=a,b -D huge="+strings.Repeat("x", maxVariableBytes))
	for _, want := range []string{"a_b_c=3", "mapred_reduce_tasks=3", "mapreduce_job_reduces=3", "mapred_input_dir=file:" + dir + "/x,file:" + dir + "/y"} {
		wantEqual(t, want, slices.Contains(job.Env, want), true)
	}
	wantEqual(t, "-cmdenv", job.CmdEnv, []string{"HADOOP_ROOT_LOGGER=", "A=two words", "B="})
	wantEqual(t, "phases", [][]string{job.Map.Env, job.Reduce.Env}, [][]string{{"P=out:bin", "L=a,b"}, nil})
	wantEqual(t, "warnings", job.Warnings, []string{"huge is left out of the commands' environment, which cannot hold its value"})

	var many string
	for i := range 20 {
		many += fmt.Sprintf(" -D p%d=%s", i, strings.Repeat("x", 100<<10))
	}
	if env := planned(t, many).Env; len(strings.Join(env, " ")) > maxEnvironmentBytes || !slices.Contains(env, "mapreduce_job_reduces=1") {
		t.Error("the environment is too large, or lost a short property")
	}
	wantEqual(t, "truncated", slices.Contains(planned(t, "-D stream.jobconf.truncate.limit=2 -D a=ééé").Env, "a=éé"), true)
}

func TestSecretsAreNeverShown(t *testing.T) {
	launchIn(t, nil)
	const line = "-D fs.s3a.secret.key=SECRET1 -D db.password=SECRET2 -D copy=x${db.password} -D db.url=pg://ann:SECRET3@db/x " +
		"-cmdenv API_TOKEN=SECRET4 -D mapreduce.map.env=MY_SECRET=SECRET5 -D short.password=SECRE -mapper cat~SECRET4 "
	job := planned(t, line+"-D mapreduce.map.speculative=${db.password}")
	var shown strings.Builder
	if err := job.Describe(&shown, nil); err != nil {
		t.Fatal(err)
	}
	_, err := build(t, line+"-numReduceTasks ${db.password}")
	if fmt.Fprint(&shown, job.Settings, job.Warnings, err); err == nil || strings.Contains(strings.ReplaceAll(shown.String(), "MY_SECRET", ""), "SECRE") {
		t.Errorf("a secret is shown:\n%s", &shown)
	}
	if env := strings.Join(job.Env, " "); strings.Contains(env, "SECRET1") || !strings.Contains(env, "db_password=SECRET2") {
		t.Errorf("tasks must get their own secrets and not the file system's: %s", env)
	}
}

func TestAJobSurvivesGob(t *testing.T) {
	launchIn(t, map[string]string{"f": ""})
	job := planned(t, "-files f -mapper cat -combiner cat -D gostream.values.shuffle=0 -D mapred.textoutputformat.separator=\xfe "+
		"-D mapred.output.key.comparator.class=KeyFieldBasedComparator -D mapred.text.key.comparator.options=-nr")
	var wire bytes.Buffer
	var back Job
	if err := cmp.Or(gob.NewEncoder(&wire).Encode(job), gob.NewDecoder(&wire).Decode(&back)); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "job", &back, job)
}

func TestDescribe(t *testing.T) {
	dir := launchIn(t, map[string]string{"a.zip": ""})
	job := planned(t, "-archives a.zip#lib -input in -mapper tr~'~'~x~|~cat -D mapred.textoutputformat.separator=\x01 -D stream.num.map.output.key.fields=2 "+
		"-partitioner KeyFieldBasedPartitioner -D num.key.fields.for.partition=2")
	var text strings.Builder
	if err := job.Describe(&text, []input.Split{{Pieces: []input.Piece{{Path: fsys.Local("/in"), Start: 5, Length: 7}}}}); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{
		"Engine local File system file:/", "Mapper tr ' ' x | cat", "KeyFieldBasedPartitioner, by -k1,2,", "Splits: 1, of 7 bytes in all 0 file:/in:5+7",
		"lib file:" + dir + "/a.zip (unpacked)", `textoutputformat.separator="\x01" (from -D)`, "streamprocessor=tr ' ' x | cat (from -mapper)",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, &text)
		}
	}
}
