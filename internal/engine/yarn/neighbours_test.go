//go:build cluster

package yarn_test

import (
	"slices"
	"strings"
	"testing"
)

// startEndless starts a job with more brief maps than any test waits for.
func (s *site) startEndless(properties ...string) *job {
	s.write("in", strings.Repeat("row\n", 5000))
	s.write("gate", gateScript)
	s.run("fs", "-put", "in", s.hdfs+"/in")
	return s.start(append(defines(append(properties, "mapreduce.map.speculative=false")...), "-files", "gate",
		"-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-mapper", "gate m sleep 0.5", "-reducer", "NONE")...)
}

func TestClusterMakesRoomForAnotherQueueAndOnlyThen(t *testing.T) {
	// Beside an ApplicationMaster, the two nodes have room for three such workers.
	const large = "mapreduce.map.memory.mb=8192"
	big := newSite(t, "yarn").startEndless(large, "gostream.yarn.worker.keep.ms=0")
	if used := distinct(big.awaitVisits("m", 24), containerOf); len(used) != 3 {
		t.Errorf("alone on the cluster, the job used the containers %v", used)
	}

	s := newSite(t, "yarn")
	s.start(s.oneLine(large, "mapreduce.job.queuename=etl")...).wait(true)
	if log := big.read("log"); big.hasEnded() || !strings.Contains(log, "given back") || strings.Contains(log, "Lost a worker") {
		t.Errorf("the large job says\n%s", log)
	}
	big.await("the large job to get its room back", func() bool { return len(big.application().ContainerMB) == 4 })
}

func TestClusterGivesBackAWorkerThatIsToBePreempted(t *testing.T) {
	t.Parallel()
	j := newSite(t, "yarn").startEndless("mapreduce.job.running.map.limit=1")
	j.env.AnnouncePreemption(t, j.awaitVisits("m", 1)[0].container)
	j.await("a second worker", func() bool { return len(distinct(j.visits("m"), containerOf)) == 2 })
	if log := j.read("log"); strings.Contains(log, "Lost a worker") {
		t.Errorf("the worker did not leave between two tasks:\n%s", log)
	}
}

func TestClusterShipsOneCopyToEachNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	args := s.wordCount("mapreduce.map.memory.mb=1024", "mapreduce.map.speculative=false", "mapreduce.job.tags=Nightly")
	s.write("gate", strings.Replace(gateScript, "shift\n", "shift\n"+`echo "copy $(readlink tools) $NM_HOST" >>"$SITE/visits"`+"\n", 1))
	s.hold("m")
	j := s.start(args...)
	held := j.awaitVisits("m", wordCountMaps)
	if copies := distinct(s.visits("copy"), containerOf); len(copies) != len(distinct(held, hostOf)) {
		t.Errorf("the workers %v unpacked the archive to %v", held, copies)
	}
	home := "/tmp/hadoop-yarn/staging/*/.gostream/"
	if copies := strings.Fields(s.run("fs", "-stat", "%r", home+"binaries/*/*", home+".staging/"+j.id()+"/shipped/*/*")); !slices.Equal(slices.Compact(copies), []string{"10"}) {
		t.Errorf("the binaries and the shipped files have the replication %v", copies)
	}
	if tags := j.application().Tags; !slices.Equal(tags, []string{"nightly"}) {
		t.Errorf("YARN has the tags %q", tags)
	}
	s.release("m")
	j.wantWordCount()
}

func TestClusterAvoidsANodeManagerThatCannotBeReached(t *testing.T) {
	// The reducers need new containers, and too much room for one node.
	j, _ := newSite(t, "yarn").startHeld("m", "mapreduce.reduce.resource.memory=8Gi")
	j.env.CloseNodeManagerPort(t, j.application().MasterHost)
	j.hold("r")
	j.release("m")
	j.await("a failed start", func() bool { return strings.Contains(j.read("log"), "did not start") || j.hasEnded() })
	j.awaitVisits("r", 2)
	j.release("r")
	j.wantWordCount()
	if failures := strings.Count(j.read("log"), "did not start"); failures > 3 {
		t.Errorf("the node was tried %d times", failures)
	}
}

func TestClusterAsksForLabelsAndGPUs(t *testing.T) {
	const plain, fast = "127.0.0.2", "127.0.0.3"
	s := newSite(t, "yarn-ha")
	s.env.LabelNode(t, fast)
	args := s.wordCount("mapreduce.job.running.map.limit=2", "mapreduce.job.am.node-label-expression=fast",
		"mapreduce.map.node-label-expression=fast", "mapreduce.map.resource.yarn.io/gpu=2")
	s.hold("m")
	j := s.start(args...)
	j.awaitVisits("m", 2)
	if got := j.application(); got.GPUs != 4 || got.MasterHost != fast {
		t.Errorf("YARN shows %+v", got)
	}
	s.release("m")
	j.wantWordCount()
	if maps, reduces := distinct(s.visits("m"), hostOf), distinct(s.visits("r"), hostOf); !slices.Equal(maps, []string{fast}) || !slices.Equal(reduces, []string{plain}) {
		t.Errorf("maps ran on %v and reducers on %v", maps, reduces)
	}

	for property, want := range map[string]string{"yarn.io/gpu=99": "largest container has", "yarn.io/fpga=1": "not among the cluster's resource types"} {
		s := newSite(t, "yarn-ha")
		s.start(s.oneLine("mapreduce.map.resource."+property)...).wait(false, want)
	}
}

func TestClusterShuffleFitsAQuotaWithFewerCopies(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	s.write("in", "row\n")
	s.run("fs", "-put", "in", s.hdfs+"/in")
	s.run("fs", "-mkdir", s.hdfs+"/staging")
	// A file that is being written counts as a whole block of 128 MB for each copy.
	s.env.Hadoop(t, "dfsadmin", "-setSpaceQuota", "300m", s.hdfs+"/staging")
	args := append(defines("gostream.staging.dir="+s.hdfs+"/staging", "mapreduce.job.maps=1", "mapreduce.map.maxattempts=1", "mapreduce.map.speculative=false"),
		"-mapper", "cat", "-reducer", "cat")
	s.start(args...).wait(false, "gostream.staging.dir", "gostream.shuffle.replication")
	s.start(append(args, "-D", "gostream.shuffle.replication=1")...).wait(true, "Reduce output records=1\n")
}
