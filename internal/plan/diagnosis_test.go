package plan

import (
	"os"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/conf/cmdline"
	"github.com/gostream/gostream/internal/fsys/mount"
)

func scripts(t *testing.T) string {
	return launchIn(t, map[string]string{
		"run*": "#!/bin/sh\n", "plain.sh": "#!/bin/sh -e\n", "bare.sh*": "cat\n", "tools/tag.sh": "#!/bin/sh\n", "tools/python3*": "", "w.pl*": "#!/opt/perl -w\r\n", "tools/x*": "#!/bin/sh\n",
		"sort": "data\n", "words.txt": "", "my words": "", "helper.py": "", "a.zip": "", "other/run": "", "data/stop.txt": "",
		"old.py*": "#!/usr/bin/env python1.5\n", "gone.py*": "#!/opt/gone/python\n", "dos.sh*": "#!/bin/sh\r\n", "bom.sh*": "\ufeff#!/bin/sh\n",
		"late.py*": "# coding: utf-8\n#!/usr/bin/python\n", "mapper*": "import sys\n", "args.sh*": "#!/usr/bin/env sh -e\n", "binary": "\x7fELF\x00",
	})
}

func TestProgramsAreResolvedAndShipped(t *testing.T) {
	dir := scripts(t)
	for line, want := range map[string]string{
		"-mapper run~words.txt":                                "./run words.txt;",
		"-mapper plain.sh~1":                                   "/bin/sh -e ./plain.sh 1;",
		"-mapper bare.sh":                                      "/bin/sh ./bare.sh;",
		"-mapper sort~|~run~|~words.txt":                       "sort | ./run '|' words.txt;",
		"-mapper x -cmdenv PATH=tools":                         "x;",
		"-mapper cat -files run#cat":                           "./cat; cat",
		"-mapper tools/tag.sh~m -file tools/tag.sh":            "./tag.sh m; tag.sh",
		"-mapper " + dir + "/plain.sh -files plain.sh":         "./plain.sh; plain.sh",
		"-mapper tools/tag.sh -files tools,tools":              "tools/tag.sh; tools",
		"-mapper sh~tools/tag.sh~./words.txt~data -files sort": "sh tools/tag.sh ./words.txt data; sort tools/tag.sh words.txt",
		"-mapper cat~" + dir + "/run~../x -jt slurm":           "cat " + dir + "/run ../x;",
		"-mapper plain.sh -D gostream.local.isolate=true":      "./plain.sh; plain.sh",
		"-mapper cat/bin/x~|~cat -archives a.zip#cat":          "cat/bin/x | cat; cat",
		"-mapper only-on-the-nodes -jt slurm":                  "only-on-the-nodes;",
		"-mapper w.pl -jt slurm":                               "./w.pl; w.pl",
		"-mapper old.py -jt slurm":                             "./old.py; old.py",
	} {
		job := planned(t, line)
		got := cmdline.Join(job.Mapper.Stages) + ";"
		for _, entry := range job.Shipped {
			got += " " + entry.Name
		}
		wantEqual(t, line, got, want)
	}
}

func TestLocalizeReadsThroughTheJobsFileSystems(t *testing.T) {
	scripts(t)
	job := planned(t, "-D gostream.fs.hdfs.root=. -files hdfs:///tools#t -cacheFile my~words#w")
	cache, err := job.Localize(t.Context(), mount.New(job.Files), t.TempDir())
	if err == nil {
		err = cache.Link("attempt")
	}
	if text, _ := os.ReadFile("attempt/t/tag.sh"); err != nil || string(text) != "#!/bin/sh\n" {
		t.Errorf("the shipped script holds %q, %v", text, err)
	}
}

func TestBadJobsGetTheirCauseAndHadoopsStatus(t *testing.T) {
	scripts(t)
	for status, lines := range map[int]map[string]string{
		1: {
			"-mapper absent":                          "absent is not on PATH",
			"-reducer cat~|~./dos.sh":                 "CRLF",
			"-combiner ./absent.sh":                   "the combiner ./absent.sh cannot start",
			"-mapper old.py":                          "python1.5 is not installed",
			"-mapper gone.py -files gone.py":          "/opt/gone/python is not installed",
			"-mapper dos.sh -jt slurm":                "CRLF",
			"-mapper python -cmdenv PATH=tools":       "(python3 is on PATH)",
			"-mapper bom.sh":                          "byte order mark",
			"-mapper late.py":                         "#!/usr/bin/env python3",
			"-mapper mapper":                          "#!/usr/bin/env python3",
			"-mapper args.sh -jt slurm":               "env -S",
			"-mapper ./binary":                        "chmod +x",
			"-mapper ./tools":                         "is a folder",
			"-mapper A=1~cat":                         "-cmdenv",
			"-mapper ''":                              "no words",
			"-mapper sh~absent.sh":                    "absent.sh does not exist",
			"-mapper sh~x/tag.sh -files tools/tag.sh": "base name, tag.sh",
			"-reducer None -jt slurm":                 "-reducer NONE",
			"-mapper com.example.Mapper -jt slurm":    "lib.IdentityMapper",
			"-mapper " + oldLib + "RegexMapper":       "mapreduce.mapper.regex",
			"-partitioner a.B":                        "-partitioner: class not found: a.B",
			"-numReduceTasks two":                     `-numReduceTasks) is "two"`,
			"-numReduceTasks -1":                      "-numReduceTasks is -1",
			"-io json":                                "typedbytes",
			"-outputByKey":                            "needs -output",
			"-inputreader StreamXmlRecordReader":      "both marks",
			"-files run,other/run":                    `both be shipped as "run"`,
			"-files run#..":                           "inside the task's folder",
			"-files file:///absent/file":              "-files: file:/absent/file",
			"-jobconf A":                              "name=value",
			"-D a=${b} -D b=${a}":                     "circle",
			"-D mapred.job.tracker=jt:9001":           "JobTracker",
			"-D mapreduce.framework.name=classic":     "local, yarn or slurm",
			"-D mapred.input.pathFilter.class=a.B":    "pathFilter",
			"-D mapred.output.compress=true -D mapred.output.compression.codec=a.LzoCodec": "GzipCodec",
		},
		2: {"-cacheFile absent#a": "-cacheFile", "-cacheArchive absent.zip#a": "absent.zip"},
		5: {"-input hdfs:///a": "gostream.fs.hdfs.root", "-output ftp://host/a": "ftp"},
	} {
		for line, want := range lines {
			if _, err := build(t, line); ExitStatus(err) != status || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives status %d, %v; want %d, %q", line, ExitStatus(err), err, status, want)
			}
		}
	}
}

func TestWarnings(t *testing.T) {
	scripts(t)
	for line, want := range map[string]string{
		"-D mapreduce.job.reducer=3":                                              "did you mean mapreduce.job.reduces?",
		"-D mapreduce.reduce.tasks=3":                                             "did you mean mapred.reduce.tasks?",
		"-D stream.map.input.ignorekey=true":                                      "did you mean stream.map.input.ignoreKey?",
		"-D gostream.memroy.mb=3":                                                 "did you mean gostream.memory.mb?",
		"-D gostream.turbo=true":                                                  "not a known property",
		"-D mapred.job.map.capacity=3":                                            "vendor",
		"-D mapred.text.key.comparator.options=-n":                                "KeyFieldBasedComparator",
		"-D num.key.fields.for.partition=1":                                       "KeyFieldBasedPartitioner",
		`-D map.output.key.field.separator=\t`:                                    "backslash",
		"-D mapred.textoutputformat.separator=":                                   "-bareKeys",
		"-D mapred.output.compress=yes":                                           "counts as false",
		"-D mapred.output.compression.codec=GzipCodec":                            "compress=true",
		"-D mapred.output.format.class=NullOutputFormat":                          "use -outputformat",
		"-mapper cat~|~srot":                                                      "no program srot",
		"-mapper tr~''~a":                                                         "empty quoted word",
		"-mapper cat~&&~cat":                                                      "sh -c",
		"-mapper bare.sh":                                                         "/bin/sh",
		"-mapdebug ./absent":                                                      "-mapdebug will not run",
		"-reducer aggregate -combiner cat":                                        "combiner does not run",
		"-archives words.txt":                                                     "shipped as it is",
		"-inputformat TextInputFormat -inputreader StreamXmlRecordReader":         "-inputreader has no effect",
		"-partitioner KeyFieldBasedPartitioner -D " + partitionerOptions + "=-rn": "-rn means nothing",
		"-mapper cat -partitioner KeyFieldBasedPartitioner -D " + partitionerOptions + "=-k2,2": "stream.num.map.output.key.fields",
	} {
		if got := planned(t, line).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s warns %q, want once of %q", line, got, want)
		}
	}
	quiet := "-D my.threshold=3 -D tmpdir=x -D mapreduce.map.java.opts=-Xmx1g -D io.sort.mb=1 -D mapreduce.map.memory.mb=-1 -D dfs.replication=1 -mapper cut~-d~|~-f~2"
	wantEqual(t, "sound settings", planned(t, quiet).Warnings, nil)
}

func TestHintNamesTheFileThatWasNotShipped(t *testing.T) {
	scripts(t)
	job := planned(t, "-files run -mapper run")
	for line, want := range map[string]string{
		"FileNotFoundError: [Errno 2] No such file or directory: 'words.txt'": "words.txt",
		"IOError: [Errno 2] No such file or directory: '/tmp/job/words.txt'":  "words.txt",
		"cat: my words: No such file or directory":                            "'my words'",
		`awk: cannot open "./data/stop.txt" (No such file or directory)`:      "data",
		"ModuleNotFoundError: No module named 'helper'":                       "helper.py",
		"./run: 2: absent.txt: not found":                                     "",
		"reading words.txt":                                                   "",
	} {
		_, got, _ := strings.Cut(job.Hint([]string{line, "exiting"}), "add -files ")
		wantEqual(t, line, got, want)
	}
	wantEqual(t, "in the launch folder", planned(t, "-mapper run").Hint([]string{"words.txt: No such file"}), "")
}
