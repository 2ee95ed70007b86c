package process

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// Guard ends the commands that are running when this process dies without a chance to do so.
// It is a small shell that sleeps until its input ends, and then kills the process groups that it
// finds listed in a second pipe. That pipe is only storage, so a change to the list wakes nobody.
type Guard struct {
	shell         int       // its process id
	lifeline      io.Closer // the shell's input, which the system closes when this process dies
	list, listEnd int       // the second pipe's ends for reading and for writing

	mu     sync.Mutex
	groups []int
	listed int // bytes in the pipe
	text   []byte
}

// guardScript kills each listed group and, where /proc lists children, the descendants of its leader
// and their groups. It uses only built-in commands, so it works when no process can be started.
const guardScript = `trap '' HUP INT QUIT TERM
exec >/dev/null 2>&1
read -r nothing
while read -r group; do
	set -- "$group"; targets=
	while [ $# -gt 0 ]; do
		targets="$targets -$1 $1"
		for list in /proc/$1/task/*/children; do children=; read -r children <"$list"; set -- "$@" $children; done
		shift
	done
	for target in $targets; do kill -s KILL -- "$target"; done
done <&3`

// StartGuard returns a Guard, which the caller closes when its commands have ended.
func StartGuard() (g *Guard, err error) {
	g = new(Guard)
	if g.list, g.listEnd, err = newPipe(); err != nil {
		return nil, err
	}
	input, lifeline, err := newPipe()
	if err != nil {
		g.closeList()
		return nil, err
	}
	defer syscall.Close(input)
	g.lifeline = os.NewFile(uintptr(lifeline), "lifeline")
	// Package os/exec would first fork once more, to try out the kernel.
	const closed = ^uintptr(0)
	g.shell, err = syscall.ForkExec("/bin/sh", []string{"/bin/sh", "-c", guardScript, "gostream-guard"}, &syscall.ProcAttr{
		Dir: "/", Files: []uintptr{uintptr(input), closed, closed, uintptr(g.list)}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		g.closeList()
		g.lifeline.Close()
		return nil, fmt.Errorf("start the shell that guards against leftover commands: %w", err)
	}
	setNonblocking(g.list)
	setNonblocking(g.listEnd)
	return g, nil
}

func (g *Guard) remember(group int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.groups = append(g.groups, group)
	g.write(g.groups[len(g.groups)-1:])
}

// forget writes the groups that remain before it takes the old list out, so none of them is ever missing.
func (g *Guard) forget(groups []int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.groups = slices.DeleteFunc(g.groups, func(group int) bool { return slices.Contains(groups, group) })
	old := g.listed
	g.write(g.groups)
	g.text = slices.Grow(g.text[:0], old)
	n, _ := readPipe(g.list, g.text[:old])
	g.listed -= max(n, 0)
}

// groupsPerWrite keeps a write within the 512 bytes that every system puts in a pipe whole or not at all.
const groupsPerWrite = 64

// write leaves out what the pipe has no room for. That takes thousands of groups, and is no reason to fail a task.
func (g *Guard) write(groups []int) {
	for some := range slices.Chunk(groups, groupsPerWrite) {
		g.text = g.text[:0]
		for _, group := range some {
			g.text = append(strconv.AppendInt(g.text, int64(group), 10), '\n')
		}
		n, _ := writePipe(g.listEnd, g.text)
		g.listed += max(n, 0)
	}
}

// Close ends the guard.
func (g *Guard) Close() {
	g.closeList()
	g.lifeline.Close()
	reap(g.shell)
}

func (g *Guard) closeList() {
	syscall.Close(g.list)
	syscall.Close(g.listEnd)
}
