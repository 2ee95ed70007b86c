package process

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of the times in /proc.
const clockTick = 10 * time.Millisecond

// procStat is the fields of /proc/PID/stat that are of use here.
type procStat struct {
	name                            string
	state                           byte
	parent, group, session, threads int
	cpu, started                    int // in clock ticks
}

// readStat reads the stat file in a process's or thread's folder. ok is false if that has gone.
func readStat(dir string) (s procStat, ok bool) {
	data, _ := os.ReadFile(dir + "/stat")
	text := string(data)
	nameStart, nameEnd := strings.IndexByte(text, '(')+1, strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[nameEnd+1:])
	if nameEnd < 0 || len(fields) < 20 {
		return s, false
	}
	field := func(number int) int { // as proc(5) numbers them
		n, _ := strconv.Atoi(fields[number-3])
		return n
	}
	return procStat{
		name: text[nameStart:nameEnd], state: fields[0][0], parent: field(4), group: field(5), session: field(6),
		cpu: field(14) + field(15), threads: field(20), started: field(22),
	}, true
}

// listProcesses returns the live processes that are no older than the command.
func (r *running) listProcesses() (list []*child) {
	first, ok := readStat("/proc/" + strconv.Itoa(r.pids[0]))
	if !ok {
		return nil
	}
	session, _ := unix.Getsid(0)
	stdin, outputs := pipeName(r.stdin.farEnd), []string{}
	for _, pipe := range []*pipeEnd{r.stdout.pipe, r.stderr.pipe} {
		if pipe != nil {
			pipe.inspect(func(fd int) { outputs = append(outputs, pipeName(fd)) })
		}
	}
	for _, name := range namesIn("/proc") {
		pid, err := strconv.Atoi(name)
		if err != nil || pid == os.Getpid() {
			continue
		}
		dir := "/proc/" + name
		s, ok := readStat(dir)
		if !ok || s.started < first.started || s.state == 'Z' && s.threads == 1 {
			continue
		}
		c := &child{
			pid: pid, parent: s.parent, group: s.group, name: s.name, ownSession: s.session != session,
			cpu: time.Duration(s.cpu) * clockTick, running: isRunning(dir, s),
		}
		for _, fd := range namesIn(dir + "/fd") {
			switch target, _ := os.Readlink(dir + "/fd/" + fd); {
			case target == stdin:
				c.holdsStdin, c.readsStdin = true, c.readsStdin || fd == "0"
			case slices.Contains(outputs, target):
				c.holdsOutput = true
			}
		}
		list = append(list, c)
	}
	return list
}

// pipeName returns what a link in /proc/PID/fd holds for either end of the pipe.
func pipeName(fd int) string {
	var info unix.Stat_t
	_ = unix.Fstat(fd, &info) // fails only for a descriptor that is not open
	return fmt.Sprintf("pipe:[%d]", info.Ino)
}

// namesIn returns nothing for a process that has gone, or that belongs to another user.
func namesIn(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	return names
}

// isRunning reports whether any thread of a process runs, or waits for a core or a disk.
func isRunning(dir string, s procStat) bool {
	active := func(s procStat) bool { return s.state == 'R' || s.state == 'D' }
	return active(s) || s.threads > 1 && slices.ContainsFunc(namesIn(dir+"/task"), func(thread string) bool {
		s, _ := readStat(dir + "/task/" + thread)
		return active(s)
	})
}

// inspectInput sets readsPipe and hasInput.
func (c *child) inspectInput() {
	dir := "/proc/" + strconv.Itoa(c.pid)
	info, err := os.Stat(dir + "/fd/0")
	switch {
	case err != nil || c.readsStdin:
	case info.Mode()&os.ModeNamedPipe != 0:
		c.readsPipe = true
		if pipe, err := unix.Open(dir+"/fd/0", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
			c.hasInput = unreadBytes(pipe) > 0
			unix.Close(pipe)
		}
	case info.Mode().IsRegular():
		text, _ := os.ReadFile(dir + "/fdinfo/0")
		var offset int64
		_, err := fmt.Sscanf(string(text), "pos: %d", &offset)
		c.hasInput = err == nil && offset < info.Size()
	}
}
