package enginetest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/loopback"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// overOnePart is a command that prints more than one part of an upload holds.
const overOnePart = "seq 1000000"

// RunOnS3 runs the suite of jobs that have all their files on the S3 test server. It sets environment variables.
func RunOnS3(t *testing.T, target Target) {
	t.Run("a flaky connection changes no byte", func(t *testing.T) { flakyConnection(t, target) })
	t.Run("a failed attempt's upload is dropped", func(t *testing.T) { failedAttempt(NewS3Site(t, target, nil)) })
	t.Run("every format is read", func(t *testing.T) {
		s := NewS3Site(t, target, nil)
		s.ReadEveryFormat(s.Bucket)
	})
	t.Run("a failed job leaves nothing", func(t *testing.T) { failedJob(NewS3Site(t, target, nil)) })
	t.Run("later jobs reuse maps", func(t *testing.T) { cacheInABucket(NewS3Site(t, target, nil)) })
	t.Run("a killed job leaves nothing", func(t *testing.T) { killedJob(NewS3Site(t, target, nil)) })
}

// S3Site is a Site whose jobs read "in", write "out" and stage in "staging" in a folder of the test bucket.
// Their keys are only in an AWS credentials file that is gone when they start, as it would be on another machine.
type S3Site struct {
	*Site
	Bucket    fsystest.Site
	SecretKey string
}

// NewS3Site returns an empty site. Its jobs reach the server through proxy, unless that is nil.
func NewS3Site(t *testing.T, target Target, proxy *fsystest.Proxy) *S3Site {
	env := clustertest.Load(t, "s3")
	s := &S3Site{Site: NewSite(t, target), Bucket: fsystest.S3(t, nil), SecretKey: env["AWS_SECRET_ACCESS_KEY"]}
	s.Properties = Properties{
		jobflags.InputProperty: s.Bucket.Root.String() + "/in", jobflags.OutputProperty: s.Bucket.Root.String() + "/out",
		"gostream.staging.dir": s.Bucket.Root.String() + "/staging",
		"fs.s3a.endpoint":      env["AWS_ENDPOINT_URL"], "fs.s3a.multipart.size": "5m",
	}
	if proxy != nil {
		s.Properties["fs.s3a.endpoint"] = proxy.URL
	}
	maps.Copy(s.Properties, target.Properties)
	s.Write("credentials", "[default]\naws_access_key_id = "+env["AWS_ACCESS_KEY_ID"]+"\naws_secret_access_key = "+s.SecretKey+"\n")
	loopback.HideAWS(t)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(s.Dir, "credentials"))
	return s
}

// Start copies the local "in" to the bucket, and submits a job.
func (s *S3Site) Start(properties Properties) *Job {
	s.Helper()
	for name, content := range s.Files("in") {
		s.Bucket.Write("in/"+name, content)
	}
	planned := s.Plan(properties)
	s.Must(os.Remove(filepath.Join(s.Dir, "credentials")))
	return s.start(planned, "")
}

// StartUploading returns a job whose first reducer has finished. The second has sent a part, and runs command after the gate.
func (s *S3Site) StartUploading(command string) *Job {
	s.Helper()
	s.WriteRows(1)
	s.Write("reduce.sh", `cat; [ "$mapreduce_task_partition" = 0 ] || { `+overOnePart+`; exec "$@"; }`)
	j := s.Start(Properties{Reducer: "sh $DIR/reduce.sh " + s.Gated(command), Reduces: "2", "mapreduce.reduce.maxattempts": "1"})
	j.AwaitVisits(1)
	s.Await("two uploads", func() bool {
		open := slices.DeleteFunc(s.Bucket.OpenUploads(), func(key string) bool { return !strings.Contains(key, "/out/") })
		return len(open) >= 2 && j.Now().Reduce.Succeeded == 1
	})
	return j
}

// ExpectOutput checks that "out" holds these objects, and that the job has left no others and no open upload.
func (s *S3Site) ExpectOutput(want map[string]string) {
	s.Helper()
	got := s.Bucket.Tree()
	maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, "in/") || name == "staging/" })
	inOut := map[string]string{}
	for name, content := range want {
		inOut["out/"+name] = content
	}
	if open := s.Bucket.OpenUploads(); !maps.Equal(got, inOut) || open != nil {
		s.Errorf("the bucket holds %.60q and the open uploads %q\nwant %.60q", got, open, inOut)
	}
}

func flakyConnection(t *testing.T, target Target) {
	const script = "#!/bin/sh\ncat; [ $mapreduce_task_partition != 1 ] || " + overOnePart
	local := NewSite(t, Target{})
	local.WriteRows(3)
	local.Write("reduce.sh", script)
	local.Start(Properties{Reducer: "$DIR/reduce.sh", Reduces: "3"}, "").Wait(job.Succeeded)

	proxy := fsystest.FlakyS3(t)
	s := NewS3Site(t, target, proxy)
	s.WriteRows(3)
	end := s.Start(Properties{
		Reducer: "./reduce.sh", Reduces: "3", "tmpfiles": s.Bucket.Write("in/_shipped/reduce.sh", script).String(),
		"fs.s3a.block.size": "2000", "mapreduce.map.maxattempts": "1", "mapreduce.reduce.maxattempts": "1",
	}).Wait(job.Succeeded)
	s.ExpectOutput(local.Files("out"))
	if end.Map.Succeeded <= 3 || proxy.Faults.Load() < 8 || proxy.Copies.Load() > 0 {
		t.Errorf("%d splits of 3 objects, %d faults and %d copies", end.Map.Succeeded, proxy.Faults.Load(), proxy.Copies.Load())
	}
}

func failedAttempt(s *S3Site) {
	want := Sorted(s.WriteRows(1))
	s.Write("reduce.sh", `cat; case $mapreduce_task_attempt_id in *_0) `+overOnePart+`; exit 1; esac`)
	s.Start(Properties{Reducer: "sh $DIR/reduce.sh", "mapreduce.reduce.maxattempts": "2"}).Wait(job.Succeeded)
	s.ExpectOutput(map[string]string{"part-00000": want, "_SUCCESS": ""})
}

func failedJob(s *S3Site) {
	s.Write("leak.sh", "echo the key is "+s.SecretKey+" >&2; exit 1")
	j := s.StartUploading("sh $DIR/leak.sh")
	s.OpenGate()
	if f := j.Wait(job.Failed).Failure; f == nil || !slices.Contains(f.Stderr, "the key is <redacted>") {
		s.Errorf("the failure is %+v", f)
	}
	s.ExpectOutput(nil)
}

func killedJob(s *S3Site) {
	j := s.StartUploading("cat")
	entries, err := s.Bucket.List(s.Context(), s.Bucket.Root.Join("out"))
	s.Must(err)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Path.Base(), "_running") {
			s.Errorf("%s shows before the commit", entry.Path)
		}
	}
	commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range commandLines {
		if line, _ := os.ReadFile(name); strings.Contains(string(line), s.SecretKey) {
			s.Errorf("the key is in the command line %q", line)
		}
	}
	s.Must(j.Kill(s.Context()))
	j.Wait(job.Killed)
	s.ExpectOutput(nil)
}
