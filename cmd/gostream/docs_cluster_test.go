//go:build cluster

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/loopback"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

func TestClusterDocumentedCommands(t *testing.T) {
	program, err := enginetest.BuildProgram(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	loopback.HideAWS(t)
	folder := fsystest.S3(t, nil).Root
	for page, kind := range map[string]string{"docs/slurm.md": "slurm", "docs/s3.md": "s3"} {
		t.Run(page, func(t *testing.T) {
			home := t.TempDir()
			env := append(clustertest.Load(t, kind).Environ(),
				"HOME="+home, "BUCKET="+folder.Host+folder.Path, "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
			for _, s := range readTranscripts(t, page) {
				s.check(t, home, env...)
			}
		})
	}
}
