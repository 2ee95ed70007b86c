package shims

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestLaunchersBecomeCommands(t *testing.T) {
	for line, want := range map[string]Launch{
		"gostream":                                        {Words: []string{"streaming"}},
		"gostream -mapper cat":                            {Words: []string{"streaming", "-mapper", "cat"}},
		"gostream jar Streaming.jar":                      {Words: []string{"streaming"}, Hadoop: true},
		"/h/bin/hdfs dfs -ls":                             {Words: []string{"dfs", "-ls"}, Hadoop: true},
		"mapred streaming DumpTB in":                      {Words: []string{"dumptb", "in"}, Hadoop: true},
		"yarn --config etc --loglevel WARN jar streaming": {Words: []string{"streaming"}, Hadoop: true, ConfDir: "etc"},
	} {
		if got, err := Translate(strings.Fields(line)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", line, got, err, want)
		}
	}
}

func TestOnlyTheJarsOwnNameCounts(t *testing.T) {
	_, err := Translate([]string{"hadoop", "jar", "/opt/streaming/pig.jar"})
	if err == nil || !strings.Contains(err.Error(), "pig.jar") {
		t.Errorf("got %v, want the jar refused by name", err)
	}
}

func TestInstallFollowsAMovedProgram(t *testing.T) {
	home := t.TempDir()
	for _, program := range []string{"/old/gostream", "/new/gostream"} {
		if err := (Home{Dir: home, Program: program}).Install(); err != nil {
			t.Fatal(err)
		}
		if target, _ := os.Readlink(filepath.Join(home, "bin", "yarn")); target != program {
			t.Errorf("yarn leads to %q, want %q", target, program)
		}
	}
}

func TestInstallSparesARealHadoop(t *testing.T) {
	home := t.TempDir()
	script := filepath.Join(home, "bin", "mapred")
	if err := os.Mkdir(filepath.Dir(script), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(script, []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := (Home{Dir: home, Program: "/bin/gostream"}).Install(); err == nil || !strings.Contains(err.Error(), script) {
		t.Errorf("got %v, want a refusal that names %s", err, script)
	}
	if entries, _ := os.ReadDir(filepath.Dir(script)); len(entries) != 1 {
		t.Errorf("bin holds %d entries, want it untouched", len(entries))
	}
}

func TestAUsersFolderDoesNotBecomeTheStandIn(t *testing.T) {
	for _, names := range []string{"hdfs/notes", "hdfs/notes hdfs.version", "hdfs.version"} {
		home := Home{Dir: t.TempDir(), Program: "/bin/gostream", StandIn: true, User: "ann"}
		for name := range strings.FieldsSeq(names) {
			file := filepath.Join(home.Dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte("3.4.2\n"), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		if err := home.Install(); err == nil || !strings.Contains(err.Error(), "did not make") {
			t.Errorf("with %s, got %v, want a refusal", names, err)
		}
	}
}
