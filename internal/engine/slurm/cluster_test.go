//go:build cluster

package slurm_test

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

type properties = enginetest.Properties

// program is the gostream binary under test.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "gostream-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	if program, err = enginetest.BuildProgram(dir); err != nil {
		panic(err)
	}
	m.Run()
}

func target(t *testing.T) enginetest.Target {
	t.Setenv("SLURM_CONF", clustertest.Load(t, "slurm")["SLURM_CONF"])
	return enginetest.Target{
		Properties: properties{
			"mapreduce.framework.name": "slurm", "gostream.cluster.binary": program,
			"gostream.slurm.dir": "$DIR/shared 100%j", "gostream.slurm.nodes": "2", "gostream.slurm.cpus": "2",
		},
		Staging: "$DIR/shared 100%j/.staging",
	}
}

func newSite(t *testing.T) *enginetest.Site { return enginetest.NewSite(t, target(t)) }

// run runs a command that must succeed.
func run(s *enginetest.Site, words ...string) string {
	s.Helper()
	output, err := command(s, words...).CombinedOutput()
	if err != nil {
		s.Fatalf("%q: %v\n%s", words, err, output)
	}
	return strings.TrimSpace(string(output))
}

func command(s *enginetest.Site, words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = s.Dir, append(os.Environ(), "HOME="+s.Dir, "XDG_STATE_HOME="+s.Dir+"/state", "DIR="+s.Dir, "HADOOP_CONF_DIR=")
	return cmd
}

func awaitSlurmState(s *enginetest.Site, clusterID, want string) {
	s.Helper()
	s.Await("Slurm to show "+want, func() bool { return run(s, "squeue", "-h", "-t", "all", "-j", clusterID, "-o", "%T") == want })
}

// visitors returns the process ids of the gated commands by node.
func visitors(s *enginetest.Site) map[string][]int {
	byNode := map[string][]int{}
	for line := range strings.Lines(s.Read("visits")) {
		words := strings.Fields(line)
		pid, _ := strconv.Atoi(words[1])
		byNode[words[2]] = append(byNode[words[2]], pid)
	}
	return byNode
}

func setNodeDown(s *enginetest.Site, name string) {
	run(s, "scontrol", "update", "nodename="+name, "state=down", "reason=test")
	s.Cleanup(func() { run(s, "scontrol", "update", "nodename="+name, "state=resume") }) // the next job waits for it
}

func TestClusterSuite(t *testing.T) { enginetest.Run(t, target(t)) }

func TestClusterSuiteOnS3(t *testing.T) { enginetest.RunOnS3(t, target(t)) }

func TestClusterTwoNodesGiveTheLocalEnginesBytes(t *testing.T) {
	for name, c := range map[string]struct {
		fault    func(*enginetest.Site)
		attempts string
	}{
		"undisturbed":    {func(*enginetest.Site) {}, "1"},
		"a node is down": {func(s *enginetest.Site) { setNodeDown(s, "n2") }, "2"},
		"a worker is killed": {func(s *enginetest.Site) {
			stat, err := os.ReadFile("/proc/" + strconv.Itoa(visitors(s)["n2"][0]) + "/stat")
			s.Must(err)
			worker, err := strconv.Atoi(strings.Fields(string(stat))[3])
			s.Must(err)
			s.Must(syscall.Kill(worker, syscall.SIGKILL))
		}, "2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			rows := s.WriteRows(9)
			j := s.Start(properties{
				enginetest.Mapper: s.Gated("cat"), enginetest.Reducer: "cat", enginetest.Reduces: "3", "mapreduce.map.maxattempts": c.attempts,
			}, "")
			j.AwaitVisits(4)
			if nodes := slices.Sorted(maps.Keys(visitors(s))); !slices.Equal(nodes, []string{"n1", "n2"}) {
				t.Fatalf("maps run on %v", nodes)
			}
			c.fault(s)
			if c.attempts != "1" {
				s.Await("the loss to be told", func() bool { return j.Told(job.Notice, "Lost a worker on n2") })
			}
			s.OpenGate()
			end := j.Wait(job.Succeeded)
			awaitSlurmState(s, end.ClusterID, "COMPLETED")

			local := enginetest.NewSite(t, enginetest.Target{})
			local.WriteRows(9)
			local.Start(properties{enginetest.Reducer: "cat", enginetest.Reduces: "3"}, "").Wait(job.Succeeded)
			records := end.Counters[job.FrameworkGroup][job.MapInputRecords]
			if !maps.Equal(s.Files("out"), local.Files("out")) || records != int64(len(rows)) {
				t.Errorf("the output differs from the local engine's, with %d input records of %d", records, len(rows))
			}
		})
	}
}

func TestClusterKilledCoordinatorFailsCleanly(t *testing.T) {
	s := enginetest.NewS3Site(t, target(t), nil)
	j := s.StartUploading("cat")
	run(s.Site, "scancel", "--batch", "--signal=ABRT", j.Now().ClusterID)
	if end := j.Wait(job.Failed); !strings.Contains(end.Error, "coordinator ended early") || !strings.Contains(end.Error, "goroutine") {
		t.Errorf("failed with %q, which should quote the coordinator's log", end.Error)
	}
	s.ExpectOutput(nil)
}

func TestClusterLosingTheFirstNodeFailsCleanly(t *testing.T) {
	s := newSite(t)
	s.WriteRows(4)
	j := s.Start(properties{enginetest.Mapper: s.Gated("cat"), "gostream.slurm.args": "--no-requeue"}, "")
	j.AwaitVisits(4)
	setNodeDown(s, "n1")
	if end := j.Wait(job.Failed); !strings.Contains(end.Error, "first node went down") && !strings.Contains(end.Error, "NODE_FAIL") {
		t.Errorf("failed with %q", end.Error)
	}
}

func TestClusterRequeuedJobKeepsItsFinishedMaps(t *testing.T) {
	for name, requeue := range map[string]func(s *enginetest.Site, clusterID string){
		"on request": func(s *enginetest.Site, clusterID string) { run(s, "scontrol", "requeue", clusterID) },
		"with its only node down": func(s *enginetest.Site, clusterID string) {
			setNodeDown(s, run(s, "squeue", "-h", "-j", clusterID, "-o", "%B"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.Properties["gostream.slurm.nodes"] = "1"
			s.CheckRestartKeepsMaps(1, func(j *enginetest.Job) {
				id := j.Now().ClusterID
				requeue(s, id)
				awaitSlurmState(s, id, "PENDING")
				run(s, "scontrol", "update", "jobid="+id, "starttime=now") // or it would wait two minutes
			})
		})
	}
}

func TestClusterFoldersOfTheClusterAndOfTheNode(t *testing.T) {
	s := newSite(t)
	s.WriteRows(1)
	t.Setenv("SLURM_TMPDIR", s.Dir+"/node")
	s.Staging = `$DIR/it's a\b %j $x/.staging`
	s.Start(properties{"gostream.slurm.dir": path.Dir(s.Staging), "mapreduce.cluster.local.dir": "", enginetest.Mapper: "pwd"}, "").Wait(job.Succeeded)
	if got := s.Read("out/part-00000"); !strings.HasPrefix(got, s.Dir+"/node/") {
		t.Errorf("the task ran in %q", got)
	}
}

func TestClusterScancelEndsTheJobCleanly(t *testing.T) {
	s := newSite(t)
	s.WriteRows(2)
	j := s.Start(properties{enginetest.Mapper: s.Gated("cat")}, "")
	j.AwaitVisits(2)
	id := j.Now().ClusterID
	s.Must(j.Close())
	run(s, "scancel", id)
	awaitSlurmState(s, id, "CANCELLED")
	if s.CheckNotStaged(j.Plan); s.Files("out") != nil || len(s.Files("scratch")) > 0 {
		t.Error("files are left, with no client to remove them")
	}
	j.Reattach()
	if end := j.Wait(job.Killed); !strings.Contains(end.Error, "cancelled") {
		t.Errorf("ended with %q", end.Error)
	}
}

func TestClusterPendingJobShowsSlurmsReason(t *testing.T) {
	s := newSite(t)
	s.WriteRows(1)
	t.Setenv("SBATCH_WAIT", "1")
	t.Setenv("SBATCH_ARRAY_INX", "1-2")
	j := s.Start(properties{
		"gostream.slurm.args": "--hold", "mapreduce.job.name": "held", "mapreduce.job.queuename": "main",
		"gostream.slurm.time": "5", "gostream.slurm.memory.mb": "700",
	}, "")
	s.Await("the reason", func() bool { return j.Now().Waiting == "JobHeldUser" })
	now := j.Now()
	if shown := run(s, "squeue", "-h", "-j", now.ClusterID, "-o", "%j %P %D %C %m %l"); now.State != job.Prep || shown != "held main 2 4 700M 5:00" {
		t.Errorf("the job is %v, and Slurm shows %q", now.State, shown)
	}
	s.Must(j.Kill(t.Context()))
	j.Wait(job.Killed)
	awaitSlurmState(s, now.ClusterID, "CANCELLED")
}

func TestClusterRefusedSbatchGivesOneMessage(t *testing.T) {
	s := newSite(t)
	s.WriteRows(1)
	s.Must(engine.Check(t.Context(), s.Plan(nil)))
	for reason, setting := range map[string]properties{
		"Memory specification can not be satisfied": {"gostream.slurm.memory.mb": "999999"},
		"invalid partition specified: absent":       {"gostream.slurm.partition": "absent"},
		"unrecognized option '--no-such'":           {"gostream.slurm.args": "--no-such"},
	} {
		planned := s.Plan(setting)
		if err := engine.Check(t.Context(), planned); err == nil || !strings.Contains(err.Error(), "sbatch failed") {
			t.Errorf("a dry run with %v gave %v", setting, err)
		}
		_, err := engine.Submit(t.Context(), planned, engine.Streams{})
		if err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "\n") || s.Files("out") != nil {
			t.Errorf("%v gave %v", setting, err)
		}
		s.CheckNotStaged(planned)
	}
}

func TestClusterUsesTheAllocationThatItIsIn(t *testing.T) {
	s := newSite(t)
	s.WriteRows(4)
	s.Write("where.sh", `while [ "$(ls "$DIR" | grep -c seen-)" -lt 2 ]; do touch "$DIR/seen-$SLURMD_NODENAME"; sleep 0.1; done
echo "$SLURM_JOB_ID $SLURMD_NODENAME"`)
	s.Write("job.sh", "#!/bin/sh\n"+program+" -jt slurm -input in -mapper 'sh where.sh' -reducer uniq -bareKeys >result")
	id := run(s, "sbatch", "--parsable", "--nodes=2", "--time=3", "job.sh")
	s.Await("the batch job to end", func() bool { return run(s, "squeue", "-h", "-j", id) == "" })
	if got, want := s.Read("result"), id+" n1\n"+id+" n2\n"; got != want {
		t.Errorf("got %q, want %q\n%s", got, want, s.Read("slurm-"+id+".out"))
	}
}

func TestClusterCommandLine(t *testing.T) {
	s := newSite(t)
	s.WriteRows(1)
	j := []string{program, "-jt", "slurm", "-input", "in", "-output", "out", "-mapper", strings.ReplaceAll(s.Gated("cat"), "$DIR", s.Dir)}
	awaitVisits := func(n int) {
		s.Await("a map", func() bool { return len(visitors(s)["n1"])+len(visitors(s)["n2"]) == n })
	}

	id := regexp.MustCompile(`job_\d+_\d+`).FindString(run(s, append(j, "-background")...))
	awaitVisits(1)
	if list, shown := run(s, program, "job", "-list"), run(s, program, "job", "-status", id); !strings.Contains(list, id) || !strings.Contains(shown, "RUNNING") {
		t.Errorf("-list:\n%s\n-status:\n%s", list, shown)
	}
	run(s, program, "job", "-kill", id)
	if shown := run(s, program, "job", "-status", id); !strings.Contains(shown, "KILLED") {
		t.Errorf("-status:\n%s", shown)
	}

	interrupted := command(s, j...)
	s.Must(interrupted.Start())
	awaitVisits(2)
	s.Must(interrupted.Process.Signal(os.Interrupt))
	if interrupted.Wait() == nil || s.Files("out") != nil || len(s.Files(".gostream/.staging")) > 0 {
		t.Errorf("after Ctrl-C: %v, with %d staged files", interrupted.ProcessState, len(s.Files(".gostream/.staging")))
	}
	s.Await("Slurm's queue to empty", func() bool { return run(s, "squeue", "-h") == "" })
}
