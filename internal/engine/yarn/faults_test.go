//go:build cluster

package yarn_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Tests that harm a whole cluster are not parallel, so they run alone.

// startHeld starts a word count and returns once all its attempts of a kind wait at the gate.
// Its containers are small, so that tests which wait side by side cannot fill the cluster.
func (s *site) startHeld(kind string, properties ...string) (*job, []visit) {
	s.Helper()
	args := s.wordCount(append(properties, "mapreduce.map.speculative=false", "mapreduce.reduce.speculative=false",
		"mapreduce.map.memory.mb=1024", "mapreduce.reduce.memory.mb=1024")...)
	s.hold(kind)
	j := s.start(args...)
	return j, j.awaitVisits(kind, map[string]int{"m": wordCountMaps, "r": reducers}[kind])
}

func TestClusterSurvivesAKilledWorker(t *testing.T) {
	t.Parallel()
	j, held := newSite(t, "yarn").startHeld("m")
	j.env.KillContainer(t, held[0].container)
	j.awaitVisits("m", len(held)+1)
	j.release("m")
	j.wantWordCount("Failed map tasks=1\n")
}

func TestClusterPreemptionIsNoFailure(t *testing.T) {
	t.Parallel()
	j, held := newSite(t, "yarn").startHeld("r", "mapreduce.reduce.maxattempts=1")
	j.env.PreemptContainer(t, held[0].container)
	j.awaitVisits("r", len(held)+1)
	j.release("r")
	j.wantWordCount("preempted")
}

func TestClusterSurvivesAKilledApplicationMaster(t *testing.T) {
	t.Parallel()
	j, held := newSite(t, "yarn").startHeld("r")
	journal := "/tmp/hadoop-yarn/staging/*/.gostream/.staging/" + j.id() + "/shuffle/journal/*"
	j.await("the maps to be in the journal", func() bool {
		entries, _ := j.command("fs", "-cat", journal).Output()
		return strings.Count(string(entries), "/shuffle/map-") >= wordCountMaps
	})
	j.env.KillContainer(t, j.application().Master)
	j.awaitVisits("r", len(held)+1)
	j.release("r")
	j.wantWordCount("6 of 6 maps had finished")
	if maps := len(j.visits("m")); maps != wordCountMaps {
		t.Errorf("%d maps ran", maps)
	}
}

func TestClusterCleansUpAfterItsLastApplicationMaster(t *testing.T) {
	t.Parallel()
	j, _ := newSite(t, "yarn").startHeld("r", "mapreduce.am.max-attempts=1")
	j.env.KillContainer(t, j.application().Master)
	j.wait(false, "mapreduce.am.max-attempts")
	j.awaitEnd("FAILED")
}

func TestClusterAvoidsABadNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	args := s.wordCount()
	// The node of the first attempt fails every attempt.
	s.write("gate", strings.Replace(gateScript, `exec "$@"`, `head -n 1 "$SITE/visits" | grep -q " $NM_HOST$" && exit 1; exec "$@"`, 1))
	s.start(args...).wantWordCount("Failed map tasks=")
}

func TestClusterBacksUpAStragglerAndReleasesIdleWorkers(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	args := s.wordCount()
	// The first attempt of the first map never ends, and the second waits at the gate.
	s.write("gate", strings.Replace(gateScript, "while", `case $mapreduce_task_attempt_id in
*_m_000000_0) exec sleep 600;;
*_m_000000_1) touch "$SITE/backup";;
*_m_*) exec "$@";;
esac
while`, 1))
	s.hold("m")
	j := s.start(args...)
	j.await("the backup", func() bool { _, err := os.Stat(s.local + "/backup"); return err == nil })
	j.await("only the ApplicationMaster and two workers", func() bool { return len(j.application().ContainerMB) == 3 })
	j.release("m")
	j.wantWordCount("Killed map tasks=")
}

func TestClusterSurvivesAStoppedNodeManager(t *testing.T) {
	j, held := newSite(t, "yarn").startHeld("r")
	j.env.StopNodeManager(t, held[0].host)
	j.awaitVisits("r", len(held)+1)
	j.release("r")
	j.wantWordCount()
}

func TestClusterSurvivesAStoppedDataNode(t *testing.T) {
	j, _ := newSite(t, "yarn").startHeld("m")
	j.env.StopDataNode(t)
	j.release("m")
	j.wantWordCount()
}

func TestClusterSurvivesFailovers(t *testing.T) {
	j, held := newSite(t, "yarn-ha").startHeld("m")
	master := j.application().Master
	j.env.FailOverResourceManager(t)
	j.env.FailOverNameNode(t)
	// The replacement for this worker has to come from the new ResourceManager.
	j.env.KillContainer(t, held[0].container)
	j.awaitVisits("m", len(held)+1)
	j.release("m")
	j.wantWordCount()
	if got := j.application().Master; got != master {
		t.Errorf("the ApplicationMaster moved from %s to %s", master, got)
	}
}

func TestClusterMemoryChecks(t *testing.T) {
	t.Parallel()
	t.Run("a job fits the smallest containers", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, "yarn-ha")
		args := s.wordCount("mapreduce.map.memory.mb=1024", "mapreduce.reduce.memory.mb=1024", "yarn.app.mapreduce.am.resource.mb=1024",
			"mapreduce.map.maxattempts=1", "mapreduce.reduce.maxattempts=1", "mapreduce.am.max-attempts=1")
		s.write("gate", strings.Replace(gateScript, `exec "$@"`, `"$@" && sleep 3`, 1)) // long enough to be measured
		s.start(args...).wantWordCount()
	})
	for want, expression := range map[string]string{"too much memory": `b"x" * (2100 << 20)`, "virtual memory": "mmap.mmap(-1, 4 << 30)"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "yarn-ha")
			args := s.oneLine("mapreduce.map.maxattempts=1")
			s.write("gate", fmt.Sprintf("#!/usr/bin/env python3\nimport mmap, time\nheld = %s\ntime.sleep(120)\n", expression))
			j := s.start(args...)
			j.wait(false, want, "mapreduce.map.memory.mb")
			j.awaitEnd("FAILED")
		})
	}
}
