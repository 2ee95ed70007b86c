package faulttest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is long, since the machine may be busy.
const patience = time.Minute

// program is the gostream that TestMain has built.
var program string

// raceDetector says that the tests, and so the program, are built with -race.
var raceDetector bool

// scaled returns n, or a tenth of it with -short.
func scaled(n int) int {
	if testing.Short() {
		return (n + 9) / 10
	}
	return n
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "faulttest-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "gostream")
	// Without a profile, the packages that were compiled for the tests serve again.
	build := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", raceDetector), "-o", program, "../../../cmd/gostream")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building gostream: %v\n%s", err, out))
	}
	os.Unsetenv("HADOOP_CONF_DIR")
	os.Setenv("XDG_STATE_HOME", filepath.Join(dir, "state"))
	os.Setenv("LC_ALL", "C")
	os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")
	os.Setenv("GOMAXPROCS", "2") // each thread counts against a cap on memory
	// Jobs would inherit an ignored SIGHUP, as under nohup. A caught one starts at its default.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	m.Run()
}

// A site is the folders of a test's jobs. They start in work and write work/out.
type site struct {
	*testing.T
	root, work, temp, state string

	ulimit  string   // options of the shell's ulimit, for the next jobs
	nohup   bool     // whether the next jobs start under nohup
	wrapper []string // a command that runs the next jobs
	stdout  io.Writer
	stderr  io.Writer // if not nil, in place of the job's log
}

func newSite(t *testing.T) *site {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &site{T: t, root: root, work: root + "/work", temp: root + "/temp", state: root + "/state"}
	s.must(os.Mkdir(s.work, 0o777))
	s.must(os.Mkdir(s.temp, 0o777))
	return s
}

func (s *site) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.work, name) }

func (s *site) write(name, content string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.must(os.WriteFile(s.path(name), []byte(content), 0o666))
}

func (s *site) read(name string) string {
	s.Helper()
	content, err := os.ReadFile(s.path(name))
	s.must(err)
	return string(content)
}

func (s *site) exists(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

// await looks until gostream has made a file, of which it gives no other sign.
func (s *site) await(name string) {
	s.Helper()
	for deadline := time.Now().Add(patience); !s.exists(name); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("%s never appeared", name)
		}
	}
}

// files returns the content of every file below dir, by name.
func (s *site) files(dir string) map[string]string {
	s.Helper()
	found := map[string]string{}
	s.must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(dir, name))
			found[name] = string(content)
		}
		return err
	}))
	return found
}

// wantParts checks that out is finished and holds exactly these parts.
func (s *site) wantParts(parts ...string) {
	s.Helper()
	got := s.files(s.path("out"))
	if _, finished := got["_SUCCESS"]; !finished || len(got) != len(parts)+1 {
		s.Fatalf("the output holds %v, want _SUCCESS and %d parts", names(s.path("out")), len(parts))
	}
	for i, want := range parts {
		name := fmt.Sprintf("part-%05d", i)
		if part, there := got[name]; !there || part != want {
			s.Fatalf("%s: %s", name, difference(part, want))
		}
	}
}

// wantPartsOfStoppedJob is wantParts for a job that may have been stopped between writing _SUCCESS and removing its marker.
func (s *site) wantPartsOfStoppedJob(parts ...string) {
	s.Helper()
	s.must(os.RemoveAll(s.path("out/_running")))
	s.wantParts(parts...)
}

func difference(got, want string) string {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	at = strings.LastIndexByte(got[:at], '\n') + 1
	return fmt.Sprintf("%d bytes, want %d; from byte %d: %.100q, want %.100q", len(got), len(want), at, got[at:], want[at:])
}

func names(dir string) (found []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

func (s *site) wantNoTemporaries() {
	s.Helper()
	hidden := slices.DeleteFunc(names(s.work), func(name string) bool { return !strings.HasPrefix(name, ".") })
	if left := append(hidden, names(s.temp)...); len(left) > 0 {
		s.Fatalf("temporary files are left: %v", left)
	}
}

func (s *site) wantNothingLeft() {
	s.Helper()
	if s.wantNoTemporaries(); s.exists("out") {
		s.Fatalf("the output folder is left, with %v", names(s.path("out")))
	}
}

func (s *site) removeOutput() { s.must(os.RemoveAll(s.path("out"))) }

// A job is a run of the program.
type runningJob struct {
	*site
	cmd    *exec.Cmd
	log    bytes.Buffer
	family *os.File // a pipe whose other end every process of the job inherits as descriptor 3
	gate   *os.File // likewise, as descriptor 4
}

// start runs the program with args, and in.txt and out unless args name others.
func (s *site) start(args ...string) *runningJob {
	if !slices.Contains(args, "-input") {
		args = append(slices.Clip(args), "-input", "in.txt")
	}
	if !slices.Contains(args, "-output") {
		args = append(slices.Clip(args), "-output", "out")
	}
	j := &runningJob{site: s, cmd: exec.Command(program, args...)}
	if s.ulimit != "" {
		j.cmd = exec.Command("sh", append([]string{"-c", "ulimit " + s.ulimit + ` && exec "$0" "$@"`, program}, args...)...)
	}
	if s.nohup {
		j.cmd = exec.Command("nohup", j.cmd.Args...)
	}
	if s.wrapper != nil {
		j.cmd = exec.Command(s.wrapper[0], slices.Concat(s.wrapper[1:], j.cmd.Args)...)
	}
	j.cmd.Dir, j.cmd.Stdout, j.cmd.Stderr = s.work, s.stdout, cmp.Or[io.Writer](s.stderr, &j.log)
	j.cmd.Env = append(os.Environ(), "TMPDIR="+s.temp, "XDG_STATE_HOME="+s.state)
	family, member, err := os.Pipe()
	s.must(err)
	defer member.Close()
	waiter, gate, err := os.Pipe()
	s.must(err)
	defer waiter.Close()
	s.Cleanup(func() { gate.Close() })
	j.family, j.gate, j.cmd.ExtraFiles = family, gate, []*os.File{member, waiter}
	s.must(j.cmd.Start())
	s.Cleanup(func() { j.cmd.Process.Kill() })
	return j
}

// With these lines a script says that it has come so far, and waits until the test lets it go on.
const (
	announce = "echo >&3"
	pause    = announce + "; read -r _ <&4"
)

// awaitAnnouncement returns when a script of the job has run announce or pause.
func (j *runningJob) awaitAnnouncement() {
	j.Helper()
	j.family.SetReadDeadline(time.Now().Add(patience))
	if _, err := j.family.Read(make([]byte, 1)); err != nil {
		j.Fatalf("no script announced itself: %v", err)
	}
}

// resume ends every pause, now and later.
func (j *runningJob) resume() { j.gate.Close() }

// wait returns the exit status as a shell gives it, once all the job's processes have ended.
func (j *runningJob) wait() int {
	j.Helper()
	defer j.family.Close()
	overdue := time.AfterFunc(patience, func() { j.cmd.Process.Signal(syscall.SIGABRT) }) // which dumps its goroutines
	j.cmd.Wait()
	if !overdue.Stop() {
		j.Fatalf("the job hangs:\n%s", &j.log)
	}
	j.family.SetReadDeadline(time.Now().Add(patience / 4))
	if _, err := io.ReadAll(j.family); err != nil {
		j.Fatalf("a process outlives the job: %v\n%s", err, j.tail())
	}
	status := j.cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func (j *runningJob) tail() string { return j.log.String()[max(0, j.log.Len()-3000):] }

func (j *runningJob) wantLogged(texts ...string) {
	j.Helper()
	for _, text := range texts {
		if !strings.Contains(j.log.String(), text) {
			j.Errorf("the log lacks %q:\n%s", text, j.tail())
		}
	}
}

func (j *runningJob) wantNoStackDump() {
	j.Helper()
	if strings.Contains(j.log.String(), "\ngoroutine ") {
		j.Errorf("the log has a stack dump:\n%.2000s", &j.log)
	}
}

// succeeds waits for a clean success.
func (j *runningJob) succeeds() *runningJob {
	j.Helper()
	if status := j.wait(); status != 0 {
		j.Fatalf("exit status %d:\n%s", status, j.tail())
	}
	j.wantNoTemporaries()
	return j
}

// fails waits for a clean failure whose message holds texts, and is not about the aftermath.
func (j *runningJob) fails(texts ...string) *runningJob {
	j.Helper()
	if status := j.wait(); status != 1 && status != 5 {
		j.Fatalf("exit status %d:\n%s", status, j.tail())
	}
	j.wantLogged(texts...)
	for _, aftermath := range []string{"broken pipe", "context canceled", "file already closed"} {
		if strings.Contains(j.log.String(), aftermath) {
			j.Errorf("the log tells of %q:\n%s", aftermath, j.tail())
		}
	}
	j.wantNothingLeft()
	return j
}

// shell makes a command of a script, and returns its words.
func (s *site) shell(script string) string {
	name := fmt.Sprintf("script%d.sh", len(names(s.work)))
	s.write(name, script+"\n")
	return "sh " + name
}
