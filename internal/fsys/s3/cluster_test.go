//go:build cluster

package s3_test

import (
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

func TestClusterContract(t *testing.T) {
	fsystest.Contract(t, func(t *testing.T) fsystest.Site {
		s := fsystest.S3(t, nil)
		t.Cleanup(func() {
			if open := s.OpenUploads(); open != nil {
				t.Errorf("uploads were left open: %q", open)
			}
		})
		return s
	})
}

func TestClusterContractThroughAFlakyProxy(t *testing.T) {
	fsystest.Contract(t, func(t *testing.T) fsystest.Site {
		t.Parallel()
		proxy := fsystest.FlakyS3(t)
		t.Cleanup(func() {
			if proxy.Faults.Load() == 0 {
				t.Error("the proxy failed no request")
			}
		})
		return fsystest.S3(t, map[string]string{"fs.s3a.endpoint": proxy.URL})
	})
}

func TestClusterAnUploadAppearsOnlyWhenCompleted(t *testing.T) {
	s := fsystest.S3(t, nil)
	contents := map[string]string{"out/empty": "", "out/large": fsystest.Noise(11 << 20), "out/lost": "x", "out2/other": "y"}
	uploads := map[string]fsys.Upload{}
	for name, content := range contents {
		w, err := s.StartUpload(t.Context(), s.Root.Join(name))
		s.Must(err)
		_, err = io.WriteString(w, content)
		s.Must(errors.Join(err, w.Close()))
		uploads[name] = w.Upload()
	}
	if _, err := s.Stat(t.Context(), s.Root.Join("out")); !errors.Is(err, fs.ErrNotExist) || len(uploads["out/large"].ETags) != 3 {
		t.Errorf("before completion, Stat gave %v and the uploads are %v", err, uploads)
	}
	for _, name := range []string{"out/empty", "out/large", "out/large"} {
		s.Must(s.CompleteUpload(t.Context(), uploads[name]))
	}
	s.Must(s.AbortUploads(t.Context(), s.Root.Join("out")))
	s.Must(s.AbortUpload(t.Context(), uploads["out/lost"]))
	if s.CompleteUpload(t.Context(), uploads["out/lost"]) == nil {
		t.Error("an aborted upload was completed")
	}
	if open := s.OpenUploads(); len(open) != 1 || !strings.HasSuffix(open[0], "out2/other") {
		t.Errorf("the open uploads are %q", open)
	}
	s.Expect(map[string]string{"out/empty": "", "out/large": contents["out/large"]})
}

// The server checks the signatures, which the added headers change.
func TestClusterEncryptedObjectsAreWrittenAndRead(t *testing.T) {
	key := base64.StdEncoding.EncodeToString([]byte(fsystest.Noise(32)))
	s := fsystest.S3(t, map[string]string{
		"fs.s3a.encryption.algorithm": "SSE-C", "fs.s3a.encryption.key": key, "fs.s3a.acl.default": "Private", "fs.s3a.requester.pays.enabled": "true",
	})
	want := map[string]string{"small": "x", "large": fsystest.Noise(6 << 20)}
	s.Write("large", want["large"])
	s.Write("small", want["small"])
	s.Expect(want)
	if _, err := fsys.ReadFile(t.Context(), fsystest.S3(t, nil), s.Root.Join("small")); err == nil {
		t.Error("an object was read without its key")
	}
}
