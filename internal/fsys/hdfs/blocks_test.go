//go:build cluster

package hdfs_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

func appendTo(t *testing.T, s fsystest.Site, p fsys.Path, content string) {
	t.Helper()
	w, err := s.Append(t.Context(), p)
	s.Must(err)
	_, err = io.WriteString(w, content)
	s.Must(errors.Join(err, w.Close()))
}

// expectRanges reads a file from offsets at and around the edges of chunks, cells and blocks, to its end and for a length.
func expectRanges(t *testing.T, files fsys.FS, p fsys.Path, content string) {
	t.Helper()
	for _, offset := range []int{0, 513, 1<<20 - 1, 2 << 20, len(content) - 1, len(content)} {
		for _, length := range []int{len(content) - offset, min(70_000, len(content)-offset)} {
			r, err := files.Open(fsys.WithReadLength(t.Context(), int64(length)), p, int64(offset))
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(io.LimitReader(r, int64(length)))
			if r.Close(); err != nil || string(got) != content[offset:offset+length] {
				t.Fatalf("%s from byte %d: got %d bytes that differ, of %d: %v", p, offset, len(got), length, err)
			}
		}
	}
}

func hostsOf(t *testing.T, s fsystest.Site, p fsys.Path) []string {
	blocks, err := s.Blocks(t.Context(), fsys.Info{Path: p, Size: 1})
	s.Must(err)
	return blocks[0].Hosts
}

func TestSecuredErasureCodedFilesAreReadWithDataNodesDown(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	content := fsystest.Noise(7<<20 + 12345)               // more than one block, and a last stripe that is not full
	policies := filepath.Join(t.TempDir(), "policies.xml") // of a site's own, which the NameNode spells out
	s.Must(os.WriteFile(policies, []byte(`<configuration><layoutversion>1</layoutversion>
		<schemas><schema id="old"><codec>rs-legacy</codec><k>3</k><m>2</m></schema></schemas>
		<policies><policy><schema>old</schema><cellsize>65536</cellsize></policy></policies></configuration>`), 0o644))
	env.Hadoop(t, "ec", "-addPolicies", "-policyFile", policies)
	for _, policy := range []string{"RS-3-2-1024k", "XOR-2-1-1024k", "RS-LEGACY-3-2-64k"} {
		s.Must(s.Mkdir(t.Context(), s.Root.Join(policy)))
		env.ErasureCode(t, s.Root.Join(policy).Path, policy)
		hadoopWrites(t, env, s.Root.Join(policy, "file"), content)
		hadoopWrites(t, env, s.Root.Join(policy, "small"), "row\n")
		expectRanges(t, s, s.Root.Join(policy, "file"), content)
	}
	rs, xor := s.Root.Join("RS-3-2-1024k", "file"), s.Root.Join("XOR-2-1-1024k", "file")
	// Hosts are listed by part, so these have data and not parity.
	first := hostsOf(t, s, xor)[0]
	second := slices.DeleteFunc(hostsOf(t, s, rs), func(host string) bool { return host == first })[0]
	env.StopDataNodeOn(t, first)
	expectRanges(t, s, xor, content)
	env.StopDataNodeOn(t, second)
	expectRanges(t, s, rs, content)
	expectRanges(t, s, s.Root.Join("RS-LEGACY-3-2-64k", "file"), content)
	if got := s.Read("RS-3-2-1024k/small"); got != "row\n" {
		t.Errorf("got %q", got)
	}

	writer, written := another(t, s, nil), s.Root.Join("RS-3-2-1024k", "ours")
	var warnings []string
	writer.Warn = func(text string) { warnings = append(warnings, text) }
	for _, p := range []fsys.Path{s.Root.Join("RS-3-2-1024k", "first"), written} {
		s.Must(fsys.WriteFile(t.Context(), writer, p, []byte(content)))
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "3 times their size, and not 1.7 times") {
		t.Errorf("the warnings are %q", warnings)
	}
	if info, err := s.Stat(t.Context(), written); info.Replication != 3 || hadoopReads(t, env, written) != content {
		t.Errorf("a file in the folder has %d replicas, or other bytes: %v", info.Replication, err)
	}
}

func TestSecuredADamagedReplicaIsPassedOver(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	content := s.Root.Path + fsystest.Noise(200_000)
	s.Write("file", content)
	var replicas []string
	filepath.WalkDir(env.Path("dfs/data"), func(path string, entry fs.DirEntry, err error) error {
		if info, err := os.Stat(path); err == nil && info.Size() == int64(len(content)) {
			if data, _ := os.ReadFile(path); string(data) == content {
				replicas = append(replicas, path)
			}
		}
		return nil
	})
	if len(replicas) != 3 {
		t.Fatalf("found the replicas %q", replicas)
	}
	for i, path := range replicas { // No replica is whole, so the reader has to change to another in mid-block.
		damaged := []byte(content)
		damaged[10+i*70_000] ^= 1
		s.Must(os.WriteFile(path, damaged, 0o644))
	}
	if s.Read("file") != content {
		t.Error("damaged bytes were handed out")
	}
}

func TestSecuredAFailedDataNodeIsReplacedInAWrite(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	content, p := fsystest.Noise(900_000), s.Root.Join("file")
	w, err := another(t, s, map[string]string{"dfs.client.block.write.replace-datanode-on-failure.best-effort": "false"}).Create(t.Context(), p)
	s.Must(err)
	_, err = io.WriteString(w, content[:300_000])
	s.Must(err)
	original := hostsOf(t, s, p)
	if begun := s.Read("file"); !strings.HasPrefix(content, begun) {
		t.Error("a file that is being written has other bytes")
	}
	env.StopDataNodeOn(t, original[0])
	env.StopDataNodeOn(t, original[1])
	_, err = io.WriteString(w, content[300_000:])
	s.Must(errors.Join(err, w.Close()))
	env.StopDataNodeOn(t, original[2])
	if s.Read("file") != content {
		t.Error("the new DataNode has other bytes")
	}
}

func TestSecuredAppends(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	content, p := fsystest.Noise(3<<20), s.Write("file", "")
	start := 0
	for _, end := range []int{0, 10, 10, 20, 512, 700, 1 << 20, 1<<20 + 5, 3 << 20} {
		appendTo(t, s, p, content[start:end])
		if start = end; s.Read("file") != content[:end] {
			t.Fatalf("wrong after an append up to byte %d", end)
		}
	}
	if blocks, err := s.Blocks(t.Context(), fsys.Info{Path: p, Size: 3 << 20}); len(blocks) != 3 || hadoopReads(t, env, p) != content {
		t.Errorf("Hadoop reads other bytes, or the blocks are %v: %v", blocks, err)
	}
	short := s.Write("short", "begun")
	w, err := s.Append(t.Context(), short)
	s.Must(err)
	if got := s.Read("short"); got != "begun" { // The NameNode's length now leaves the block out.
		t.Errorf("a file that is open for an append reads %q", got)
	}
	s.Must(w.Close())
	if _, err := s.Append(t.Context(), s.Root.Join("absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestSecuredAReaderNoticesAnotherFileUnderItsName(t *testing.T) {
	s, _ := securedSite(t, "hdfs")
	r, err := s.Open(fsys.WithReadLength(t.Context(), 10), s.Write("file", fsystest.Noise(3<<20)), 0)
	s.Must(err)
	defer r.Close()
	_, err = io.CopyN(io.Discard, r, 10)
	s.Must(err)
	s.Must(fsys.ReplaceFile(t.Context(), s, s.Root.Join("file"), bytes.Repeat([]byte("x"), 3<<20)))
	if rest, err := io.ReadAll(r); !errors.Is(err, fsys.ErrReplaced) {
		t.Errorf("read %d more bytes: %v", len(rest), err)
	}
}

func TestSecuredADefaultACLWinsOverTheUmask(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	strict := another(t, s, map[string]string{"fs.permissions.umask-mode": "u=rwx,g=,o="})
	s.Must(s.Mkdir(t.Context(), s.Root.Join("shared")))
	env.Hadoop(t, "fs", "-setfacl", "-m", "default:user:bob:rwx,default:other::r-x", s.Root.Join("shared").Path)
	for name, want := range map[string]fs.FileMode{"shared/dir": 0o775, "shared/file": 0o664, "dir": 0o700, "file": 0o600} {
		p := s.Root.Join(name)
		if p.Base() == "dir" {
			s.Must(strict.Mkdir(t.Context(), p))
		} else {
			s.Must(fsys.WriteFile(t.Context(), strict, p, nil))
		}
		if info, err := s.Stat(t.Context(), p); info.Mode.Perm() != want {
			t.Errorf("%s has the mode %v, want %v: %v", name, info.Mode, want, err)
		}
	}
}

func TestSecuredTheNameNodeTellsOfItselfAndItsLimits(t *testing.T) {
	s, env := securedSite(t, "hdfs")
	ctx, p := t.Context(), s.Root.Join("file")
	if interval, err := s.TrashInterval(ctx, p); interval != time.Hour {
		t.Errorf("trash is kept for %v: %v", interval, err)
	}
	if space, err := s.Space(ctx, p); space.Available <= 0 || space.Capacity < space.Used+space.Available {
		t.Errorf("the space is %+v: %v", space, err)
	}
	for _, action := range []fsys.SafeModeAction{fsys.SafeModeEnter, fsys.SafeModeLeave, fsys.SafeModeGet} {
		if on, err := s.SafeMode(ctx, p, action); on != (action == fsys.SafeModeEnter) || err != nil {
			t.Errorf("after action %d safe mode is %v: %v", action, on, err)
		}
	}

	s.Must(fsys.WriteFile(fsys.WithReplication(ctx, 1), s, p, []byte("x")))
	created, _ := s.Stat(ctx, p)
	s.Must(errors.Join(s.SetReplication(ctx, p, 2), s.SetAccessTime(ctx, p, time.UnixMilli(1234))))
	changed, _ := s.Stat(ctx, p)
	if accessed, err := s.AccessTime(ctx, p); accessed.UnixMilli() != 1234 || created.Replication != 1 || changed.Replication != 2 || changed.ModTime != created.ModTime {
		t.Errorf("%+v became %+v, read at %v: %v", created, changed, accessed, err)
	}
	bob := another(t, s, map[string]string{"gostream.proxy.user": "bob"})
	if read, write := bob.CheckAccess(ctx, p, 4), bob.CheckAccess(ctx, p, 2); read != nil || !errors.Is(write, fs.ErrPermission) {
		t.Errorf("a stranger's reading gives %v, and writing %v", read, write)
	}

	env.Hadoop(t, "dfsadmin", "-setSpaceQuota", "1k", s.Root.Path)
	if quota, err := s.Quota(ctx, s.Root); quota != (fsys.Quota{Names: -1, Bytes: 1024}) {
		t.Errorf("the quota is %+v: %v", quota, err)
	}
	if err := fsys.WriteFile(ctx, s, s.Root.Join("more"), []byte("x")); !errors.Is(err, syscall.EDQUOT) {
		t.Errorf("a write beyond the quota gave %v", err)
	}
}
