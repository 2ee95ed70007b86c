package process

import (
	"fmt"
	"os/exec"
	"path"
	"strings"
	"time"
)

// listProcesses asks ps, which cannot tell who holds a pipe or has unread input.
func (r *running) listProcesses() (list []*child) {
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pid=,ppid=,pgid=,state=,time=,comm=").Output()
	for line := range strings.Lines(string(table)) {
		var c child
		var state string
		var minutes, seconds float64
		if _, err := fmt.Sscanf(line, "%d %d %d %s %f:%f %s", &c.pid, &c.parent, &c.group, &state, &minutes, &seconds, &c.name); err != nil || state[0] == 'Z' {
			continue
		}
		c.name, c.running = path.Base(c.name), state[0] == 'R' || state[0] == 'U'
		c.cpu = time.Duration((60*minutes + seconds) * float64(time.Second))
		list = append(list, &c)
	}
	return list
}

func (c *child) inspectInput() {}
