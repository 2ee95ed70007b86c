package process

import (
	"context"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func bash(t *testing.T, script string) Command {
	c := shell(t)
	c.Stages = [][]string{{"bash", "-c", script}}
	return c
}

// spin uses CPU for longer than an idle child is given.
const spin = "until ((SECONDS > 3)); do :; done"

func TestChildrenThatWorkAreWaitedFor(t *testing.T) {
	if testing.Short() {
		t.Skip("each child works for seconds")
	}
	t.Parallel()
	for name, script := range map[string]string{
		"unread pipe":        "exec > >(sleep 3; cat >result); cat",
		"unread file":        "cat >kept; (sleep 3; cat >result) <kept &",
		"unread input":       "exec 9<&0; (sleep 3; cat <&9 >result) >&- 2>&- &",
		"CPU":                "cat >kept; (" + spin + "; cat kept >result) &",
		"CPU, only stderr":   "cat >kept; (" + spin + "; cat kept >result) >&- &",
		"CPU, another group": "cat >kept; timeout 600 bash -c '" + spin + "; cat kept >result' &",
		"CPU, own session":   "cat >kept; setsid bash -c '" + spin + "; cat kept >result' &",
	} {
		c := bash(t, script)
		inParallel(t, func() {
			_, outcome, err := run(context.Background(), c, "row\n")
			if result, _ := os.ReadFile(c.Dir + "/result"); string(result) != "row\n" || outcome.IdleChild != "" || err != nil {
				t.Errorf("%s: got %q, %+v, %v", name, result, outcome, err)
			}
		})
	}
}

// inParallel runs check beside the rest of the test. These checks mostly wait, so -parallel should not limit them.
func inParallel(t *testing.T, check func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		check()
	}()
	t.Cleanup(func() { <-done })
}

func TestIdleChildrenAreEnded(t *testing.T) {
	t.Parallel()
	const heartbeat = "(while sleep 0.5; do echo alive >&2; done)"
	for name, script := range map[string]string{
		"heartbeat":              heartbeat + " & echo $! >child; cat",
		"heartbeat, only stderr": heartbeat + " >&- & echo $! >child; cat",
		"another group":          "timeout 600 sleep 600 & echo $! >child; cat",
		"in the way of a sort":   "exec > >(sort); " + heartbeat + " & echo $! >child; cat",
	} {
		c := bash(t, script)
		inParallel(t, func() {
			if out, outcome, err := run(context.Background(), c, "row\n"); out != "row\n" || outcome.IdleChild == "" || err != nil {
				t.Errorf("%s: got %q, %+v, %v", name, out, outcome, err)
			}
			expectEnd(t, c.Dir)
		})
	}
}

func TestChildThatNeverFinishesFailsTheCommand(t *testing.T) {
	t.Parallel()
	c := bash(t, "exec > >(echo $BASHPID >child; exec sleep 600); cat")
	c.Timeout = 4 * time.Second
	if _, _, err := run(t.Context(), c, "row\n"); err == nil || !strings.Contains(err.Error(), "the child sleep") {
		t.Errorf("got %v", err)
	}
	expectEnd(t, c.Dir)
}

func TestChildrenOutsideTheGroupEndWithTheCommand(t *testing.T) {
	const script = `timeout 600 sh -c 'echo $$ >child; echo started >&2; exec sleep 600'; :`
	for _, gostreamDies := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		c := bash(t, script)
		c.Stderr = func([]byte) { cancel() }
		if gostreamDies {
			c.Stderr = func([]byte) {
				c.Guard.lifeline.Close()
				expectEnd(t, c.Dir)
			}
		}
		if _, _, err := run(ctx, c, ""); err == nil {
			t.Error("the command succeeded")
		}
		cancel()
		expectEnd(t, c.Dir)
	}
}

func TestStageKeepsItsProcessIDWhileItsGroupMayBeSignalled(t *testing.T) {
	c := bash(t, `(until grep -q ') Z ' /proc/$$/stat; do [ -e /proc/$$ ] || break; done; sleep 0.2; echo $$; exec sleep 600) &`)
	var pid int
	_, _ = c.Run(t.Context(), feedText(""), func(stdout io.Reader) error {
		line := make([]byte, 32)
		n, _ := stdout.Read(line)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(line[:n])))
		if s, ok := readStat("/proc/" + strconv.Itoa(pid)); !ok || s.state != 'Z' {
			t.Errorf("the stage %d was reaped early: %+v", pid, s)
		}
		return io.ErrClosedPipe
	})
	if _, err := syscall.Wait4(pid, nil, syscall.WNOHANG, nil); err != syscall.ECHILD {
		t.Errorf("the stage was never reaped: %v", err)
	}
}
