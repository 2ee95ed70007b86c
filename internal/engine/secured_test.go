//go:build cluster

package engine_test

import (
	"testing"

	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

func TestSecuredSuiteOnYARN(t *testing.T) {
	env := clustertest.Load(t, "yarn-kerberos")
	env.UseKerberos(t)
	program, err := enginetest.BuildProgram(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	properties := env.Properties(t)
	properties["gostream.cluster.binary"] = program
	enginetest.Run(t, enginetest.Target{Properties: properties, Staging: "/tmp/hadoop-yarn/staging/alice/.gostream/.staging"})
}
