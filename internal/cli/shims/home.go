// Package shims lets gostream stand in for Hadoop's launchers: it makes a
// Hadoop-like home, and turns a launcher's command line into gostream's.
package shims

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// HadoopVersion is the release of Hadoop that gostream behaves as.
const HadoopVersion = "3.4.2"

func launchers() []string { return []string{"hadoop", "hdfs", "mapred", "yarn"} }

// Install fills home with the launchers, as links to program, and an empty
// streaming jar. It can be repeated, and replaces nothing of a real Hadoop.
func Install(home, program string) error {
	bin := filepath.Join(home, "bin")
	lib := filepath.Join(home, "share", "hadoop", "tools", "lib")
	for _, name := range launchers() {
		if link := filepath.Join(bin, name); !replaceable(link, program) {
			return fmt.Errorf("%s exists and is not a link to gostream; name a new folder", link)
		}
	}
	if err := errors.Join(os.MkdirAll(bin, 0o755), os.MkdirAll(lib, 0o755)); err != nil {
		return err
	}
	for _, name := range launchers() {
		link := filepath.Join(bin, name)
		if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Symlink(program, link); err != nil {
			return err
		}
	}
	jar, err := os.OpenFile(filepath.Join(lib, "hadoop-streaming-"+HadoopVersion+".jar"), os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return jar.Close()
}

// replaceable reports whether link is absent, or was made by Install for some copy of program.
func replaceable(link, program string) bool {
	if _, err := os.Lstat(link); err != nil {
		return true
	}
	target, err := os.Readlink(link)
	return err == nil && filepath.Base(target) == filepath.Base(program)
}
