package faulttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A shellCase is a script that runs gostream, and the words that it prints. With an ellipsis, those are excerpts.
// All of stderr counts as coming first, because a job writes its log and its records side by side, in no fixed order.
type shellCase struct{ name, script, want string }

func (c shellCase) run(t *testing.T) {
	t.Parallel()
	const prelude = `lib=org.apache.hadoop.mapred.lib
		byFields="-D mapreduce.job.output.key.comparator.class=$lib.KeyFieldBasedComparator -D mapreduce.partition.keycomparator.options"
		mapOnly() { gostream -numReduceTasks 0 "$@"; }
		printf 'a\tb\n' >in`
	shell := exec.Command("sh", "-c", prelude+"\n"+c.script)
	shell.Dir = t.TempDir()
	shell.Env = append(os.Environ(), "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
	var stdout, stderr strings.Builder
	shell.Stdout, shell.Stderr = &stdout, &stderr
	shell.Run() // some cases show a failure
	out := stderr.String() + stdout.String()
	got := strings.Join(strings.Fields(out), " ")
	for _, piece := range strings.Split(c.want, " … ") {
		before, after, found := strings.Cut(got, piece)
		if !found || !strings.Contains(c.want, " … ") && before+after != "" {
			t.Fatalf("%s\nprinted:\n%s\nwant: %s", c.script, out, c.want)
		}
		got = after
	}
}

// On Hadoop each of these loses records, misplaces them or fails. Truncated files have a test of their own.
func TestHadoopsBugsAreNotReproduced(t *testing.T) {
	t.Parallel()
	const xml = `mapOnly -mapper cat -inputreader 'StreamXmlRecordReader,begin=<r>,end=</r>`
	for _, c := range []shellCase{
		{"XML with < before a mark", `printf '<<r>1<</r><r>2</r>' >in; ` + xml + `' -input in`, "<r>1<</r> <r>2</r>"},
		{"XML with CDATA", `printf '<r><![CDATA[</r>]]></r><r>2</r>' >in; ` + xml + `,slowmatch=true' -input in`, "<r><![CDATA[</r>]]></r> <r>2</r>"},
		{"XML in gzip", `printf '<r>1</r><r>2</r>' | gzip >in.gz; ` + xml + `' -input in.gz`, "<r>1</r> <r>2</r>"},
		{"NLine with an empty first line", `printf '\nx\n' >in; mapOnly -input in -inputformat NLineInputFormat -mapper cat`, "0 1 x"},
		{"NLine in gzip", `seq 3 | gzip >in.gz; mapOnly -input in.gz -inputformat NLineInputFormat -mapper cat`, "0 1 2 2 4 3"},
		{"a delimiter that overlaps itself", `printf 1aaa2aaaaa3aaaa4 >in
			for size in 99 2 3; do mapOnly -D textinputformat.record.delimiter=aa -D fs.local.block.size=$size -input in -mapper 'sed s/^/:/'; done`,
			strings.TrimSpace(strings.Repeat(":1 :a2 : :a3 : :4 ", 3))},
		{"Auto with a large gzip", `seq 9999 | gzip >in.gz; mapOnly -D fs.local.block.size=99 -input in.gz -inputformat AutoInputFormat -mapper 'wc -l'`, "9999"},
		{"a colon in a name", `mkdir dir; mv in dir/12:30; mapOnly -input dir 'dir/*' dir/12:30 -mapper cat`, "a b a b a b"},
		{"dumptb of a glob", `echo first >1.txt; echo second >2.txt; gostream dumptb '*.txt' | tr -cs a-z ' '`, "first second"},
		{"typed bytes that are not UTF-8", `printf '\377\n' >in; mapOnly -input in -D stream.map.input=typedbytes -mapper 'od -An -tx1 -j9'`, "07 00 00 00 01 ff"},
		{"a long key separator", `echo a:b::c >in; mapOnly -input in -inputformat KeyValueTextInputFormat -D key.value.separator.in.input.line=:: -mapper cat`, "a:b c"},
		{"a zero-byte gzip", `: >empty.gz; gostream -input empty.gz in -mapper cat`, "a b"},
		{"a control character", `mapOnly -input in -D "x=a$(printf '\1')b" -mapper 'printenv x' | tr '\1' @`, "a@b"},
		{"input that is not read", `seq 999999 >in; gostream -input in -mapper 'head -n 1'`, "1"},
		{"a combiner with two key fields", `printf 'a\t2\tx\na\t1\ty\n' >1; printf 'a\t0\tz\n' >2
			gostream -D stream.num.map.output.key.fields=2 -input 1 2 -mapper cat -combiner cat`, "a 0 z a 1 y a 2 x"},
		{"numbers that Hadoop takes for equal", `printf '10.0.0.%s\n' 1 10 1 10 >in; gostream $byFields=-n -input in -mapper cat -reducer 'uniq -c'`, "2 10.0.0.1 2 10.0.0.10"},
		{"leading zeros", `printf '7\n10\n07\n7\n8\n' >in; gostream $byFields=-n -input in -mapper cat`, "07 7 7 8 10"},
		{"a long field separator", `printf 'a::b::2\nb::a::3\nc::c::1\n' >in
			gostream $byFields=-k3,3 -D map.output.key.field.separator=:: -input in -mapper cat`, "c::c::1 a::b::2 b::a::3"},
		{"a missing -conf", `gostream -conf absent.xml -input in; echo status $?`, "absent.xml … status 1"},
		{"counters of an idle reducer", `gostream -input in -output out -numReduceTasks 3 -mapper cat -reducer "sh -c 'echo reporter:counter:g,ran,1 >&2'"`, "g … ran=3"},
		{"a sum that overflows", `printf 'LongValueSum:big\t%s\n' 9223372036854775807 1 >in; gostream -input in -mapper cat -reducer aggregate; echo status $?`, "LongValueSum:big … status 1"},
		{"old property names", `mapOnly -input in -D mapreduce.task.timeout=99999 -D mapred.job.name=x -mapper 'printenv mapred_task_timeout mapreduce_job_name map_input_length'`, "99999 x 4"},
	} {
		t.Run(c.name, c.run)
	}
}

func TestHadoopsSurprisesAreKeptAndExplained(t *testing.T) {
	t.Parallel()
	for _, c := range []shellCase{
		{"an empty value", `gostream -D mapreduce.output.textoutputformat.separator= -input in -mapper cat`, "-bareKeys … a b"},
		{"no equals sign", `gostream -D lonely -input in -mapper cat`, "-D lonely is ignored … a b"},
		{"an empty word", `gostream -input in -mapper "printf [%s] x '' y"`, "warning … [x][y]"},
		{"both names", `mapOnly -D mapreduce.job.name=new -D mapred.job.name=old -input in -mapper 'printenv mapred_job_name'`, "mapred.job.name is ignored … set new"},
		{"dropped lines", `echo much too long >>in; gostream -D mapreduce.input.linerecordreader.line.maxlength=9 -input in -mapper cat`, "skipped 1 line … a b"},
		{"grep in an idle reducer", `gostream -input in -output out -numReduceTasks 2 -mapper cat -reducer 'grep a'; echo status $?`, "partition has no records … status 1"},
		{"keys that only sort alike", `printf 'LongValueSum:%s\t1\n' a,0 b,0 >in
			gostream $byFields=-k2,2 -D map.output.key.field.separator=, -input in -mapper cat -reducer aggregate`, "a,0 1 b,0 1"},
		{"options with no class", `gostream -D mapreduce.partition.keycomparator.options=-r -input in -mapper 'seq 2'`, "has no effect without … 1 2"},
	} {
		t.Run(c.name, c.run)
	}
}
