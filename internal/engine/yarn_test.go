//go:build cluster

package engine_test

import (
	"testing"

	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// onYARN runs jobs as a user who is not the cluster's administrator.
func onYARN(t *testing.T) enginetest.Target {
	properties := clustertest.Load(t, "yarn").Properties(t)
	program, err := enginetest.BuildProgram(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	properties["mapreduce.framework.name"], properties["gostream.cluster.binary"] = "yarn", program
	t.Setenv("HADOOP_USER_NAME", "suite")
	return enginetest.Target{Properties: properties, Staging: "/tmp/hadoop-yarn/staging/suite/.gostream/.staging"}
}

func TestClusterSuiteOnYARN(t *testing.T) { enginetest.Run(t, onYARN(t)) }

func TestClusterS3OnYARN(t *testing.T) { enginetest.RunOnS3(t, onYARN(t)) }

func TestClusterEveryFormatOnHDFS(t *testing.T) {
	enginetest.NewSite(t, onYARN(t)).ReadEveryFormat(fsystest.HDFS(t, "yarn", nil))
}
