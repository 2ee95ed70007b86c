//go:build cluster

package slurm_test

import (
	"testing"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// The nodes get neither the keytab's name nor a ticket, so only the staged tokens can let them in.
func TestClusterJobsReachASecuredHDFSWithTokens(t *testing.T) {
	env, s := clustertest.Load(t, "yarn-kerberos"), newSite(t)
	t.Setenv("KRB5_CONFIG", env["KRB5_CONFIG"])
	t.Setenv("KRB5CCNAME", s.Dir+"/absent")
	hdfs := fsystest.HDFS(t, "yarn-kerberos", map[string]string{"gostream.kerberos.keytab": env.Path("kerberos/alice.keytab")})
	settings := properties{jobflags.InputProperty: hdfs.Write("in", "b\t1\na\t2\n").Path, jobflags.OutputProperty: hdfs.Root.Join("out").Path}
	for name, value := range hdfs.Properties {
		if name != "mapreduce.framework.name" {
			settings[name] = value
		}
	}
	s.Start(settings, "").Wait(job.Succeeded)
	if got := hdfs.Read("out/part-00000"); got != "a\t2\nb\t1\n" {
		t.Errorf("the job wrote %q", got)
	}
}
