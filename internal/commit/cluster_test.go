//go:build cluster

package commit_test

import (
	"context"
	"io/fs"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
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

// withoutUploadRights is a bucket whose keys may neither list nor abort uploads.
type withoutUploadRights struct{ fsystest.Site }

func (withoutUploadRights) AbortUpload(context.Context, fsys.Upload) error { return fs.ErrPermission }
func (withoutUploadRights) AbortUploads(context.Context, fsys.Path) error  { return fs.ErrPermission }

func TestClusterS3NeedsNoRightToListUploads(t *testing.T) {
	s := fsystest.S3(t, nil)
	s.Must(runJob(t.Context(), withoutUploadRights{s}, config(s.Root, false)))
	s.Expect(finished)
}
