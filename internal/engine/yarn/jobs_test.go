//go:build cluster

package yarn_test

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/testkit/conformance"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

func TestClusterOutputEqualsTheLocalEngines(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	// No node has room for all the maps, so both must take part.
	args := s.wordCount("mapreduce.job.name=count $HOME's words", "mapreduce.job.queuename=etl", "mapreduce.job.priority=HIGH", "mapreduce.map.memory.mb=3072",
		"mapreduce.map.speculative=false")
	s.hold("m")
	j := s.start(args...)
	j.awaitVisits("m", 2)
	j.await("maps on both nodes", func() bool { return len(distinct(s.visits("m"), hostOf)) == 2 })
	if got := j.application(); got.Name != "count $HOME's words" || path.Ext("."+got.Queue) != ".etl" || got.Priority != 4 || got.FinalStatus != "UNDEFINED" {
		t.Errorf("YARN shows %+v", got)
	}
	if sizes := j.application().ContainerMB; sizes[0] != 2048 || sizes[1] != 3072 || sizes[len(sizes)-1] != 3072 {
		t.Errorf("the ApplicationMaster and the workers have %v MB", sizes)
	}
	s.release("m")
	j.wantWordCount(fmt.Sprintf("Launched map tasks=%d\n", wordCountMaps), "map 100% reduce 100%")

	want := s.read("want/part-00000") + s.read("want/part-00001") + s.read("want/part-00002")
	if got := s.env.Java(t, "org.apache.hadoop.fs.FsShell", "-cat", s.hdfs+"/out/part-*"); string(got) != want {
		t.Errorf("Hadoop's client reads %.200q", got)
	}
}

// oneLine puts a line on HDFS, and returns the arguments of a job that copies it through the gate.
func (s *site) oneLine(properties ...string) []string {
	s.write("in", "row\n")
	s.write("gate", gateScript)
	s.run("fs", "-put", "in", s.hdfs+"/in")
	return append(defines(append(properties, "mapreduce.job.maps=1")...), "-files", "gate", "-mapper", "gate m cat", "-reducer", "NONE")
}

func TestClusterFailureReachesTheConsole(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	args := s.oneLine("mapreduce.map.maxattempts=2")
	s.write("gate", strings.Replace(gateScript, `exec "$@"`, "echo the cause >&2; exit 3", 1))
	j := s.start(args...)
	j.wait(false, "the cause")
	j.awaitEnd("FAILED")
	if n := len(s.visits("m")); n != 2 {
		t.Errorf("%d attempts, want 2", n)
	}
	for _, id := range []string{j.id(), j.applicationID()} {
		s.must(os.RemoveAll(s.local + "/state")) // as on another machine
		if got := s.run("job", "-status", id); !strings.Contains(got, "FAILED") {
			t.Errorf("status: %s", got)
		}
		if got := s.run("job", "-logs", id); !strings.Contains(got, "the cause") {
			t.Errorf("logs: %s", got)
		}
	}
}

func TestClusterInterruptKillsTheApplication(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	s.hold("m")
	j := s.start(s.oneLine()...)
	j.awaitVisits("m", 1)
	s.must(j.cmd.Process.Signal(os.Interrupt))
	j.wait(false)
	j.awaitEnd("KILLED")
}

func TestClusterJobKilledThroughYARNIsCleanedUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	s.hold("m")
	j := s.start(s.oneLine()...)
	j.awaitVisits("m", 1)
	j.env.KillApplication(t, j.applicationID())
	j.wait(false, "KILLED")
	j.awaitEnd("KILLED")
}

func TestClusterBackgroundJobIsListedAndKilled(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	s.hold("m")
	j := s.start(append(s.oneLine(), "-background")...)
	j.wait(true)
	j.await("the map", func() bool { return len(s.visits("m")) > 0 })
	s.must(os.RemoveAll(s.local + "/state")) // as on another machine
	if got := s.run("job", "-list"); !strings.Contains(got, j.id()) {
		t.Errorf("list: %s", got)
	}
	if got := s.run("job", "-status", j.id()); !strings.Contains(got, "RUNNING") {
		t.Errorf("status: %s", got)
	}
	s.run("job", "-kill", j.applicationID())
	j.awaitEnd("KILLED")
}

func TestClusterNodesOfAnotherCPUAskForTheirBinary(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	const machineOffset = 18
	header := make([]byte, 4096)
	file, err := os.Open(program)
	s.must(err)
	defer file.Close()
	_, err = io.ReadFull(file, header)
	s.must(err)
	binary.LittleEndian.PutUint16(header[machineOffset:], uint16(elf.EM_VAX))
	s.write("for-vax", string(header))
	j := s.start(s.oneLine("gostream.cluster.binary=for-vax", "mapreduce.am.max-attempts=1")...)
	j.wait(false, "set gostream.cluster.binary to a gostream built for the nodes")
	j.awaitEnd("FAILED")
}

func TestClusterNeedsOnlyTwoAddresses(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	s.write("in", "b\na\n")
	s.run("fs", "-put", "in", s.hdfs+"/in")
	cmd := s.command("-fs", s.properties["fs.defaultFS"], "-jt", s.properties["yarn.resourcemanager.address"],
		"-input", s.hdfs+"/in", "-mapper", "cat", "-reducer", `sh -c 'cat; echo ${CONTAINER_ID%%_*}'`)
	cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR=")
	if got, err := cmd.CombinedOutput(); err != nil || string(got) != "a\t\nb\t\ncontainer\t\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestClusterTasksWorkOnTheNodeManagersDisks(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	args := s.oneLine("mapreduce.cluster.local.dir=" + s.local)
	s.write("gate", "#!/bin/sh\npwd -P\n")
	j := s.start(args...)
	j.wait(true)
	if got := s.run("fs", "-cat", s.hdfs+"/out/part-00000"); !strings.Contains(got, "/appcache/"+j.applicationID()+"/") {
		t.Errorf("the task ran in %s", got)
	}
}

func TestClusterReusesWorkersWithinTheRunningLimit(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	s.start(s.wordCount("mapreduce.job.running.map.limit=2", "mapreduce.job.running.reduce.limit=1")...).wantWordCount()
	maps, reduces := distinct(s.visits("m"), containerOf), distinct(s.visits("r"), containerOf)
	if len(maps) > 2 || len(reduces) > 2 {
		t.Errorf("maps ran in %v and reducers in %v", maps, reduces)
	}
}

// YARN passes over a preferred node whose heartbeat is late, so a rare miss is no fault.
// It is not parallel, as other jobs bring heartbeats out of turn.
func TestClusterMapsRunWhereTheirBlocksAre(t *testing.T) {
	const lead, jobs = 5, 15
	hits, misses := 0, 0
	for i := 0; i < jobs && hits < misses+lead; i++ {
		s, host := newSite(t, "yarn"), []string{"127.0.0.2", "127.0.0.3"}[i%2]
		args := s.oneLine()
		s.moveInputTo(host)
		j := s.start(args...)
		if j.wait(true); s.visits("m")[0].host == host {
			hits++
			j.wait(true, "Data-local map tasks=1")
		} else {
			misses++
		}
	}
	if t.Logf("%d maps ran beside their block and %d did not", hits, misses); hits < misses+lead {
		t.Fail()
	}
}

// moveInputTo writes the input until its only replica is on host.
func (s *site) moveInputTo(host string) {
	files := mount.New(mount.Config{Properties: s.properties, User: "reader"})
	defer files.Close()
	input, err := files.Qualify(s.hdfs + "/in")
	s.must(err)
	s.await("a block on "+host, func() bool {
		s.run("fs", "-D", "dfs.replication=1", "-put", "-f", "in", input.Path)
		info, err := files.Stat(s.Context(), input)
		s.must(err)
		blocks, err := files.Blocks(s.Context(), info)
		s.must(err)
		return blocks[0].Hosts[0] == host
	})
}

func TestClusterRefusalsNameTheCause(t *testing.T) {
	t.Parallel()
	nameNode := strings.TrimPrefix(clustertest.Load(t, "yarn").Properties(t)["fs.defaultFS"], "hdfs://")
	for name, c := range map[string]struct{ property, want string }{
		"queue":  {"mapreduce.job.queuename=absent", "absent"},
		"memory": {"mapreduce.map.memory.mb=99999", "mapreduce.map.memory.mb is 99999"},
		"port":   {"yarn.resourcemanager.address=" + nameNode, "not the ResourceManager's port"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "yarn")
			s.start(s.oneLine(c.property, "yarn.app.mapreduce.am.staging-dir="+s.hdfs+"/staging")...).wait(false, c.want)
			if left := s.run("fs", "-ls", "-R", s.hdfs); strings.Contains(left, ".staging/") || strings.Contains(left, "/out") {
				t.Errorf("left behind:\n%s", left)
			}
		})
	}
}

func TestClusterDryRunRefusesWhatSubmissionWould(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	args := append(s.oneLine(), "-dryRun")
	s.start(args...).wait(true, "yarn")
	for property, want := range map[string]string{
		"mapreduce.map.memory.mb=99999":  "largest container",
		"mapreduce.job.priority=soon":    "VERY_HIGH",
		"gostream.cluster.binary=absent": "no such file",
		"yarn.resourcemanager.address=" + strings.TrimPrefix(s.properties["fs.defaultFS"], "hdfs://"): "not the ResourceManager's port",
	} {
		s.start(append(defines(property), args...)...).wait(false, want)
	}
}

// The cases look at their output with ordinary tools, so their input and output are local.
// The nodes share this disk. Shipped files and the shuffle pass through HDFS.
// Starting containers is most of the cost, so each job has one worker.
func TestClusterConformance(t *testing.T) {
	t.Parallel()
	properties := clustertest.Load(t, "yarn").Properties(t)
	suite := conformance.Suite{
		Root:    "../../../testdata/conformance",
		Program: program,
		Env:     []string{"RESOURCE_MANAGER=" + properties["yarn.resourcemanager.address"], "STAGING=" + properties["fs.defaultFS"] + "/tmp/hadoop-yarn/staging"},
		Prelude: `stream() {
			"$STREAM" -jt "$RESOURCE_MANAGER" -D "yarn.app.mapreduce.am.staging-dir=$STAGING" \
				-D mapreduce.job.running.map.limit=1 -D mapreduce.job.running.reduce.limit=1 "$@" >"$STDOUT" 2>"$LOG" || { echo "exit $?"; return; }
			grep -q 'Submitted application application_' "$LOG" && echo 'exit 0'
		}`,
	}
	for _, name := range suite.Cases(t) {
		switch path.Dir(name) {
		case "hadoop/keys", "hadoop/cache", "hadoop/jobs":
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				suite.Run(t, name)
			})
		}
	}
}
