//go:build cluster

package yarn_test

import (
	"crypto/rand"
	"os/exec"
	"strings"
	"testing"
)

func TestClusterPathsAreTheUsersOnBothEngines(t *testing.T) {
	t.Parallel()
	s, user := newSite(t, "yarn"), "guest"+rand.Text()
	s.env["HADOOP_USER_NAME"] = user
	t.Cleanup(func() {
		delete(s.env, "HADOOP_USER_NAME")
		s.run("fs", "-rm", "-r", "/user/"+user)
	})
	s.write("in", "row\n")
	s.write("file", "shipped\n")
	s.write("packed", "unpacked\n")
	s.must(exec.Command("tar", "-C", s.local, "-czf", s.local+"/a.tgz", "packed").Run())
	s.run("fs", "-mkdir", "-p", "data")
	s.run("fs", "-put", "in", "file", "a.tgz", "data")
	data := "hdfs:///user/" + user + "/data"
	for _, engine := range []string{"local", "yarn"} {
		s.run("-jt", engine, "-D", "mapreduce.job.maps=1", "-files", data+"/file", "-archives", data+"/a.tgz#a",
			"-input", "data/in", "-output", engine, "-mapper", "cat - file a/packed", "-bareKeys")
		part := "/user/" + user + "/" + engine + "/part-00000"
		if got, owner := s.run("fs", "-cat", part), s.run("fs", "-ls", part); got != "row\nshipped\nunpacked\n" || !strings.Contains(owner, " "+user+" ") {
			t.Errorf("%s wrote %q as %s", engine, got, owner)
		}
	}
}

func TestClusterJobsRunInErasureCodedFolders(t *testing.T) {
	t.Parallel()
	s := newSite(t, "yarn")
	s.env.ErasureCode(t, s.hdfs, "XOR-2-1-1024k")
	s.write("in", "row\n")
	s.env.Hadoop(t, "fs", "-put", s.local+"/in", s.hdfs+"/in")
	for _, engine := range []string{"local", "yarn"} {
		s.start("-jt", engine, "-D", "gostream.staging.dir="+s.hdfs, "-D", "mapreduce.job.maps=1", "-files", "hdfs://"+s.hdfs+"/in#shipped",
			"-mapper", "cat - shipped", "-bareKeys").wait(true, "is erasure-coded (XOR-2-1-1024k)")
		if got := s.env.Hadoop(t, "fs", "-cat", s.hdfs+"/out/part-00000"); got != "row\nrow\n" {
			t.Errorf("%s wrote %q", engine, got)
		}
		s.run("fs", "-rm", "-r", s.hdfs+"/out")
	}
}
