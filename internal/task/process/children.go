package process

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// A command may exit while a child still holds its pipes. After "exec > >(sort)" in a script, that child
// has all the output yet to print. After "while sleep 60; do echo alive >&2; done &", it would never end.
// So the children are looked at on each tick, and waited for as long as they show signs of work.
const (
	childTick = 100 * time.Millisecond
	idleTicks = 20 // without such signs, after which the children are idle

	// Within idleTicks, either of these is work. A loop that mostly sleeps stays below both.
	workingCPU   = idleTicks * childTick / 20
	workingTicks = idleTicks / 2 // at which a child was running, or waiting for a core or a disk
)

// child is a live process that a command started, directly or not.
type child struct {
	pid, parent, group int
	name               string
	cpu                time.Duration
	running            bool
	ownSession         bool // it called setsid, or descends from one that did

	holdsStdin, holdsOutput bool // the command's
	readsStdin              bool // its standard input is the command's
	readsPipe               bool // its standard input is some other pipe
	hasInput                bool // that pipe, or the file that is its standard input, has unread bytes

	spared bool // it is a daemon, which may be serving other programs too
}

func (c *child) kill() {
	if c.spared {
		return
	}
	if c.group == c.pid {
		_ = syscall.Kill(-c.pid, syscall.SIGKILL) // also what it has started since it was found
	}
	_ = syscall.Kill(c.pid, syscall.SIGKILL)
}

// findChildren returns the members of the stages' groups, the processes that hold the command's pipes,
// and the descendants of both.
func (r *running) findChildren() (found []*child) {
	candidates := r.listProcesses()
	byParent := map[int][]*child{}
	var daemons []*child
	for _, c := range candidates {
		// A process that gostream has just forked for another command holds all pipes until it runs its program.
		holdsPipe := (c.holdsStdin || c.holdsOutput) && c.parent != os.Getpid()
		if slices.Contains(r.pids, c.group) || holdsPipe && !c.ownSession {
			found = append(found, c)
			continue
		}
		if byParent[c.parent] = append(byParent[c.parent], c); holdsPipe {
			daemons = append(daemons, c)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, byParent[found[i].pid]...)
	}
	for _, c := range daemons {
		if !slices.Contains(found, c) {
			c.spared, found = true, append(found, c)
		}
	}
	return found
}

// awaitChildren is called when the stages have exited. It returns when nothing uses the command's pipes
// any more, or only idle children do. It fails if children work for the timeout and move no record.
func (r *running) awaitChildren(collected, stderrRead <-chan struct{}) error {
	ticks := time.Tick(childTick)
	var work workMeter
	var lastFlow flow
	for stalled := time.Duration(0); ; {
		select {
		case <-r.ctx.Done():
			return nil
		case <-collected:
			if collected = nil; stderrRead != nil {
				continue
			}
		case <-stderrRead:
			if stderrRead = nil; collected != nil {
				continue
			}
		case <-ticks:
		}

		outputHeld := r.stdout.pipe.hasWriter() || r.stderr.pipe.hasWriter()
		if !outputHeld && !r.stdin.hasMore() {
			return nil
		}
		children := r.findChildren()
		wantsInput := r.stdin.hasMore() && slices.ContainsFunc(children, func(c *child) bool { return c.holdsStdin })
		if !outputHeld && !wantsInput {
			return nil
		}
		r.childrenLeft = true

		if now := r.flow(); now != lastFlow || now.waitsForUs {
			lastFlow, stalled, work = now, 0, workMeter{}
			continue
		}
		if stalled += childTick; r.Timeout > 0 && stalled >= max(r.Timeout, 2*idleTicks*childTick) {
			return fmt.Errorf("the command ended, but %s that it left had not finished %v later; make the command wait for it or end it, or raise mapreduce.task.timeout (milliseconds, 0 for no limit)", describe(children), stalled)
		}
		// A process that cannot be seen, such as another user's, may have records to print.
		unseen := len(children) == 0 && r.stdout.pipe.hasWriter()
		if work.isIdle(children, wantsInput || unseen) {
			if r.idleChild != "" || !r.killIdle(children) {
				return nil
			}
			stalled = 0
		}
	}
}

// killIdle kills the idle children that read no pipe, and reports whether there are others to wait for.
// A heartbeat loop may be all that keeps "sort" from seeing the end of its input.
func (r *running) killIdle(children []*child) (othersRemain bool) {
	rest := slices.DeleteFunc(slices.Clone(children), func(c *child) bool { return c.readsPipe })
	if len(rest) == 0 {
		rest = children
	}
	r.idleChild = describe(rest)
	for _, c := range rest {
		c.kill()
	}
	return len(rest) < len(children)
}

func describe(children []*child) string {
	if len(children) == 0 {
		return "a child"
	}
	return "the child " + children[0].name
}

// flow changes whenever a record passes into the command or out of it.
type flow struct {
	printed     int64
	unreadInput int
	waitsForUs  bool
}

func (r *running) flow() flow {
	unread := r.stdin.unread()
	starved := unread == 0 && !r.stdin.finished.Load()
	return flow{r.stdout.bytesRead.Load(), unread, starved || r.stdout.pipe.unread() > 0}
}

// workMeter adds up the signs of work since the children were last known to be working.
type workMeter struct {
	cpuBefore      map[int]time.Duration // by process id
	cpu            time.Duration
	ticks, running int
}

// isIdle takes one tick's look at the children, and reports whether they have now been idle for idleTicks.
func (m *workMeter) isIdle(children []*child, working bool) bool {
	cpuNow, running := map[int]time.Duration{}, false
	for _, c := range children {
		c.inspectInput()
		if before, seen := m.cpuBefore[c.pid]; seen {
			m.cpu += c.cpu - before
		}
		cpuNow[c.pid] = c.cpu
		running, working = running || c.running, working || c.hasInput
	}
	m.cpuBefore = cpuNow
	if m.ticks++; running {
		m.running++
	}
	if !working && (m.ticks < idleTicks || running) { // A child that runs at this moment may have only just begun.
		return false
	}
	idle := !working && m.cpu < workingCPU && m.running < workingTicks
	*m = workMeter{cpuBefore: cpuNow}
	return idle
}
