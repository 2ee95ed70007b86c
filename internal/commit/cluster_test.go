//go:build cluster

package commit_test

import (
	"testing"

	"github.com/gostream/gostream/internal/testkit/fsystest"
)

func TestClusterHDFS(t *testing.T) {
	suite(t, func(t *testing.T) fsystest.Site { return fsystest.HDFS(t, "yarn", nil) })
}

func TestClusterS3(t *testing.T) {
	suite(t, func(t *testing.T) fsystest.Site {
		t.Parallel() // the server makes racing writers wait for seconds
		s := fsystest.S3(t, nil)
		t.Cleanup(func() {
			if open := s.OpenUploads(); open != nil {
				t.Errorf("uploads were left open: %q", open)
			}
		})
		return s
	})
}
