package faulttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// cappedSite runs its jobs with far less memory than their input asks for.
func cappedSite(t *testing.T) *site {
	s := newSite(t)
	if !raceDetector { // which needs far more
		s.ulimit = "-d 400000"
	}
	s.write("in.txt", "row\n")
	return s
}

func (s *site) startSmall(args ...string) *runningJob {
	return s.start(append(args, "-D", "gostream.memory.mb=16", "-mapper", "cat")...)
}

func gzipped(t *testing.T, content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(content))
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func properties(pairs ...string) string {
	text := `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">`
	for i := 0; i < len(pairs); i += 2 {
		text += "<property><name>" + pairs[i] + "</name><value>" + pairs[i+1] + "</value></property>"
	}
	return text + "</configuration>"
}

func including(file string, times int) string {
	return strings.Replace(properties(), "</", strings.Repeat(`<xi:include href="`+file+`"/>`, times)+"</", 1)
}

func TestInputPastALimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	const (
		recordLimit = "gostream.record.max.mb"
		smallRecord = recordLimit + "=8"
		seqHeader   = "SEQ\x06\x19org.apache.hadoop.io.Text\x19org.apache.hadoop.io.Text\x00\x00\x00\x00\x00\x000123456789abcdef"
	)
	s := cappedSite(t)
	s.write("endless.gz", gzipped(t, "<a>")+strings.Repeat(gzipped(t, strings.Repeat("x", 1<<20)), 2000))
	s.write("sparse", "")
	s.must(os.Truncate(s.path("sparse"), 1<<40))
	s.write("huge.seq", seqHeader+"\x7f\xff\xff\xff\x00\x00\x00\x01")
	s.write("false.seq", seqHeader+"\x0f\xff\xff\xff\x00\x00\x00\x01short")
	s.write("huge.snappy", "\x7f\xff\xff\xff\x00\x00\x00\x06\xff\xff\xff\xff\x07\x00")
	s.write("huge.zst", "\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00x")
	s.write("circle.xml", including("back.xml", 1))
	s.write("back.xml", including("circle.xml", 1))
	s.write("circular.xml", properties("a", "${b}", "b", "${a}"))
	doubling := []string{"p0", "xxxxxxxxxx"}
	for i := range 40 {
		doubling = append(doubling, fmt.Sprint("p", i+1), strings.Repeat(fmt.Sprintf("${p%d}", i), 2))
		s.write(fmt.Sprintf("fan%d.xml", i), including(fmt.Sprintf("fan%d.xml", i+1), 2))
	}
	s.write("fan40.xml", properties())
	copies := []string{"big", strings.Repeat("x", 900_000)}
	for i := range 3000 {
		copies = append(copies, fmt.Sprint("p", i), "x${big}")
	}
	s.write("copies.xml", properties(copies...))
	s.write("doubling.xml", properties(doubling...))

	type words = []string
	printing := func(kind, script string) words {
		return words{"-D", "stream.map.output=" + kind, "-mapper", s.shell(script)}
	}
	for name, c := range map[string]struct{ args, want words }{
		"a line of input":       {words{"-D", smallRecord, "-input", "endless.gz"}, words{"endless.gz", recordLimit}},
		"a line of many splits": {words{"-D", smallRecord, "-D", "fs.local.block.size=1g", "-input", "sparse"}, words{"sparse", recordLimit}},
		"a line with its key":   {words{"-D", smallRecord, "-input", "endless.gz", "-inputformat", "KeyValueTextInputFormat"}, words{"endless.gz", recordLimit}},
		"an XML record":         {words{"-D", smallRecord, "-input", "endless.gz", "-inputreader", "StreamXmlRecordReader,begin=<a>,end=</a>"}, words{"endless.gz", recordLimit}},
		"a line from a pipe":    {words{"-D", smallRecord, "-input", "/dev/zero"}, words{"/dev/zero", recordLimit}},
		"a mapper's line":       {words{"-D", smallRecord, "-mapper", "cat /dev/zero"}, words{"mapper", recordLimit}},
		"a combiner's line":     {words{"-D", smallRecord, "-combiner", "cat /dev/zero"}, words{"combiner", recordLimit}},
		"a reducer's line":      {words{"-D", smallRecord, "-reducer", "cat /dev/zero"}, words{"reducer", recordLimit}},
		"a typed bytes length":  {printing("typedbytes", `printf '\7\177\377\377\377'; cat /dev/zero`), words{recordLimit}},
		"a false length":        {printing("typedbytes", `printf '\7\17\377\377\0short'`), words{"truncated"}},
		"typed bytes nesting":   {printing("typedbytes", `tr '\0' '\11' </dev/zero`), words{"nested more than 1000"}},
		"a raw bytes length":    {printing("rawbytes", "yes"), words{recordLimit}},
		"a SequenceFile length": {words{"-input", "huge.seq", "-inputformat", "SequenceFileInputFormat"}, words{"huge.seq", recordLimit}},
		"a false one":           {words{"-input", "false.seq", "-inputformat", "SequenceFileInputFormat"}, words{"false.seq", "truncated"}},
		"a Snappy chunk":        {words{"-input", "huge.snappy"}, words{"huge.snappy", "not valid Snappy"}},
		"a Zstandard window":    {words{"-input", "huge.zst"}, words{"huge.zst", "window"}},
		"an XInclude circle":    {words{"-conf", "circle.xml"}, words{"circle.xml", "includes itself"}},
		"an XInclude fan":       {words{"-conf", "fan0.xml"}, words{"more than 1000 files"}},
		"a ${} circle":          {words{"-conf", "circular.xml", "-D", "mapreduce.job.name=${a}"}, words{"circle"}},
		"a ${} doubling":        {words{"-conf", "doubling.xml", "-D", "mapreduce.job.name=${p40}"}, words{"mapreduce.job.name", "${p"}},
		"many ${} of one value": {words{"-conf", "copies.xml"}, words{"copies.xml", "more than 64 MiB"}},
		"glob alternatives":     {words{"-input", strings.Repeat("{a,b}", 40)}, words{"more than 10000 patterns"}},
		"glob nesting":          {words{"-input", strings.Repeat("{", 5000) + strings.Repeat("}", 5000)}, words{"nest more than"}},
		"counters":              {words{"-mapper", s.shell(`awk 'BEGIN { for (;;) print "reporter:counter:g," ++n ",1" }' >&2`)}, words{"mapreduce.job.counters.max"}},
		"counters of all tasks": {words{"-D", "mapreduce.job.counters.max=100", "-numReduceTasks", "3", "-input", "fan1.xml", "fan2.xml", "fan3.xml", "-mapper", s.shell(`seq 60 | sed "s/.*/reporter:counter:$$,&,1/" >&2`)}, words{"mapreduce.job.counters.max"}},
	} {
		t.Run(name, func(t *testing.T) {
			own := *s
			own.T = t
			own.startSmall(c.args...).fails(c.want...)
		})
	}
}

func TestDefaultBudgetFitsACapOnMemory(t *testing.T) {
	t.Parallel()
	s := cappedSite(t)
	for i := range 8 {
		s.write(fmt.Sprint("in/", i), "row\n")
	}
	j := s.start("-D", "mapreduce.local.map.tasks.maximum=8", "-input", "in", "-mapper", s.shell("cat; "+pause+"; true"))
	for range 8 {
		j.awaitAnnouncement()
	}
	j.resume()
	j.succeeds()
	s.wantParts(strings.Repeat("row\t\n", 8))
}

func TestRecordLargerThanTheBudgetIsSorted(t *testing.T) {
	t.Parallel()
	s, long := newSite(t), "m\t"+strings.Repeat("x", 8<<20-2)+"\n"
	s.write("in.txt", "z\t1\n"+long+"a\t2\n")
	s.start("-D", "gostream.memory.mb=1", "-D", "gostream.record.max.mb=8", "-mapper", "cat", "-combiner", "cat", "-reducer", "cat").succeeds()
	s.wantParts("a\t2\n" + long + "z\t1\n")
}

func TestEndlessStderrLineIsCut(t *testing.T) {
	t.Parallel()
	s := cappedSite(t)
	j := s.startSmall("-mapper", s.shell(fmt.Sprintf("head -c %d /dev/zero >&2; cat", scaled(500<<20)))).succeeds()
	if s.wantParts("row\t\n"); j.log.Len() > 1<<20 {
		t.Errorf("the log has %d bytes", j.log.Len())
	}
}

func TestNothingIsWrittenOutsideItsFolder(t *testing.T) {
	t.Parallel()
	s := cappedSite(t)
	up := strings.Repeat("../", 20) + s.work[1:]
	for want, entries := range map[string][]tar.Header{
		"escaped":                 {{Name: up + "/escaped"}},
		"link":                    {{Name: "link", Typeflag: tar.TypeSymlink, Linkname: s.work}, {Name: "link/escaped"}},
		"gostream.archive.max.mb": {{Name: "large", Size: 3 << 20}},
	} {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		for _, entry := range entries {
			s.must(w.WriteHeader(&entry))
			w.Write(make([]byte, entry.Size))
		}
		s.must(w.Close())
		s.write("bad.tgz", gzipped(t, archive.String()))
		s.startSmall("-D", "gostream.archive.max.mb=2", "-archives", "bad.tgz").fails("bad.tgz", want)
	}
	for _, key := range []string{up + "/escaped", s.path("escaped"), "_SUCCESS", "_temporary/x", "_running"} {
		s.write("in.txt", "good\t1\n"+key+"\t2\n")
		s.startSmall("-outputByKey").fails(key[:min(len(key), 100)])
	}
	if s.exists("escaped") {
		t.Error("a file was written outside")
	}
}
