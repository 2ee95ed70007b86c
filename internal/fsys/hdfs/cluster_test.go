//go:build cluster

package hdfs_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

const fsShell = "org.apache.hadoop.fs.FsShell"

func newSite(t *testing.T) fsystest.Site {
	return fsystest.HDFS(t, "yarn", map[string]string{"dfs.blocksize": "1m"})
}

func TestClusterContract(t *testing.T) { fsystest.Contract(t, newSite) }

func TestClusterHadoopReadsWhatWeWrite(t *testing.T) {
	s, content := newSite(t), fsystest.Noise(2<<20+1000)
	p := s.Write("file", content)
	if got := clustertest.Load(t, "yarn").Java(t, fsShell, "-cat", p.String()); string(got) != content {
		t.Errorf("Hadoop read %d other bytes", len(got))
	}
	info, err := s.Stat(t.Context(), p)
	s.Must(err)
	blocks, err := s.Blocks(t.Context(), info)
	s.Must(err)
	if len(blocks) != 3 || blocks[2].Offset != 2<<20 || blocks[2].Length != 1000 || len(blocks[0].Hosts) == 0 || info.BlockSize != 1<<20 {
		t.Errorf("the blocks of %+v are %+v", info, blocks)
	}
}

func TestClusterLongListingsArePaged(t *testing.T) {
	s := newSite(t)
	var group errgroup.Group
	group.SetLimit(4)
	for i := range 1100 {
		group.Go(func() error { return s.MkdirAll(t.Context(), s.Root.Join(fmt.Sprintf("%04d", i))) })
	}
	s.Must(group.Wait())
	if entries, err := s.List(t.Context(), s.Root); len(entries) != 1100 || entries[1099].Path.Base() != "1099" {
		t.Errorf("got %d entries, %v", len(entries), err)
	}
}

func TestClusterPermissionsAreTheUsers(t *testing.T) {
	s := newSite(t)
	p := s.Write("private", "x")
	s.Must(s.Chmod(t.Context(), p, 0o600))
	stranger := mount.New(mount.Config{Properties: s.Properties, User: "stranger"})
	defer stranger.Close()
	_, readErr := fsys.ReadFile(t.Context(), stranger, p)
	for _, err := range []error{readErr, stranger.Mkdir(t.Context(), s.Root.Join("dir"))} {
		if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "HADOOP_USER_NAME") {
			t.Errorf("a stranger got %v", err)
		}
	}
	s.Must(s.Chown(t.Context(), p, "stranger", "guests"))
	if data, err := fsys.ReadFile(t.Context(), stranger, p); string(data) != "x" {
		t.Errorf("the new owner read %q, %v", data, err)
	}
}

// The stopped node is first in some of the pipelines and later in others, and some writers have only their block's end left to send.
func TestClusterWritesAndReadsOutliveADataNode(t *testing.T) {
	s, content := fsystest.HDFS(t, "yarn-ha", map[string]string{"dfs.blocksize": "8m"}), fsystest.Noise(9<<20)
	reader, err := s.Open(t.Context(), s.Write("before", content), 0)
	s.Must(err)
	defer reader.Close()
	_, err = io.CopyN(io.Discard, reader, 1000)
	s.Must(err)
	var writers []fsys.Writer
	for i := range 6 {
		w, err := s.Create(t.Context(), s.Root.Join(fmt.Sprint(i)))
		s.Must(err)
		_, err = io.WriteString(w, content[:i<<20+100])
		s.Must(err)
		writers = append(writers, w)
	}
	env := clustertest.Load(t, "yarn-ha")
	env.StopDataNode(t)
	for i, w := range writers {
		_, err = io.WriteString(w, content[i<<20+100:])
		s.Must(errors.Join(err, w.Close()))
		if s.Read(fmt.Sprint(i)) != content {
			t.Errorf("file %d is wrong", i)
		}
	}
	if rest, err := io.ReadAll(reader); string(rest) != content[1000:] {
		t.Errorf("the reader got %d bytes, %v", len(rest), err)
	}
	newcomer := fsystest.HDFS(t, "yarn-ha", nil)
	if newcomer.Write("after", content); newcomer.Read("after") != content {
		t.Error("a client that had not met the dead node wrote a wrong file")
	}
	if got := env.Java(t, fsShell, "-cat", s.Root.Join("3").String()); string(got) != content {
		t.Errorf("Hadoop read %d other bytes", len(got))
	}
}

func TestClusterWorkGoesOnAcrossAFailover(t *testing.T) {
	s, content := fsystest.HDFS(t, "yarn-ha", map[string]string{"dfs.blocksize": "1m"}), fsystest.Noise(3<<20)
	s.Write("before", "early")
	for round := range 2 {
		s.Read("before")
		w, err := s.Create(t.Context(), s.Root.Join("draft"))
		s.Must(err)
		_, err = io.WriteString(w, content[:1500_000])
		s.Must(err)
		clustertest.Load(t, "yarn-ha").FailOverNameNode(t)
		_, err = io.WriteString(w, content[1500_000:])
		s.Must(errors.Join(err, w.Close()))
		s.Must(s.Rename(t.Context(), s.Root.Join("draft"), s.Root.Join(fmt.Sprint(round))))
	}
	s.Expect(map[string]string{"before": "early", "0": content, "1": content})
}

func TestClusterAnObserverIsPassedOver(t *testing.T) {
	s, env := fsystest.HDFS(t, "yarn-ha", nil), clustertest.Load(t, "yarn-ha")
	env.FailOverNameNode(t)
	env.MakeObserver(t) // the one that this client is connected to
	defer env.FailOverNameNode(t)
	withPort := s.Root.Join("file")
	withPort.Host += ":8020"
	s.Must(s.Mkdir(t.Context(), s.Root.Join("dir")))
	s.Must(fsys.WriteFile(t.Context(), s, withPort, []byte("x")))
	if got := s.Read("file"); got != "x" {
		t.Errorf("got %q", got)
	}
}
