//go:build cluster

package s3_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/loopback"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

func TestClusterLocalJobs(t *testing.T) { enginetest.RunOnS3(t, enginetest.Target{}) }

// user runs the command with the test server's variables, and a local folder as home.
type user struct {
	*enginetest.Site
	bucket  fsystest.Site
	program string
	env     clustertest.Env
}

// command returns gostream with these words, in which $S3 stands for the user's folder in the bucket.
func (u user) command(words ...string) *exec.Cmd {
	cmd := exec.Command(u.program)
	for _, word := range words {
		cmd.Args = append(cmd.Args, strings.NewReplacer("$S3", u.bucket.Root.String(), "$DIR", u.Dir).Replace(word))
	}
	cmd.Dir = u.Dir
	cmd.Env = append(u.env.Environ(), "HOME="+u.Dir, "XDG_STATE_HOME=", "HADOOP_CONF_DIR=", "TMPDIR="+u.Dir, "DIR="+u.Dir)
	return cmd
}

// run returns all that a command prints, which must end with the status want.
func (u user) run(want int, words ...string) string {
	u.Helper()
	cmd := u.command(words...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != want {
		u.Fatalf("%q gave %v, want status %d\n%s", words, err, want, printed)
	}
	return string(printed)
}

func TestClusterCommand(t *testing.T) {
	program, err := enginetest.BuildProgram(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	loopback.HideAWS(t)
	for name, check := range map[string]func(user){
		"2,500 objects are read and removed": manyObjects,
		"a mistake gets one message":         mistakes,
		"keys are not shown or kept":         keysStayHidden,
		"a dead job's output is reclaimed":   deadJob,
	} {
		t.Run(name, func(t *testing.T) {
			check(user{enginetest.NewSite(t, enginetest.Target{}), fsystest.S3(t, nil), program, clustertest.Load(t, "s3")})
		})
	}
}

func manyObjects(u user) {
	var want strings.Builder
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range 2500 {
		name := fmt.Sprintf("%04d", i)
		want.WriteString("0\t" + name + "\n") // its offset and its line
		writers.Go(func() error {
			return fsys.WriteFile(u.Context(), u.bucket, u.bucket.Root.Join("in", name), []byte(name))
		})
	}
	u.Must(writers.Wait())
	u.run(0, "-input", "$S3/in", "-output", "$S3/out", "-mapper", "cat", "-inputformat", "org.apache.hadoop.mapred.lib.CombineTextInputFormat")
	u.run(0, "fs", "-rm", "-r", "$S3/in")
	u.bucket.Expect(map[string]string{"out/part-00000": want.String(), "out/_SUCCESS": ""})
}

func mistakes(u user) {
	u.bucket.Write("in", "line\n")
	u.Write("in", "line\n")
	for _, c := range []struct{ variable, value, folder, message string }{
		{"AWS_SECRET_ACCESS_KEY", "wrong-secret", "$S3", "refused the keys (SignatureDoesNotMatch)"},
		{"AWS_ACCESS_KEY_ID", "wrong-id", "$S3", "refused the keys (InvalidAccessKeyId)"},
		{"AWS_SECRET_ACCESS_KEY", "", "$S3", "no S3 keys were found"},
		{"AWS_REGION", "us-east-1", "s3://absent", "the bucket absent does not exist"},
	} {
		u.env = clustertest.Load(u, "s3")
		u.env[c.variable] = c.value
		for _, printed := range []string{
			u.run(5, "-input", c.folder+"/in", "-output", "out", "-mapper", "cat"),
			u.run(5, "-input", "in", "-output", c.folder+"/out", "-mapper", "cat"),
			u.run(1, "fs", "-cat", c.folder+"/in"),
			u.run(1, "fs", "-put", "in", c.folder+"/out"),
		} {
			if strings.Count(printed, c.message) != 1 || strings.Count(printed, "\n") > 3 || strings.Contains(printed, "wrong-") {
				u.Errorf("want %q once, and got:\n%s", c.message, printed)
			}
		}
	}
	u.bucket.Expect(map[string]string{"in": "line\n"})
}

func keysStayHidden(u user) {
	u.bucket.Write("in", "line\n")
	id, key := u.env["AWS_ACCESS_KEY_ID"], u.env["AWS_SECRET_ACCESS_KEY"]
	job := []string{"-input", "$S3/in", "-output", "$S3/out", "-mapper", `sh -c "env >&2; exit 1"`, "-verbose", "-report", "report.html"}
	printed := u.run(1, job...)
	u.env["AWS_ACCESS_KEY_ID"], u.env["AWS_SECRET_ACCESS_KEY"] = "", ""
	printed += u.run(1, append(job, "-D", "fs.s3a.access.key="+id, "-D", "fs.s3a.secret.key="+key)...)
	printed += u.run(1, "fs", "-ls", "s3a://"+id+":"+key+"@test/")

	kept := u.Files(".")
	if !strings.Contains(printed, "AWS_SECRET_ACCESS_KEY=<redacted>") || kept["report.html"] == "" || len(u.Files(".local/state")) == 0 {
		u.Fatalf("the jobs left no log, report or record to look at:\n%s", printed)
	}
	kept["the log"] = printed
	for name, content := range kept {
		if strings.Contains(content, id) || strings.Contains(content, key) {
			u.Errorf("%s holds a key", name)
		}
	}
}

func deadJob(u user) {
	u.bucket.Write("in", "line\n")
	job := []string{"-input", "$S3/in", "-output", "$S3/out", "-D", "fs.s3a.multipart.size=5m", "-numReduceTasks", "0", "-D", "mapreduce.job.maps=1"}
	u.Write("map.sh", `seq 1000000; exec "$@"`)
	first := u.command(append(job, "-mapper", "sh map.sh "+u.Gated("cat"))...)
	u.Must(first.Start())
	defer first.Process.Kill()
	u.Await("an upload", func() bool { return u.bucket.OpenUploads() != nil })
	u.run(5, append(job, "-mapper", "cat")...)
	u.Must(first.Process.Signal(os.Kill))
	first.Wait()
	u.OpenGate()

	u.run(0, append(job, "-mapper", "cat")...)
	u.bucket.Expect(map[string]string{"in": "line\n", "out/part-00000": "line\t\n", "out/_SUCCESS": ""})
	if open := u.bucket.OpenUploads(); open != nil {
		u.Errorf("uploads were left open: %q", open)
	}
}
