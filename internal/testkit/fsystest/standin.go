package fsystest

import (
	"testing"

	"github.com/gostream/gostream/internal/fsys/standin"
)

// StandIn returns a site on a stand-in HDFS.
func StandIn(t testing.TB) Site {
	return remoteSite(t, map[string]string{standin.Property: t.TempDir()}, "hdfs:///tmp/site")
}
