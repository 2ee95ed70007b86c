package clustertest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Properties returns the settings in a Hadoop cluster's configuration folder.
func (env Env) Properties(t testing.TB) map[string]string {
	t.Helper()
	properties := map[string]string{}
	for _, site := range []string{"core", "hdfs", "yarn", "mapred"} {
		text, err := os.ReadFile(filepath.Join(env["HADOOP_CONF_DIR"], site+"-site.xml"))
		if err != nil {
			t.Fatal(err)
		}
		var file struct {
			Properties []struct {
				Name  string `xml:"name"`
				Value string `xml:"value"`
			} `xml:"property"`
		}
		if err := xml.Unmarshal(text, &file); err != nil {
			t.Fatal(err)
		}
		for _, p := range file.Properties {
			properties[p.Name] = p.Value
		}
	}
	return properties
}

// UseKerberos gives this process the cluster's KDC and alice's ticket, until the test ends.
func (env Env) UseKerberos(t testing.TB) {
	for _, name := range []string{"KRB5_CONFIG", "KRB5CCNAME"} {
		t.Setenv(name, env[name])
	}
}

// Path returns the name of one of the servers' files, such as kerberos/alice.keytab.
func (env Env) Path(name string) string { return filepath.Join(env["HADOOP_CONF_DIR"], "..", name) }

// Java runs one of Hadoop's own main classes against the cluster, such as
// org.apache.hadoop.fs.FsShell, and returns its standard output.
func (env Env) Java(t testing.TB, class string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command("java", append([]string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-Djava.security.krb5.conf=" + env["KRB5_CONFIG"], class}, args...)...)
	cmd.Env = append(env.Environ(), "CLASSPATH="+env["MINICLUSTER_CLASSPATH"])
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("java %s %q: %v\n%s", class, args, err, &stderr)
	}
	return output
}

// Application is the ResourceManager's own record of a job.
type Application struct {
	Name, Queue string
	Priority    int
	FinalStatus string // UNDEFINED until the end
	Master      string // the ApplicationMaster's container
	MasterHost  string
	Tags        []string
	ContainerMB []int // the size of each container that it holds, smallest first
	GPUs        int   // of those containers together
}

// Application asks the active ResourceManager about an application.
func (env Env) Application(t testing.TB, id string) (app Application) {
	t.Helper()
	reply, err := http.Get(env["MINICLUSTER_CONTROL"] + "/application/" + id)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if err := json.NewDecoder(reply.Body).Decode(&app); err != nil {
		t.Fatal(err)
	}
	return app
}

// StopDataNode stops one DataNode until the test ends. As after a crash, the
// NameNode goes on believing in it.
func (env Env) StopDataNode(t testing.TB) { env.StopDataNodeOn(t, "127.0.0.2") }

// StopDataNodeOn is StopDataNode for the one on a host.
func (env Env) StopDataNodeOn(t testing.TB, host string) {
	env.inject(t, "stop-datanode", host)
	t.Cleanup(func() { env.inject(t, "start-datanode", host) })
}

// StopNodeManager stops the NodeManager on host, with its containers, until the test ends.
func (env Env) StopNodeManager(t testing.TB, host string) {
	env.inject(t, "stop-nodemanager", host)
	t.Cleanup(func() { env.inject(t, "start-nodemanager", host) })
}

// CloseNodeManagerPort makes the NodeManager on host refuse connections until the test ends, as behind a firewall.
// Its containers and its heartbeats go on.
func (env Env) CloseNodeManagerPort(t testing.TB, host string) {
	env.inject(t, "close-nodemanager-port", host)
	t.Cleanup(func() {
		env.inject(t, "stop-nodemanager", host)
		env.inject(t, "start-nodemanager", host)
	})
}

// LabelNode gives a node of a yarn-ha cluster the exclusive label "fast" until the test ends.
func (env Env) LabelNode(t testing.TB, host string) {
	env.inject(t, "label-node", host)
	t.Cleanup(func() { env.inject(t, "unlabel-node", host) })
}

// FailOverNameNode swaps the active and the standby NameNode of a yarn-ha cluster.
func (env Env) FailOverNameNode(t testing.TB) { env.inject(t, "failover-namenode", "") }

// FailOverResourceManager swaps the active and the standby ResourceManager of a yarn-ha cluster.
func (env Env) FailOverResourceManager(t testing.TB) { env.inject(t, "failover-resourcemanager", "") }

// KillContainer has SIGKILL sent to a container at its node's next heartbeat.
func (env Env) KillContainer(t testing.TB, id string) { env.inject(t, "kill-container", id) }

// PreemptContainer has the scheduler take a container back.
func (env Env) PreemptContainer(t testing.TB, id string) { env.inject(t, "preempt-container", id) }

// AnnouncePreemption has the scheduler ask for a container back. It never kills it.
func (env Env) AnnouncePreemption(t testing.TB, id string) { env.inject(t, "announce-preemption", id) }

// KillApplication does what an administrator's "yarn application -kill" does.
func (env Env) KillApplication(t testing.TB, id string) { env.inject(t, "kill-application", id) }

// MakeObserver turns the standby NameNode into an observer, until the next failover.
func (env Env) MakeObserver(t testing.TB) { env.inject(t, "observe-namenode", "") }

// ErasureCode gives a folder an erasure coding policy, such as XOR-2-1-1024k.
func (env Env) ErasureCode(t testing.TB, folder, policy string) {
	t.Helper()
	env.Hadoop(t, "ec", "-enablePolicy", "-policy", policy)
	env.Hadoop(t, "ec", "-setPolicy", "-path", folder, "-policy", policy)
}

// Encrypt makes an empty folder an encryption zone, with a new key of 256 bits.
func (env Env) Encrypt(t testing.TB, folder string) {
	t.Helper()
	key := strings.ToLower(rand.Text())
	env.Hadoop(t, "key", "create", key, "-size", "256")
	env.Hadoop(t, "crypto", "-createZone", "-keyName", key, "-path", folder)
}

// Hadoop runs Hadoop's own fs, ec, crypto, key or dfsadmin command as the superuser, and returns what it printed.
func (env Env) Hadoop(t testing.TB, words ...string) string {
	t.Helper()
	reply, err := http.Post(env["MINICLUSTER_CONTROL"]+"/hadoop", "", strings.NewReader(strings.Join(words, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	printed, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("hadoop %q: %v\n%s", words, err, printed)
	}
	return string(printed)
}

func (env Env) inject(t testing.TB, fault, argument string) {
	t.Helper()
	reply, err := http.Post(env["MINICLUSTER_CONTROL"]+"/"+fault+"/"+argument, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusNoContent {
		text, _ := io.ReadAll(reply.Body)
		t.Fatalf("%s %s: %s", fault, argument, text)
	}
}
