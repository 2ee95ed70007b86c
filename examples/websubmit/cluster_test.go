//go:build cluster

package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
	"github.com/gostream/gostream/stream"
)

func TestClusterJobsOutliveTheService(t *testing.T) {
	env := clustertest.Load(t, "yarn")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	binary, err := enginetest.BuildProgram(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	fs := func(stdin string, args ...string) string {
		cmd := exec.Command(binary, append([]string{"fs"}, args...)...)
		cmd.Env, cmd.Stdin = env.Environ(), strings.NewReader(stdin)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("fs %q: %v: %s", args, err, output)
		}
		return string(output)
	}
	root := "/tmp/" + filepath.Base(filepath.Dir(t.TempDir()))
	fs("to be or not to be\n", "-put", "-", root+"/my books/hamlet")
	defer fs("", "-rm", "-r", root)

	fromFolder, err := genericopts.LoadDir(env["HADOOP_CONF_DIR"])
	if err != nil {
		t.Fatal(err)
	}
	fromFolder.Set("gostream.cluster.binary", binary)
	first, ids := service{fromFolder, root}, map[string]string{}
	for _, output := range []string{"a", "b", "doomed"} {
		r := call(t, first, "POST", "/jobs", fmt.Sprintf(`{"input": "my books", "output": %q}`, output), http.StatusAccepted)
		if r.Engine != "yarn" || r.State.Ended() {
			t.Fatalf("submitted %+v", r.Status)
		}
		ids[output] = r.ID
	}
	if r := call(t, first, "DELETE", "/jobs/"+ids["doomed"], "", http.StatusOK); r.State != stream.Killed {
		t.Errorf("after the kill: %+v", r.Status)
	}
	if r := call(t, first, "POST", "/jobs", `{"input": "absent", "output": "c"}`, http.StatusNotFound); !strings.Contains(r.Error, "absent") {
		t.Errorf("missing input: %s", r.Error)
	}

	// The next service has none of the first one's records, and only the two addresses.
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	second := service{genericopts.New(), root}
	for _, name := range []string{"fs.defaultFS", "yarn.resourcemanager.address"} {
		second.conf.Set(name, env.Properties(t)[name])
	}
	for _, output := range []string{"a", "b"} {
		r := call(t, second, "GET", "/jobs/"+ids[output]+"?wait", "", http.StatusOK)
		if r.State != stream.Succeeded || r.Counters["Map-Reduce Framework"]["Map output records"] != 6 {
			t.Errorf("ended as %+v: %s", r.Status, r.Error)
		}
		if got := fs("", "-cat", root+"/"+output+"/part-*"); got != "be\t2\nnot\t1\nor\t1\nto\t2\n" {
			t.Errorf("counted %q", got)
		}
	}
	call(t, second, "GET", "/jobs/job_1_0001", "", http.StatusNotFound)

	other, err := stream.Submit(t.Context(), stream.Job{Conf: fromFolder, Input: []string{root + "/a"}, Output: root + "/other", Mapper: "sleep 60"})
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	defer other.Kill(t.Context())
	call(t, second, "DELETE", "/jobs/"+other.ID(), "", http.StatusNotFound)
}
