// Package shims lets gostream stand in for Hadoop's launchers: it makes a
// Hadoop-like home, and turns a launcher's command line into gostream's.
package shims

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gostream/gostream/internal/conf/cmdline"
)

// HadoopVersion is the release of Hadoop that gostream behaves as.
const HadoopVersion = "3.4.2"

func launchers() []string { return []string{"hadoop", "hdfs", "mapred", "yarn"} }

// Home is a folder that looks like Hadoop's:
//
//	bin/hadoop, hdfs, mapred, yarn     the launchers
//	share/hadoop/tools/lib/*.jar       an empty streaming jar
//
// A launcher is a link to gostream, which knows by that name what is meant. With a stand-in HDFS it is a
// script, which names the stand-in and then runs such a link, so that it is safe whatever the caller's environment:
//
//	libexec/hadoop, hdfs, mapred, yarn the links
//	hdfs/                              the stand-in's files
//	etc/hadoop/core-site.xml           empty, for scripts that point HADOOP_CONF_DIR there
type Home struct {
	Dir     string // absolute
	Program string // gostream itself
	StandIn bool
	User    string // gets a folder in the stand-in
}

// scriptHeader starts each launcher that is a script, and is the proof that Install made it.
const scriptHeader = "#!/bin/sh\n# Made by gostream shims --hdfs.\n"

// standInVersion is the content of hdfs.version, and the proof that Install made the folder beside it.
const standInVersion = "gostream stand-in HDFS 1\n"

func (h Home) standInDir() string { return filepath.Join(h.Dir, "hdfs") }

// Install fills the folder. It can be repeated, keeps the stand-in's files, and replaces nothing of a real Hadoop.
func (h Home) Install() error {
	for _, name := range launchers() {
		for _, folder := range []string{"bin", "libexec"} {
			if file := filepath.Join(h.Dir, folder, name); !h.isOurs(file) {
				return fmt.Errorf("%s exists and is not a link to gostream; name a new folder", file)
			}
		}
	}
	if h.StandIn {
		if err := h.makeStandIn(); err != nil {
			return err
		}
	}
	for _, name := range launchers() {
		if err := h.installLauncher(name); err != nil {
			return err
		}
	}
	lib := filepath.Join(h.Dir, "share", "hadoop", "tools", "lib")
	if err := os.MkdirAll(lib, 0o755); err != nil {
		return err
	}
	return writeIfMissing(filepath.Join(lib, "hadoop-streaming-"+HadoopVersion+".jar"), "")
}

// isOurs reports whether file is absent, or was made by Install for some copy of the program.
func (h Home) isOurs(file string) bool {
	if _, err := os.Lstat(file); err != nil {
		return true
	}
	if target, err := os.Readlink(file); err == nil {
		return filepath.Base(target) == filepath.Base(h.Program)
	}
	text, _ := os.ReadFile(file)
	return strings.HasPrefix(string(text), scriptHeader)
}

// makeStandIn does not take over a folder of the user's that happens to have its name: a script would be free to empty it.
func (h Home) makeStandIn() error {
	proof := h.standInDir() + ".version"
	text, err := os.ReadFile(proof)
	if entries, _ := os.ReadDir(h.standInDir()); string(text) != standInVersion && (err == nil || len(entries) > 0) {
		return fmt.Errorf("%s or %s is there, and gostream did not make it; name a new folder", h.standInDir(), proof)
	}
	site := filepath.Join(h.Dir, "etc", "hadoop")
	for _, dir := range []string{filepath.Join(h.standInDir(), "user", path.Clean("/"+h.User)), filepath.Join(h.standInDir(), "tmp"), site} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	return errors.Join(writeIfMissing(proof, standInVersion), writeIfMissing(filepath.Join(site, "core-site.xml"), "<configuration>\n</configuration>\n"))
}

func writeIfMissing(name, text string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (h Home) installLauncher(name string) error {
	launcher := filepath.Join(h.Dir, "bin", name)
	link := func(file string) error { return os.Symlink(h.Program, file) }
	if !h.StandIn {
		return replace(launcher, link)
	}
	inner := filepath.Join(h.Dir, "libexec", name)
	if err := replace(inner, link); err != nil {
		return err
	}
	script := fmt.Sprintf("%sexport %s=%s\nexec %s \"$@\"\n", scriptHeader, standInVariable, cmdline.Quote(h.standInDir()), cmdline.Quote(inner))
	return replace(launcher, func(file string) error { return os.WriteFile(file, []byte(script), 0o755) })
}

// replace makes file anew, in one step: were it missing for a moment, a running script could reach a real Hadoop further along PATH.
func replace(file string, create func(file string) error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	draft := file + "." + rand.Text()
	if err := create(draft); err != nil {
		return err
	}
	return os.Rename(draft, file)
}

// Use returns the shell commands that put the home to use in the present environment, and what the user should know about it.
func (h Home) Use() (commands, notice string) {
	commands = fmt.Sprintf("export HADOOP_HOME=%s\nexport PATH=\"$HADOOP_HOME/bin:$PATH\"\n", cmdline.Quote(h.Dir))
	site := os.Getenv(confVariable)
	if h.StandIn {
		commands += fmt.Sprintf("export %s=%s\n", standInVariable, cmdline.Quote(h.standInDir()))
		if _, remoteJobs := describeSite(site); site != "" && remoteJobs {
			return commands + "unset " + confVariable + "\n", fmt.Sprintf("the cluster that %s names is not used with a stand-in HDFS", site)
		}
		return commands, ""
	}
	if os.Getenv(standInVariable) != "" { // of a home that was in use before
		commands += "unset " + standInVariable + "\n"
	}
	if found := findCluster(); found != "" { // which the new HADOOP_HOME would hide
		site = found
		commands += fmt.Sprintf("export %s=%s\n", confVariable, cmdline.Quote(site))
		notice = "using the cluster that " + site + " names"
	}
	if remoteFiles, _ := describeSite(site); site == "" || !remoteFiles {
		notice = "paths with no scheme are your local files, so a script's \"hadoop fs -rm\" deletes those. " +
			"To give scripts an HDFS of their own, use: gostream shims --hdfs " + cmdline.Quote(h.Dir)
	}
	return commands, notice
}
