package task

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// processRoom returns how many more processes and threads can be started, up to enough.
func processRoom(enough int) int {
	room := cgroupProcessRoom(os.DirFS("/"), int64(enough))
	if limit := softLimit(unix.RLIMIT_NPROC); os.Getuid() != 0 && limit-allThreads() < room { // Counting the user's takes longer.
		room = min(room, limit-threadsOfUser())
	}
	return int(max(room, 0))
}

func cgroupProcessRoom(root fs.FS, room int64) int64 {
	for _, dir := range cgroupDirs(root, "pids") {
		if limit, limited := readNumber(root, dir+"/pids.max"); limited {
			used, _ := readNumber(root, dir+"/pids.current")
			room = min(room, limit-used)
		}
	}
	return room
}

// allThreads returns the number of threads on the machine, from a line such as "0.20 0.18 0.12 1/80 11206".
func allThreads() (threads int64) {
	load, _ := os.ReadFile("/proc/loadavg")
	_, rest, _ := strings.Cut(string(load), "/")
	_, _ = fmt.Sscan(rest, &threads)
	return threads
}

func threadsOfUser() (threads int64) {
	folders, _ := filepath.Glob("/proc/[0-9]*/task")
	for _, folder := range folders {
		var info syscall.Stat_t
		if syscall.Stat(folder, &info) == nil && int(info.Uid) == os.Getuid() {
			threads += int64(info.Nlink) - 2 // a link for each thread's folder, and for . and ..
		}
	}
	return threads
}
