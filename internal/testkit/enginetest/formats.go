package enginetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

// ReadEveryFormat has jobs read each format and codec from a file system, which the site's properties must reach.
// The files are cut into more pieces than there are files, so that tasks start in the middle of them.
func (s *Site) ReadEveryFormat(store fsystest.Site) {
	parquet, avro := s.sample("parquet/testdata/indexed-checksums.parquet"), s.sample("avro/testdata/snappy.avro")
	rows := s.sample("parquet/testdata/rows.jsonl") // of both
	store.Write("mixed/1-table", parquet)
	store.Write("mixed/2.avro", avro)
	want := rows + rows
	var text strings.Builder // what the codecs' samples hold
	for i := range 300 {
		fmt.Fprintf(&text, "%d\t%d\n", i, i*7919%1009)
	}
	for _, name := range []string{"adler.lzo", "bgzip.gz", "blocks.xz", "frame.lz4", "pzstd.zst"} {
		store.Write("mixed/3-"+name, s.sample("codec/testdata/"+name))
		want += text.String()
	}
	s.expectRun(store, jobflags.RunFlags{Input: []string{"mixed"}, Map: []string{"cat"}, Maps: 4}, want)

	store.Write("table/day=1/000000_0", parquet)
	store.Write("table/day=2/000000_0", avro)
	want = strings.Repeat("1\ttrue\n1\tfalse\n", 30) + strings.Repeat("2\ttrue\n2\tfalse\n", 30)
	s.expectRun(store, jobflags.RunFlags{Input: []string{"table"}, Columns: "day,even", Map: []string{"cat"}, Maps: 3}, want)

	store.Write("sales.csv", "\ufeffcity;note\r\n"+strings.Repeat("Oslo;\"one\r\nRome;two\"\r\n", 200))
	s.expectRun(store, jobflags.RunFlags{Input: []string{"sales.csv"}, Header: "repeat", Map: []string{"sed -n '2p'"}, Maps: 3},
		strings.Repeat("Oslo;\"one\r\n", 3))

	store.Write("reads.fa", strings.Repeat(">read\nACGT\nTTGA\nC\n", 50))
	s.expectRun(store, jobflags.RunFlags{Input: []string{"reads.fa"}, RecordStart: ">", Map: []string{"sed -n 1p"}, Maps: 3}, strings.Repeat(">read\n", 3))

	for _, test := range []struct {
		class, file string
		records     int64
	}{{input.ParquetAsJSONClass, "mixed/1-table", 60}, {input.AvroAsTextClass, "mixed/2.avro", 60}, {input.LzoTextClass, "mixed/3-adler.lzo", 300}} {
		end := s.Start(Properties{
			jobflags.InputProperty: store.Root.Join(test.file).String(), jobflags.OutputProperty: "", Reduces: "0",
			"mapred.input.format.class": test.class, "mapreduce.job.maps": "2",
		}, "").Wait(job.Succeeded)
		if got := end.Counters[job.FrameworkGroup][job.MapInputRecords]; got != test.records {
			s.Errorf("%s gives %d records, want %d", test.class, got, test.records)
		}
	}
}

// expectRun runs a job whose one input is named from the store's root, and checks what it prints.
func (s *Site) expectRun(store fsystest.Site, flags jobflags.RunFlags, want string) {
	s.Helper()
	flags.Input = []string{store.Root.Join(flags.Input[0]).String()}
	j := s.StartRun(flags, "")
	if j.Wait(job.Succeeded); j.Stdout.String() != want {
		s.Errorf("%s gives %d bytes, want %d:\n%.300s", flags.Input[0], j.Stdout.Len(), len(want), j.Stdout.String())
	}
}

// sample returns a file below internal/format. Tests run in their package's folder, somewhere below internal.
func (s *Site) sample(name string) string {
	s.Helper()
	dir, err := os.Getwd()
	s.Must(err)
	root := dir[:strings.LastIndex(dir, "/internal/")]
	content, err := os.ReadFile(filepath.Join(root, "internal", "format", name))
	s.Must(err)
	return string(content)
}
