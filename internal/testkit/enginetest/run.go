package enginetest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/testkit/gnusort"
)

// StartRun submits a job of `gostream run`, which is killed at the end of the test.
func (s *Site) StartRun(flags jobflags.RunFlags, stdin string) *Job {
	s.Helper()
	conf := genericopts.New()
	conf.Set("mapreduce.cluster.local.dir", s.Dir+"/scratch")
	for name, value := range s.Properties {
		conf.Set(name, strings.ReplaceAll(value, "$DIR", s.Dir))
	}
	s.Must(flags.Apply(conf))
	planned, err := plan.Build(s.Context(), conf)
	s.Must(err)
	return s.start(planned, stdin)
}

func (s *Site) uri(name string) string { return "file://" + s.Dir + "/" + name }

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(text)) // a Buffer takes all
	w.Close()
	return packed.String()
}

func runJoinsAsThePipelineDoes(s *Site) {
	rows := s.WriteRows(4)
	var names strings.Builder
	for i := range 101 {
		fmt.Fprintf(&names, "k%03d,999999\r\n", i)
	}
	s.Write("names.gz", gzipped(names.String()))
	s.Write("first.awk", `{ if (seen[$1]++ < 3) print }`)
	flags := jobflags.RunFlags{
		Input: []string{s.uri("in"), s.uri("names.gz")}, Map: []string{"grep -v 7$ | cat", `tr , '\t'`},
		Key: []string{"1,1r", "2,2nr"}, Reduce: "awk -f first.awk", Files: []string{s.uri("first.awk")},
		Reducers: 3, Maps: 3, Output: s.uri("out"),
	}
	s.StartRun(flags, "").Wait(job.Succeeded)

	rows = slices.DeleteFunc(rows, func(row string) bool { return strings.HasSuffix(row, "7\n") })
	var want strings.Builder
	seen := map[string]int{}
	for line := range strings.Lines(gnusort.Sort(s, strings.Join(rows, "")+strings.ReplaceAll(names.String(), ",", "\t"), '\t', flags.Key)) {
		if seen[line[:4]]++; seen[line[:4]] <= 3 {
			want.WriteString(line)
		}
	}
	parts := []string{s.Read("out/part-00000"), s.Read("out/part-00001"), s.Read("out/part-00002")}
	if strings.Join(parts, "") != want.String() || slices.Contains(parts, "") {
		s.Errorf("the parts are %q", parts)
	}
}

func runKeepsInputOrder(s *Site) {
	const header = "id,note\n"
	var rows strings.Builder
	for i := range 500 {
		fmt.Fprintf(&rows, "%d,\"one\ntwo\"\n", i)
	}
	s.Write("a.csv", header+rows.String())
	flags := jobflags.RunFlags{
		Input: []string{"-", s.uri("a.csv")}, Format: "csv", Header: "repeat", Maps: 3,
		Map: []string{`read -r header; [[ $header = id,note && $GOSTREAM_SLOT -ge 0 ]] && cat`},
	}
	j := s.StartRun(flags, header+"first,row")
	if end := j.Wait(job.Succeeded); end.Map.Tasks != 3 || j.Stdout.String() != "first,row\n"+rows.String() {
		s.Errorf("%d maps printed %.200q", end.Map.Tasks, j.Stdout.String())
	}
}
