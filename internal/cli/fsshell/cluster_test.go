//go:build cluster

package fsshell_test

import (
	"testing"

	"github.com/gostream/gostream/internal/testkit/fsystest"
)

func TestClusterHDFS(t *testing.T) {
	replayAll(t, func(t *testing.T) fsystest.Site { return fsystest.HDFS(t, "yarn", nil) }, "read", "change", "folders", "find", "times")
	replayAll(t, func(t *testing.T) fsystest.Site {
		return fsystest.HDFS(t, "yarn", map[string]string{"fs.trash.interval": "60"})
	}, "hdfs")
}

func TestClusterS3(t *testing.T) {
	replayAll(t, func(t *testing.T) fsystest.Site { return fsystest.S3(t, nil) }, "read", "change", "find", "s3")
}
