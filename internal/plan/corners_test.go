package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
)

func TestProtectionsThatAreNotGivenAreNamedEvenFromASiteFile(t *testing.T) {
	for setting, want := range map[string]string{
		"mapreduce.job.encrypted-intermediate-data=true":             "mapreduce.job.encrypted-intermediate-data",
		"mapreduce.job.encrypted-intermediate-data=false":            "",
		"mapreduce.job.acl-view-job=alice":                           "mapreduce.job.acl-view-job",
		"mapreduce.job.acl-modify-job= ":                             "",
		"mapreduce.map.env=A=1,YARN_CONTAINER_RUNTIME_TYPE=docker":   "YARN_CONTAINER_RUNTIME_TYPE in mapreduce.map.env",
		"mapreduce.reduce.env.YARN_CONTAINER_RUNTIME_TYPE=docker":    "YARN_CONTAINER_RUNTIME_TYPE in mapreduce.reduce.env",
		"yarn.app.mapreduce.am.env=YARN_CONTAINER_RUNTIME_TYPE=runc": "YARN_CONTAINER_RUNTIME_TYPE in yarn.app.mapreduce.am.env",
	} {
		launchIn(t, map[string]string{"site.xml": site(setting)})
		got := strings.Join(planned(t, "-conf site.xml -mapper cat").Warnings, "\n")
		if !strings.HasPrefix(got, want) || (got == "") != (want == "") || strings.Contains(got, "\n") {
			t.Errorf("%s warns %q, want once of %q", setting, got, want)
		}
	}
}

func TestReferencesToTheJobsFactsAndHadoopsDefaults(t *testing.T) {
	dir := launchIn(t, nil)
	job := planned(t, "-mapper cat -reducer NONE -output out -D a=${mapred.reduce.tasks} -D b=${io.sort.mb}${file.separator}${mapred.output.dir}")
	for _, want := range []string{"a=0", "b=100/file:" + dir + "/out"} {
		if !slices.Contains(job.Env, want) {
			t.Errorf("the variables lack %s: %q", want, job.Env)
		}
	}
	wantEqual(t, "what is kept for attempts", job.References, nil)
}

func TestInstalledProgramsStayInPlaceOnlyInALocalJob(t *testing.T) {
	dir := launchIn(t, map[string]string{"venv/bin/python*": "#!/bin/sh\n", "venv/pyvenv.cfg": "", "words": ""})
	const command = " -mapper env~A=1~venv/bin/python"
	wantEqual(t, "local", planned(t, "-files words"+command).Mapper.Stages, [][]string{{"env", "A=1", dir + "/venv/bin/python"}})
	wantEqual(t, "shipped whole", planned(t, "-files venv"+command).Mapper.Stages, [][]string{{"env", "A=1", "venv/bin/python"}})
	rehearsed := planned(t, "-D gostream.local.isolate=true"+command)
	if len(rehearsed.Shipped) != 1 || !strings.Contains(fmt.Sprint(rehearsed.Warnings), "-files venv") {
		t.Errorf("a rehearsal ships %v and warns %q", rehearsed.Shipped, rehearsed.Warnings)
	}
}

func TestShippedFileThatChangesAfterPlanningIsRefused(t *testing.T) {
	for name, change := range map[string]func() error{
		"nothing":   func() error { return nil },
		"rewritten": func() error { return os.Chtimes("hdfs/lib/m.py", time.Time{}, time.Now().Add(time.Hour)) },
		"added":     func() error { return os.WriteFile("hdfs/lib/new.py", nil, 0o600) },
	} {
		dir := launchIn(t, map[string]string{"hdfs/lib/m.py": "v1"})
		job := planned(t, "-D gostream.fs.hdfs.root="+dir+"/hdfs -files hdfs:///lib -mapper cat")
		files := mount.New(job.Files)
		version, err := versionOf(t.Context(), files, pathOf(job.Shipped[0].Source))
		job.ShippedVersions[job.Shipped[0].Source] = version // as for a job on a cluster
		if err := errors.Join(err, change()); err != nil {
			t.Fatal(err)
		}
		_, err = job.Localize(t.Context(), files, t.TempDir())
		if refused := strings.Contains(fmt.Sprint(err), "was changed after"); refused != (name != "nothing") || !refused && err != nil {
			t.Errorf("%s: got %v", name, err)
		}
		files.Close()
	}
}

func TestPartsNamedAfterTheirInputMayNotCollide(t *testing.T) {
	launchIn(t, nil)
	splits := []input.Split{{Pieces: []input.Piece{{Path: fsys.Local("/mon/log")}}}, {Pieces: []input.Piece{{Path: fsys.Local("/tue/log")}}}}
	for legs, want := range map[int]string{1: "log", 2: "mon/log", 5: "mon/log"} {
		job := planned(t, fmt.Sprint("-input in -output out -mapper cat -reducer NONE -outputformat MultipleTextOutputFormat -D ", trailingLegs, "=", legs))
		if name, err := job.PartName(splits[0]), job.CheckPartNames(splits); name != want || (err != nil) != (legs == 1) {
			t.Errorf("%d legs: %q, %v", legs, name, err)
		}
	}
}

func TestManyPropertiesGiveFewWarningsAndPlanningCanBeStopped(t *testing.T) {
	launchIn(t, nil)
	conf := genericopts.New()
	for i := range 50_000 {
		conf.Set(fmt.Sprint("p", i), "v")
	}
	if job, err := Build(t.Context(), conf); err != nil || len(job.Warnings) != maxWarnings+1 {
		t.Fatalf("got %v", err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Build(stopped, conf); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
