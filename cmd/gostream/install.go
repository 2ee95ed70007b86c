package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/gostream/gostream/internal/cli/shims"
	"github.com/gostream/gostream/internal/conf/cmdline"
)

type shimsCommand struct {
	Dir string `arg:"" help:"The folder to fill."`
}

func (c *shimsCommand) Run() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if program, err = filepath.EvalSymlinks(program); err != nil {
		return err
	}
	home, err := filepath.Abs(c.Dir)
	if err != nil {
		return err
	}
	if err := shims.Install(home, program); err != nil {
		return err
	}
	_, err = fmt.Printf("export HADOOP_HOME=%s\nexport PATH=\"$HADOOP_HOME/bin:$PATH\"\n", cmdline.Quote(home))
	return err
}

type versionCommand struct{}

func (versionCommand) Run(launch shims.Launch) error {
	version := "v0.0.0-devel" // built outside a clone
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "(devel)" && build.Main.Version != "" {
		version = build.Main.Version
	}
	if launch.Hadoop { // mrjob takes the first line's digits for Hadoop's version.
		fmt.Println("Hadoop", shims.HadoopVersion)
	}
	_, err := fmt.Printf("gostream %s (%s, %s/%s)\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
