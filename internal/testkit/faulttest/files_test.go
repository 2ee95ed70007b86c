package faulttest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/codec"
)

// A limit on the size of files stands in for a full disk, which a test cannot make without privileges.
func TestFullDiskIsNamed(t *testing.T) {
	t.Parallel()
	const localDir, spool = "mapreduce.cluster.local.dir", "/temp/gostream-"
	for name, c := range map[string]struct {
		args, want []string
	}{
		"spills":        {[]string{"-D", "gostream.memory.mb=1"}, []string{spool, localDir}},
		"shipped files": {[]string{"-files", "in.txt"}, []string{spool, localDir}},
		"output":        {nil, []string{"/work/out/", "part-00000"}},
		"output by key": {[]string{"-outputByKey", "-reducer", "awk '{ for (i = 0; i < 4; i++) print \"k\\t\" $0 }'"}, []string{spool, localDir}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write("in.txt", rows(manyRows))
			s.ulimit = "-f 100"
			s.start(append(c.args, "-mapper", "cat")...).fails(append(c.want, "file too large")...)
		})
	}
}

func TestSpillsAreSpreadOverTheLocalDirsThatWork(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", rows(manyRows))
	s.start("-D", "gostream.memory.mb=1", "-D", "mapreduce.cluster.local.dir=one,in.txt/unusable,two", "-mapper", "cat",
		"-reducer", s.shell("ls one two | grep -c gostream- >used; exec cat")).succeeds()
	s.wantParts(sortedParts(manyRows, 1)...)
	if left := append(names(s.path("one")), names(s.path("two"))...); s.read("used") != "2\n" || len(left) > 0 {
		t.Errorf("%q folders were used, and %v are left", s.read("used"), left)
	}
	s.removeOutput()
	s.start("-D", "mapreduce.cluster.local.dir=in.txt/unusable", "-mapper", "cat").fails("in.txt", "mapreduce.cluster.local.dir")
}

func TestInputThatChangesInMidJobFailsIt(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"removed":   "rm $f",
		"truncated": "echo short >$f",
		"appended":  "echo more >>$f",
		"replaced":  "tr 0 1 <$f >new; mv new $f",
		"rewritten": "echo changed | dd of=$f conv=notrunc",
	} {
		// The longer file is mapped first, so it is the one being read, and the other is yet to be opened.
		for _, file := range []string{"in/long", "in/short"} {
			t.Run(name+" "+file, func(t *testing.T) {
				s := newSite(t)
				s.write("in/long", rows(2*manyRows))
				s.write("in/short", rows(10))
				mapper := s.shell("mkdir changed && { head -n 1; f=" + file + "; " + change + "; }; exec cat")
				s.start("-D", "mapreduce.local.map.tasks.maximum=1", "-input", "in", "-mapper", mapper).fails(s.path(file))
			})
		}
	}
}

func TestInputThatChangesWhileItWaitsInThePipeFailsTheJob(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", rows(1000)) // enough that its pages are lent, and not copied
	// The pause lets gostream finish with the file. The job must fail however long that takes.
	s.start("-mapper", s.shell("read first; sleep 0.3; truncate -s 30 in.txt; exec cat")).fails(s.path("in.txt"), "changed")
}

func TestOutputThatIsRemovedInMidJobFailsIt(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"out", "out/_temporary", "out/_temporary/*_r_000000_*/part-00000"} {
		s := newSite(t)
		s.write("in.txt", rows(100))
		reducer := s.shell("cat; test $mapreduce_task_partition = 0 || rm -r " + victim)
		s.start("-D", "mapreduce.local.reduce.tasks.maximum=1", "-numReduceTasks", "2", "-mapper", "cat", "-reducer", reducer).fails(s.path("out"))
	}
}

func TestLostReportDoesNotDisownFinishedOutput(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.txt", "row\n")
	s.write("reports/old", "")
	j := s.start("-report", "reports/job.json", "-mapper", s.shell("rm -r reports; cat")).succeeds()
	j.wantLogged("warning", "reports/job.json")
	s.wantParts("row\t\n")
}

func TestTruncatedFileOfEveryCodecIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, c := range codec.All() {
		var packed bytes.Buffer
		w := c.NewWriter(&packed)
		_, err := io.WriteString(w, rows(3000))
		s.must(errors.Join(err, w.Close()))
		for _, size := range []int{3, packed.Len() / 2, packed.Len() - 1} {
			name := fmt.Sprint("cut", size, c.Suffix())
			s.write(name, packed.String()[:size])
			s.start("-D", "fs.local.block.size=5000", "-input", name, "-mapper", "cat").fails(s.path(name), "truncated")
		}
	}
}

func TestSixtyFourDescriptorsAreEnough(t *testing.T) {
	t.Parallel()
	s, text := newSite(t), rows(manyRows)
	for i, piece := 0, len(text)/100; i < 100; i++ {
		s.write(fmt.Sprintf("in/%03d", i), text[i*piece:][:piece])
	}
	s.ulimit = "-n 64"
	// So many tasks at once stand for a machine with many cores.
	args := []string{"-D", "gostream.memory.mb=2", "-D", "mapreduce.local.map.tasks.maximum=32", "-D", "mapreduce.local.reduce.tasks.maximum=32",
		"-input", "in", "-mapper", "cat | cat"}
	s.start(append(args, "-combiner", "org.apache.hadoop.mapred.lib.IdentityReducer", "-reducer", "cat", "-numReduceTasks", "100")...).succeeds()
	s.wantParts(sortedParts(manyRows, 100)...)
	s.removeOutput()

	var stdout strings.Builder
	s.stdout = &stdout
	if s.start(append(args, "-numReduceTasks", "0", "-output", "-")...).succeeds(); stdout.String() != text {
		t.Error(difference(stdout.String(), text))
	}

	s.write("in.txt", rows(200))
	s.start("-D", "gostream.output.sync=false", "-outputByKey", "-mapper", "cat", "-numReduceTasks", "0").succeeds()
	if folders := len(names(s.path("out"))) - 1; folders != 200 || s.read("out/0000000/part-00000") != "9e3779b97f4a7c15\n" {
		t.Errorf("output by key made %d folders", folders)
	}
}

func TestTemporaryFilesAndRecordsArePrivateAndHoldNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	s := newSite(t)
	s.write("in.txt", "row\n")
	mapper := s.shell(fmt.Sprintf(`echo "$1 $db_password $API_TOKEN" >&2; echo "reporter:counter:g,$1,1" >&2; echo "reporter:status:$1" >&2; %s; exit 1`, pause))
	j := s.start("-D", "db.password="+secret, "-cmdenv", "API_TOKEN="+secret+"-2", "-D", "mapreduce.job.name=for "+secret, "-files", "in.txt",
		"-verbose", "-report", "report.json", "-report", "report.html", "-mapper", mapper+" "+secret)
	j.awaitAnnouncement()
	s.await("../state/gostream/jobs")
	for _, dir := range []string{s.temp, s.state} {
		entries, _ := filepath.Glob(dir + "/*")
		if len(entries) == 0 {
			t.Errorf("nothing is in %s", dir)
		}
		for _, name := range entries {
			if info, err := os.Stat(name); err != nil || info.Mode()&fs.ModePerm != 0o700 {
				t.Errorf("%s is not private: %v, %v", name, info, err)
			}
		}
	}
	j.resume()
	j.fails("exit status 1")
	kept := s.files(s.state)
	kept["the log"], kept["report.json"], kept["report.html"] = j.log.String(), s.read("report.json"), s.read("report.html")
	for name, content := range kept {
		if at := strings.Index(content, secret); at >= 0 {
			t.Errorf("%s holds the secret: %q", name, content[max(0, at-100):at])
		}
	}
}

func utf16LE(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestTextAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const conf = `<?xml version="1.0"?>` + "\n<configuration>\n<property>\n<name>\n word\n</name>\n<value>x</value>\n</property>\n</configuration>\n"
	for name, save := range map[string]func(string) string{
		"with CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"with CR":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"with a BOM":           func(text string) string { return "\ufeff" + text },
		"with no last newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		s.write(name+".txt", save("b\t2\n\na\t1\n"))
		s.write(name+".xml", save(conf))
		s.start("-conf", name+".xml", "-input", name+".txt", "-mapper", `sh -c 'sed "s/$/$word/"'`).succeeds()
		s.wantParts("a\t1x\nb\t2x\nx\t\n")
		s.removeOutput()
	}

	s.write("wide.txt", utf16LE("a\n"))
	s.write("wide.xml", utf16LE(conf))
	j := s.start("-conf", "wide.xml", "-input", "wide.txt", "-mapper", `sh -c 'echo $word $(od -An -tx1)'`).succeeds()
	j.wantLogged("UTF-16", s.path("wide.txt"))
	s.wantParts("x ff fe 61 00 0a 00 0a\t\n")
}
