//go:build cluster

package kerberos

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/hadooprpc/sasl"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// The KDC is real and keeps the true time, while the client runs on synctest's clock.
func TestSecuredAWrongClockOrAnOldTicketGetsOneLineOfAdvice(t *testing.T) {
	env := clustertest.Load(t, "yarn-kerberos")
	env.UseKerberos(t)
	profile, err := os.ReadFile(env["KRB5_CONFIG"])
	if err != nil {
		t.Fatal(err)
	}
	useProfile(t, strings.ReplaceAll(string(profile), "localhost", "127.0.0.1")) // No name can be looked up on that clock.
	for _, c := range []struct {
		ahead                 time.Duration
		keytab, service, want string
	}{
		{time.Hour, "", "hdfs", "clock skew"},
		{-time.Hour, "", "hdfs", "clock skew"},
		{time.Hour, env.Path("kerberos/alice.keytab"), "hdfs", "clock skew"},
		{72 * time.Hour, "", "hdfs", "the Kerberos ticket of alice@EXAMPLE.COM expired at"},
		{0, "", "nobody", "knows no principal nobody/localhost@EXAMPLE.COM"},
	} {
		then := time.Now().Add(c.ahead)
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(then))
			login, err := Open(c.keytab, "")
			if err == nil {
				_, err = login.Mechanism(c.service+"/localhost@EXAMPLE.COM", sasl.Policy{})
			}
			expectLine(t, err, c.want)
		})
	}
}
