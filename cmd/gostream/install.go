package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/cli/shims"
	"github.com/gostream/gostream/internal/plan"
)

type shimsCommand struct {
	Dir  string `arg:"" help:"The folder to fill."`
	HDFS bool   `name:"hdfs" help:"Keep a stand-in HDFS in the folder, so that scripts cannot touch your own files."`
}

func (c *shimsCommand) Run() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if program, err = filepath.EvalSymlinks(program); err != nil {
		return err
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return err
	}
	files, err := plan.FileSystems(genericopts.New())
	if err != nil {
		return err
	}
	home := shims.Home{Dir: dir, Program: program, StandIn: c.HDFS, User: files.User}
	if err := home.Install(); err != nil {
		return err
	}
	commands, notice := home.Use()
	if notice != "" {
		fmt.Fprintln(os.Stderr, "gostream:", console.Printable(notice))
	}
	_, err = fmt.Print(commands)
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
