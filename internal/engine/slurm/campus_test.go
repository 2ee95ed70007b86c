//go:build cluster

package slurm_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/testkit/enginetest"
)

// A campus is the cluster that testdata/campus.sh describes. Making it takes root, unshare, ip and bindfs.
type campus struct {
	dir string
	pid int // of a process in the login machine's namespaces
}

func startCampus(t *testing.T) campus {
	dir, err := os.MkdirTemp("", "gostream-campus-") // A plain user could not enter t.TempDir.
	s := &enginetest.Site{T: t, Dir: dir}
	s.Must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	s.Must(os.Chmod(dir, 0o755))
	run(s, "cp", program, "gostream")

	login := exec.Command("unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "sh", "testdata/campus.sh", dir)
	login.Stderr = os.Stderr
	lifeline, err := login.StdinPipe()
	s.Must(err)
	news, err := login.StdoutPipe()
	s.Must(err)
	s.Must(login.Start())
	t.Cleanup(func() { lifeline.Close(); login.Wait() })
	if line, _ := bufio.NewReader(news).ReadString('\n'); line != "ready\n" {
		t.Fatalf("the cluster did not start:\n%s\n%s", s.Read("slurmctld.log"), s.Read("n1.log"))
	}
	return campus{dir, login.Process.Pid}
}

// An account is a plain user's home folder on the campus. Its Site shows the folder as the file server does.
type account struct {
	*enginetest.Site
	campus campus
	home   string // as the machines mount it
}

func (c campus) newAccount(t *testing.T) account {
	t.Parallel()
	name := filepath.Base(t.Name())
	a := account{&enginetest.Site{T: t, Dir: filepath.Join(c.dir, "server", name)}, c, filepath.Join(c.dir, "home", name)}
	a.Write("in", "a\nb\nc\nd\n")
	a.Must(os.Chmod(a.Dir, 0o777))
	return a
}

// asRoot runs a command on the login machine, and returns what it prints.
func (a account) asRoot(words ...string) string {
	a.Helper()
	namespaces := fmt.Sprintf("/proc/%d/ns/", a.campus.pid)
	return run(a.Site, append([]string{
		"nsenter", "--net=" + namespaces + "net", "--mount=" + namespaces + "mnt", "--uts=" + namespaces + "uts", "--pid=" + namespaces + "pid_for_children",
		"env", "--chdir=" + a.home, "SLURM_CONF=" + a.campus.dir + "/slurm.conf", "HOME=" + a.home, "DIR=" + a.home, "XDG_STATE_HOME=", "TMPDIR=/tmp",
	}, words...)...)
}

// asUser is asRoot for the user nobody.
func (a account) asUser(words ...string) string {
	a.Helper()
	return a.asRoot(append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, words...)...)
}

func (a account) gostream(args ...string) string {
	a.Helper()
	return a.asUser(append([]string{a.campus.dir + "/gostream"}, args...)...)
}

// submit runs a job of four maps, one for each line of "in", and returns its log.
func (a account) submit(mapper string, more ...string) string {
	a.Helper()
	return a.gostream(append([]string{
		"-jt", "slurm", "-D", "mapreduce.job.name=" + filepath.Base(a.home), "-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.map.speculative=false",
		"-input", "in", "-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-output", "out", "-bareKeys",
		"-mapper", mapper, "-reducer", "uniq",
	}, more...)...)
}

// slurmID returns the id that Slurm has for the account's one job.
func (a account) slurmID() string {
	return a.asRoot("squeue", "--all", "--noheader", "--name="+filepath.Base(a.home), "--format=%i")
}

// wantCompleted checks the state in which Slurm's own log says that the account's job has ended.
func (a account) wantCompleted() {
	a.Helper()
	var match []string
	a.Await("Slurm's record of the job", func() bool {
		match = regexp.MustCompile(" Name=" + filepath.Base(a.home) + ` JobState=(\w+)`).FindStringSubmatch(a.Read("../../completed"))
		return match != nil
	})
	if match[1] != "COMPLETED" {
		a.Errorf("Slurm says %s", match[1])
	}
}

// onBothNodes returns a mapper that waits until maps have started on both nodes, and then runs script.
func (a account) onBothNodes(script string) string {
	a.Write("both.sh", `touch "$DIR/seen-$SLURMD_NODENAME"
for try in $(seq 600); do [ "$(ls "$DIR" | grep -c seen-)" = 2 ] && break; sleep 0.1; done
`+script)
	return "sh both.sh"
}

// Every case also shows that a plain user can work with a hidden partition, private nodes and a home on NFS.
func TestClusterOnACampus(t *testing.T) {
	if out, err := exec.Command("unshare", "--net", "--mount", "sh", "-c", ": <>/dev/fuse").CombinedOutput(); err != nil {
		t.Skipf("this needs root, on a machine that allows namespaces and FUSE: %v: %s", err, out)
	}
	c := startCampus(t)

	t.Run("addresses", func(t *testing.T) {
		a := c.newAccount(t)
		mapper := a.onBothNodes(`echo $SLURMD_NODENAME $(tr '\0' '\n' </proc/$PPID/cmdline | grep '^n1:')`)
		log := a.submit(mapper, "-D", "gostream.slurm.nodes=2", "-D", "yarn.app.mapreduce.am.job.client.port-range=6818,7000-7009")
		if got := a.Read("out/part-00000"); got != "n1 n1:7000\nn2 n1:7000\n" { // slurmd has the first port
			t.Errorf("the workers and their coordinator were %q\n%s", got, log)
		}
		a.wantCompleted()
	})

	t.Run("brief", func(t *testing.T) {
		a := c.newAccount(t)
		// The client cannot reach this coordinator, so it learns of the end only from the shared folder.
		log := a.submit("cat", "-D", "gostream.cluster.bind.all=false")
		id := regexp.MustCompile(`job_\d+_\d+`).FindString(log)
		if status := a.gostream("job", "-status", id); !strings.Contains(status, "SUCCEEDED") || !strings.Contains(status, "Map input records=4") {
			t.Errorf("the history says\n%s", status)
		}
		if a.wantCompleted(); len(a.Files(".gostream/.staging")) > 0 {
			t.Errorf("%d staged files are left", len(a.Files(".gostream/.staging")))
		}
	})

	t.Run("memory", func(t *testing.T) {
		a := c.newAccount(t)
		a.Write("alone.sh", `mkdir "$DIR/running" && sleep 0.3 && rmdir "$DIR/running" && echo "$SLURM_JOB_CPUS_PER_NODE CPUs"`)
		a.submit("sh alone.sh", "-D", "mapreduce.map.memory.mb=4096")
		if got := a.Read("out/part-00000"); got != "4 CPUs\n" {
			t.Errorf("Slurm granted %q, so the case shows nothing", got)
		}
	})

	t.Run("gpus", func(t *testing.T) {
		a := c.newAccount(t)
		mapper := a.onBothNodes("echo $SLURMD_NODENAME $SLURM_STEP_GPUS")
		log := a.submit(mapper, "-D", "gostream.slurm.nodes=2", "-D", "gostream.slurm.args=--gpus=3")
		if got := a.Read("out/part-00000"); got != "n1 0,1\nn2 0\n" {
			t.Errorf("the tasks had the GPUs %q\n%s", got, log)
		}

		a.asRoot("rm", "seen-n1", "seen-n2")
		log = a.asUser("salloc", "--quiet", "--nodes=2", "--gpus=fake:4", a.campus.dir+"/gostream", "-jt", "slurm", "-D", "mapreduce.job.maps=4",
			"-input", "in", "-output", "inside", "-bareKeys", "-mapper", mapper, "-reducer", "uniq")
		if got := a.Read("inside/part-00000"); got != "n1 0,1\nn2 0,1\n" {
			t.Errorf("inside an allocation, the tasks had the GPUs %q\n%s", got, log)
		}
	})

	t.Run("suspended", func(t *testing.T) {
		const silence = 5 * time.Second // Slurm takes two of these seconds to stop every process
		a := c.newAccount(t)
		a.Write("gate", "")
		a.Write("wait.sh", `touch "$DIR/waiting"; while [ -e "$DIR/gate" ]; do sleep 0.1; done; cut -f 2`)
		a.submit("sh wait.sh", "-background", "-D", fmt.Sprint("gostream.cluster.heartbeat.timeout.ms=", silence.Milliseconds()))
		a.Await("a map", func() bool { _, err := os.Stat(a.Dir + "/waiting"); return err == nil })
		a.asRoot("scontrol", "suspend", a.slurmID())
		time.Sleep(2 * silence)
		a.asRoot("scontrol", "resume", a.slurmID())
		a.OpenGate()
		if a.wantCompleted(); a.Read("out/part-00000") != "a\nb\nc\nd\n" {
			t.Errorf("the output is %q", a.Read("out/part-00000"))
		}
	})

	t.Run("forgotten", func(t *testing.T) {
		a := c.newAccount(t)
		a.submit("cat", "-background", "-D", "gostream.slurm.args=--hold")
		a.asRoot("scancel", a.slurmID())
		a.Await("Slurm to forget the job", func() bool {
			return a.asRoot("squeue", "--all", "--noheader", "--states=all", "--name=forgotten") == ""
		})
		a.submit("cut -f 2")
		if got := a.Read("out/part-00000"); got != "a\nb\nc\nd\n" {
			t.Errorf("the output is %q", got)
		}
	})
}
