package faulttest

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/codec"
)

var randomJobs = flag.Int("jobs", 100, "how many random jobs to run; the nth always has the seed n")

func TestRandomJobsGiveTheModelsBytes(t *testing.T) {
	t.Parallel()
	for seed := range uint64(scaled(*randomJobs)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			j := randomJob{site: newSite(t), random: rand.New(rand.NewPCG(seed, 0))}
			j.chooseKeys()
			j.chooseInput()
			j.chooseCommands()
			j.chooseResources()
			j.check()
		})
	}
}

type randomJob struct {
	*site
	random *rand.Rand
	args   []string

	model
	numeric     []bool // by key field
	text        string // of all input files, in order
	outputCodec codec.Codec
}

func pick[T any](j *randomJob, choices ...T) T { return choices[j.random.IntN(len(choices))] }

func (j *randomJob) oneIn(n int) bool { return j.random.IntN(n) == 0 }

func (j *randomJob) set(property string, value any) {
	j.args = append(j.args, "-D", fmt.Sprint(property, "=", value))
}

func (j *randomJob) chooseKeys() {
	const lib = "org.apache.hadoop.mapred.lib."
	j.model = model{separator: pick(j, "\t", "\t", ",", "::"), keyFields: pick(j, 1, 1, 2, 3), reduces: pick(j, 0, 1, 1, 2, 3, 7)}
	j.set("mapreduce.job.reduces", j.reduces)
	j.set("stream.num.map.output.key.fields", j.keyFields)
	if j.separator != "\t" {
		j.set("stream.map.output.field.separator", j.separator)
		j.set("mapreduce.map.output.key.field.separator", j.separator)
	}
	for range j.keyFields {
		j.numeric = append(j.numeric, j.oneIn(3))
	}
	if j.oneIn(2) {
		for _, field := range j.random.Perm(j.keyFields)[j.random.IntN(j.keyFields):] {
			j.order = append(j.order, fieldOrder{field, j.numeric[field], j.oneIn(2)})
		}
		j.set("mapreduce.job.output.key.comparator.class", lib+"KeyFieldBasedComparator")
		j.set("mapreduce.partition.keycomparator.options", strings.Trim(fmt.Sprint(j.order), "[]"))
	}
	if j.partitionByFirst = j.oneIn(3); j.partitionByFirst {
		j.set("mapreduce.partition.keypartitioner.options", "-k1,1")
		j.args = append(j.args, "-partitioner", lib+"KeyFieldBasedPartitioner")
	}
}

// word is never empty, since Hadoop has rules of its own for empty fields.
func (j *randomJob) word(prefix string) string {
	for range 1 + j.random.IntN(10) {
		prefix += pick(j, "a", "a", "b", "Z", " ", "\x00", "\x01", "é", "\xff")
	}
	return prefix
}

func (j *randomJob) lineMaker() func() string {
	prefix, keys := strings.Repeat("p", pick(j, 0, 0, 7, 200)), make([]string, pick(j, 1, 10, 1000, scaled(30000)))
	for i := range keys {
		var fields []string
		for _, numeric := range j.numeric {
			if numeric {
				fields = append(fields, fmt.Sprint(j.random.IntN(2000)-1000, pick(j, "", "", ".5", ".125")))
			} else {
				fields = append(fields, j.word(prefix))
			}
		}
		keys[i] = strings.Join(fields, j.separator)
	}
	values, count := pick(j, 1, 3, 1<<30), 0
	return func() string {
		switch key := pick(j, keys...); {
		case j.oneIn(20):
			return key
		case j.oneIn(5000):
			return key + j.separator + strings.Repeat("long", j.random.IntN(400000))
		default:
			count++
			return fmt.Sprint(key, j.separator, count%values, j.separator, "v")
		}
	}
}

func (j *randomJob) chooseInput() {
	line, files := j.lineMaker(), pick(j, 1, 1, 2, 5)
	size := pick(j, 100, 10<<10, 300<<10, scaled(3<<20)) / files
	j.set("fs.local.block.size", pick(j, size/4+1, size/2+1, 32<<20))
	for i := range files {
		var text strings.Builder
		for end, length := pick(j, "\n", "\n", "\r\n"), j.random.IntN(2*size); text.Len() < length; {
			text.WriteString(line() + end)
		}
		content := text.String()
		if j.text += content; j.oneIn(3) {
			content = strings.TrimRight(content, "\r\n")
		}
		c := j.someCodec(size)
		var packed bytes.Buffer
		w := c.NewWriter(&packed)
		_, err := io.WriteString(w, content)
		j.must(errors.Join(err, w.Close()))
		j.write(fmt.Sprint("in/", i, c.Suffix()), packed.String())
	}
	j.args = append(j.args, "-input", "in")
}

func (j *randomJob) someCodec(size int) codec.Codec {
	if c := pick(j, codec.All()...); j.oneIn(2) && (c != codec.Bzip2 || size < 400<<10) {
		return c
	}
	return codec.None
}

func (j *randomJob) chooseCommands() {
	command := "cat"
	if j.oneIn(3) {
		// Each first attempt gives some wrong output, and fails in one way or another.
		j.set("mapreduce.map.maxattempts", 2)
		j.set("mapreduce.reduce.maxattempts", 2)
		command = j.shell(fmt.Sprintf(`case $mapreduce_task_attempt_id in *_0) head -c %d; echo wrong; %s;; esac; exec cat`,
			j.random.IntN(len(j.text)+1)+1, pick(j, "exit 1", "kill -KILL $$")))
	}
	j.args = append(j.args, "-mapper", command)
	if j.oneIn(3) {
		j.args = append(j.args, "-combiner", pick(j, "org.apache.hadoop.mapred.lib.IdentityReducer", "cat", "cat | cat"))
	}
	if !j.oneIn(3) {
		j.args = append(j.args, "-reducer", command)
		if j.separator == "\t" {
			j.set("stream.num.reduce.output.key.fields", j.keyFields)
		}
	}
}

func (j *randomJob) chooseResources() {
	j.set("gostream.memory.mb", pick(j, 1, 1, 2, 8, 256))
	j.set("mapreduce.local.map.tasks.maximum", pick(j, 1, 2, 5))
	j.set("mapreduce.local.reduce.tasks.maximum", pick(j, 1, 2, 5))
	j.set("gostream.output.sync", false)
	if c := j.someCodec(len(j.text)); c != codec.None {
		j.set("mapreduce.map.output.compress", true)
		j.set("mapreduce.map.output.compress.codec", c.Class())
	}
	if j.outputCodec = j.someCodec(len(j.text)); j.outputCodec != codec.None {
		j.set("mapreduce.output.fileoutputformat.compress", true)
		j.set("mapreduce.output.fileoutputformat.compress.codec", j.outputCodec.Class())
	}
}

func (j *randomJob) unpack(packed string) string {
	text, err := io.ReadAll(j.outputCodec.NewReader(strings.NewReader(packed)))
	j.must(err)
	return string(text)
}

func (j *randomJob) check() {
	j.Logf("%q", j.args)
	want := j.run(j.text)
	// Only on standard output do the parts of a map-only job come in input order.
	if j.reduces == 0 || j.oneIn(4) {
		var stdout strings.Builder
		j.stdout = &stdout
		j.start(append(j.args, "-output", "-")...).succeeds()
		if got, want := j.unpack(stdout.String()), strings.Join(want, ""); got != want {
			j.Fatal(difference(got, want))
		}
		return
	}
	run := j.start(j.args...).succeeds()
	for i := range want {
		name := fmt.Sprintf("out/part-%05d", i)
		text := j.unpack(j.read(name + j.outputCodec.Suffix()))
		j.must(os.Remove(j.path(name + j.outputCodec.Suffix())))
		j.write(name, text)
	}
	j.wantParts(want...)
	for _, counter := range []string{"Map input", "Map output", "Reduce input", "Reduce output"} {
		run.wantLogged(fmt.Sprintf("\t%s records=%d\n", counter, strings.Count(j.text, "\n")))
	}
}
