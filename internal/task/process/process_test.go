package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

func shell(t *testing.T, scripts ...string) Command {
	guard, err := StartGuard()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(guard.Close)
	c := Command{Dir: t.TempDir(), Env: os.Environ(), Guard: guard, Finder: new(Finder), Stderr: func([]byte) {}}
	for _, script := range scripts {
		c.Stages = append(c.Stages, []string{"sh", "-c", script})
	}
	return c
}

func feedText(text string) func(context.Context, *Stdin) error {
	return func(_ context.Context, stdin *Stdin) error {
		_, err := io.WriteString(stdin, text)
		return err
	}
}

func run(ctx context.Context, c Command, input string) (string, Outcome, error) {
	var out bytes.Buffer
	outcome, err := c.Run(ctx, feedText(input), func(stdout io.Reader) error {
		_, err := out.ReadFrom(stdout)
		return err
	})
	return out.String(), outcome, err
}

// expectEnd waits for the end of the process whose id is in the file called child.
func expectEnd(t *testing.T, dir string) {
	text, err := os.ReadFile(filepath.Join(dir, "child"))
	if err != nil {
		t.Error(err)
		return
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	for range 500 {
		state, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		if syscall.Kill(pid, 0) != nil || bytes.Contains(state, []byte(") Z ")) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Error("the child lives on")
}

func TestHowCommandsEnd(t *testing.T) {
	large := strings.Repeat("row\n", 1<<20)
	for _, c := range []struct {
		scripts     []string
		out, reason string
	}{
		{[]string{"head -n 1"}, "row\n", ""},
		{[]string{"exec <&-; echo deaf"}, "deaf\n", ""},
		{[]string{"yes", "head -n 2"}, "y\ny\n", ""},
		{[]string{"seq 200000 >&2; wc -l", "tr -d ' '"}, "1048576\n", ""},
		{[]string{"exec 9<&0; (sleep 0.1; wc -l <&9 | tr -d ' ') &"}, "1048576\n", ""},
		{[]string{"exit 3"}, "", "exit status 3"},
		{[]string{"exit 4", "sleep 600"}, "", "exit status 4"},
		{[]string{"kill -KILL $$"}, "", "signal: killed"},
	} {
		out, _, err := run(t.Context(), shell(t, c.scripts...), large)
		reason := ""
		if exit, ok := errors.AsType[*ExitError](err); ok {
			reason = exit.Reason()
		} else if err != nil {
			reason = err.Error()
		}
		if out != c.out || reason != c.reason {
			t.Errorf("%q printed %q and ended with %q", c.scripts, out, reason)
		}
	}
}

func TestCommandsOfEveryLengthKeepBothOutputs(t *testing.T) {
	c := shell(t, "")
	for i := range 60 {
		lines, pause := []int{0, 1, 50000}[i%3], float64(i/3)/1000
		c.Stages[0][2] = fmt.Sprintf("yes e | head -n %d >&2; cat; yes | head -n %[1]d; exec >&-; sleep %f; printf last >&2", lines, pause)
		var stderr strings.Builder
		c.Stderr = func(line []byte) { stderr.Write(line) }
		out, _, err := run(t.Context(), c, "row\n")
		if err != nil || out != "row\n"+strings.Repeat("y\n", lines) || stderr.String() != strings.Repeat("e", lines)+"last" {
			t.Errorf("%q: %d and %d bytes, %v", c.Stages[0][2], len(out), stderr.Len(), err)
		}
	}
}

func TestChildThatHoldsNoPipeIsEndedAtOnce(t *testing.T) {
	c := shell(t, "sleep 600 >&- 2>&- & echo $! >child")
	if _, outcome, err := run(t.Context(), c, ""); err != nil || outcome.IdleChild != "" {
		t.Errorf("got %+v, %v", outcome, err)
	}
	expectEnd(t, c.Dir)
}

func TestLateStderrOfAChildIsKept(t *testing.T) {
	c, heard := shell(t, "(sleep 0.2; echo late >&2) >&- &"), ""
	c.Stderr = func(line []byte) { heard += string(line) }
	if _, _, err := run(t.Context(), c, ""); err != nil || heard != "late" {
		t.Errorf("heard %q, %v", heard, err)
	}
}

func TestFinderRemembersOnlyWhatHoldsInEveryFolder(t *testing.T) {
	first, second, task := t.TempDir(), t.TempDir(), t.TempDir()
	install := func(dir string) string {
		if err := os.WriteFile(dir+"/tool", nil, 0o700); err != nil {
			t.Fatal(err)
		}
		return dir + "/tool"
	}
	var finder Finder
	expect := func(path, want string) {
		t.Helper()
		if got, err := finder.find("tool", task, []string{"PATH=" + path}); strings.Replace(got, "/./", "/", 1) != want {
			t.Errorf("on %s: got %q, %v, want %q", path, got, err, want)
		}
	}
	inFirst, inSecond := install(first), install(second)
	expect(first+":"+second, inFirst)
	expect(second, inSecond)
	expect(".:"+second, inSecond)
	expect(".:"+second, install(task))
	if err := os.Remove(inFirst); err != nil {
		t.Fatal(err)
	}
	expect(first+":"+second, inSecond)
}

func TestCrashExplainsOutputThatIsCutShort(t *testing.T) {
	_, err := shell(t, "exec >&-; sleep 0.1; exit 7").Run(t.Context(), feedText(""), func(stdout io.Reader) error {
		_, err := io.ReadFull(stdout, make([]byte, 4))
		return err
	})
	if _, ok := errors.AsType[*ExitError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestFailedInputIsTheCauseAndNeverLooksComplete(t *testing.T) {
	c, broken := shell(t, "cat; echo complete >saw"), errors.New("broken input")
	_, err := c.Run(t.Context(), func(context.Context, *Stdin) error { return broken }, func(stdout io.Reader) error {
		_, err := io.Copy(io.Discard, stdout)
		return err
	})
	if _, statErr := os.Stat(filepath.Join(c.Dir, "saw")); err != broken || statErr == nil {
		t.Errorf("got %v, and the command saw the end: %v", err, statErr == nil)
	}
}

func TestChildThatHoldsThePipeIsEnded(t *testing.T) {
	t.Parallel()
	c := shell(t, "cat; (sleep 0.2; echo late; exec sleep 600) & echo $! >child")
	if out, outcome, err := run(t.Context(), c, "row\n"); out != "row\nlate\n" || outcome.IdleChild != "the child sleep" || err != nil {
		t.Errorf("got %q, %+v, %v", out, outcome, err)
	}
	expectEnd(t, c.Dir)
}

func TestTimeoutEndsTheWholeGroup(t *testing.T) {
	t.Parallel()
	c := shell(t, "sleep 600 & echo $! >child; wait")
	c.Timeout = time.Second
	if _, _, err := run(t.Context(), c, "row\n"); err == nil || !strings.Contains(err.Error(), "mapreduce.task.timeout") {
		t.Errorf("got %v", err)
	}
	expectEnd(t, c.Dir)
}

func TestSlowReadingAndOwnWorkAreProgress(t *testing.T) {
	t.Parallel()
	c := shell(t, "while read line; do sleep 0.1; done")
	c.Timeout = 1500 * time.Millisecond
	_, err := c.Run(t.Context(), func(ctx context.Context, stdin *Stdin) error {
		time.Sleep(2 * time.Second) // the slow input itself: longer than the timeout
		return feedText(strings.Repeat("row\n", 20))(ctx, stdin)
	}, func(stdout io.Reader) error {
		_, err := io.Copy(io.Discard, stdout)
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestGuardEndsCommandsWhenItsOwnerIsGone(t *testing.T) {
	c := shell(t, "sleep 600 & echo $! >child; echo started >&2; wait")
	c.Stderr = func([]byte) { c.Guard.lifeline.Close() }
	if _, _, err := run(t.Context(), c, ""); err == nil {
		t.Error("the command succeeded")
	}
	expectEnd(t, c.Dir)
}

func TestGuardEndsJustTheGroupsThatRemain(t *testing.T) {
	guard, err := StartGuard()
	if err != nil {
		t.Fatal(err)
	}
	var sleepers []*exec.Cmd
	for range 2*groupsPerWrite + 3 {
		sleeper := exec.CommandContext(t.Context(), "sleep", "600")
		sleeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := sleeper.Start(); err != nil {
			t.Fatal(err)
		}
		guard.remember(sleeper.Process.Pid)
		sleepers = append(sleepers, sleeper)
	}
	for i := range 3000 { // far more than the pipe holds, if old lists stayed in it
		guard.forget([]int{sleepers[i%3].Process.Pid})
	}
	guard.Close()
	for i, sleeper := range sleepers {
		_ = sleeper.Process.Signal(syscall.SIGTERM)
		_ = sleeper.Wait()
		if killed := sleeper.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL; killed != (i >= 3) {
			t.Errorf("group %d ended with %v", i, sleeper.ProcessState)
		}
	}
}

func TestFileBytesArriveFromTheirOffset(t *testing.T) {
	c, text := shell(t, "cat"), bytes.Repeat([]byte("0123456789"), 300000)
	file, err := os.Create(filepath.Join(c.Dir, "input"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.Write(text); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	_, err = c.Run(t.Context(), func(_ context.Context, stdin *Stdin) error { return stdin.WriteFromFile(text[7:], file, 7) },
		func(stdout io.Reader) error {
			_, err := out.ReadFrom(stdout)
			return err
		})
	if err != nil || !bytes.Equal(out.Bytes(), text[7:]) {
		t.Errorf("%d bytes, %v", out.Len(), err)
	}
}

func TestTrickledLinesAreReadInBatches(t *testing.T) {
	const count = 20000
	input, reads := strings.Repeat("row\n", count), 0
	var out []byte
	_, err := shell(t, `while read line; do echo "$line"; done`).Run(t.Context(), feedText(input), func(stdout io.Reader) error {
		for buf := make([]byte, 64<<10); ; reads++ {
			n, err := stdout.Read(buf)
			if out = append(out, buf[:n]...); err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
	if err != nil || string(out) != input || reads > count/4 {
		t.Errorf("%d bytes in %d reads, %v", len(out), reads, err)
	}
}

func TestNapsEndWhenTheCommandIsFastOrSilent(t *testing.T) {
	p := pace{capacity: 1 << 20}
	roundsUntil := func(napping bool, moved int) int {
		for n := 1; n < 1000; n++ {
			if (p.next(moved, p.nap) > 0) == napping {
				return n
			}
		}
		return -1
	}
	got := []int{
		roundsUntil(true, 256<<10), roundsUntil(true, 10), roundsUntil(false, 10), roundsUntil(false, 0),
		roundsUntil(true, 10), roundsUntil(false, 1<<20), roundsUntil(true, 10),
	}
	if want := []int{-1, firstPatience, -1, 1, firstPatience, 1, firstPatience * patienceGrowth}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNapsSettleWhereThePipeHasRoomToSpare(t *testing.T) {
	p := pace{capacity: 1 << 20, nap: shortestNap}
	for _, perMillisecond := range []int{5 << 10, 40 << 10, 60 << 10, 300 << 10, 25 << 10} {
		var moved int
		for range 10 {
			moved = min(perMillisecond*int(p.nap/time.Millisecond), p.capacity)
			p.next(moved, p.nap)
		}
		if moved < p.capacity/7 || moved > p.capacity/3 {
			t.Errorf("at %d bytes in a millisecond, a nap of %v moves %d", perMillisecond, p.nap, moved)
		}
	}
}

func TestNapLastsItsTimeUnlessTheTimerIsClosed(t *testing.T) {
	timer, err := newNapTimer()
	if err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	for range 3 {
		timer.sleep(10 * time.Millisecond)
	}
	if slept := time.Since(began); slept < 30*time.Millisecond {
		t.Errorf("three naps took %v", slept)
	}
	time.AfterFunc(10*time.Millisecond, timer.close)
	timer.sleep(time.Hour)
	timer.sleep(time.Hour)
}

func TestStderrLinesAreCutAtEveryEndAndAtTheLimit(t *testing.T) {
	long := strings.Repeat("x", maxStderrLine)
	text, want := "a\r\nb\rc\n\n"+long+"more\nlast", []string{"a", "b", "c", "", long, "last"}
	for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		var got []string
		EachLine(r, func(line []byte) { got = append(got, string(line)) })
		if !slices.Equal(got, want) {
			t.Errorf("got %.20q", got)
		}
	}
}
