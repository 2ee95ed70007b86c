package task

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// machineMemory returns the memory of the machine, or less if the process's cgroup or ulimit allows less.
func machineMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad address
	return min(int64(info.Totalram)*int64(info.Unit), mappableMemory(), ownCgroupMemory())
}

// ownCgroupMemory is read once, as that takes a file for each level of the hierarchy.
var ownCgroupMemory = sync.OnceValue(func() int64 { return cgroupMemory(os.DirFS("/"), math.MaxInt64) })

// mappableMemory returns how much more the process may map under ulimit -v and ulimit -d.
// The Go runtime has by now reserved 700 MB of addresses or more, which count against the first.
func mappableMemory() int64 {
	addresses, data := softLimit(unix.RLIMIT_AS), softLimit(unix.RLIMIT_DATA)
	if min(addresses, data) == math.MaxInt64 {
		return math.MaxInt64
	}
	var addressPages, dataPages, other int64
	sizes, _ := os.ReadFile("/proc/self/statm") // Without it, nothing counts as used.
	_, _ = fmt.Sscan(string(sizes), &addressPages, &other, &other, &other, &other, &dataPages)
	const least = 4 << 20
	page := int64(os.Getpagesize())
	return max(min(addresses-addressPages*page, data-dataPages*page), least)
}

func softLimit(resource int) int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil {
		return math.MaxInt64
	}
	return int64(min(limit.Cur, math.MaxInt64))
}

// cgroupMemory lowers limit to that of the process's cgroup and those above it.
func cgroupMemory(root fs.FS, limit int64) int64 {
	for _, dir := range cgroupDirs(root, "memory") {
		for _, file := range []string{"memory.max", "memory.limit_in_bytes"} { // of version 2 and version 1
			if n, ok := readNumber(root, path.Join(dir, file)); ok {
				limit = min(limit, n)
			}
		}
	}
	return limit
}

// cgroupDirs returns the folders of the process's cgroup and of those above it, for a controller of version 1 or 2.
func cgroupDirs(root fs.FS, controller string) (dirs []string) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields, mount := strings.SplitN(strings.TrimSpace(line), ":", 3), "sys/fs/cgroup"
		if len(fields) == 3 && slices.Contains(strings.Split(fields[1], ","), controller) {
			mount += "/" + controller
		} else if len(fields) < 3 || fields[1] != "" {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			if dirs = append(dirs, path.Join(mount, group)); group == "/" {
				break
			}
		}
	}
	return dirs
}

func readNumber(root fs.FS, name string) (n int64, ok bool) {
	text, _ := fs.ReadFile(root, name)
	n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return n, err == nil
}
