package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/cli/fsshell"
	"github.com/gostream/gostream/internal/cli/shims"
	"github.com/gostream/gostream/internal/fsys/mount"
)

// hdfsRefused is the status with which the hdfs command's tools say no.
const hdfsRefused = exitStatus(255)

type getconfCommand struct {
	Words []string `arg:"" optional:""`
}

func (*getconfCommand) Run(launch shims.Launch) error {
	return runHDFSTool(launch, func(files *mount.Table, args []string) error {
		return fsshell.GetConf(files.Properties, args, os.Stdout)
	})
}

type dfsadminCommand struct {
	Words []string `arg:"" optional:""`
}

func (*dfsadminCommand) Run(ctx context.Context, launch shims.Launch) error {
	return runHDFSTool(launch, func(files *mount.Table, args []string) error {
		return fsshell.DFSAdmin(ctx, files, args, os.Stdout)
	})
}

func runHDFSTool(launch shims.Launch, tool func(files *mount.Table, args []string) error) error {
	conf, args, err := configureTool(launch)
	if err != nil {
		return err
	}
	warnOfUnusedCluster(conf, launch)
	return withFiles(conf, func(files *mount.Table) error {
		if err := tool(files, args); err != nil {
			fmt.Fprintln(os.Stderr, console.Printable(err.Error()))
			return hdfsRefused
		}
		return nil
	})
}

// configureTool is configure for a command that parses its own words, and returns those that follow the generic options.
// It takes them from launch, since Kong cuts --name=value in two.
func configureTool(launch shims.Launch) (conf *genericopts.Configuration, args []string, err error) {
	if conf, err = shims.LoadConfiguration(); err != nil {
		return nil, nil, err
	}
	if args, err = genericopts.Parse(conf, launch.Words[1:]); err != nil {
		return nil, nil, err
	}
	return conf, args, nil
}

// warnOfUnusedCluster tells of site files that Hadoop would have read, and returns their folder.
func warnOfUnusedCluster(conf *genericopts.Configuration, launch shims.Launch) string {
	dir := shims.UnusedCluster(conf)
	if dir == "" {
		return ""
	}
	warnBeforeJob(launch, "the cluster that "+dir+" names is not used, and paths are local files: set HADOOP_CONF_DIR to use it, or give -fs file:///")
	return dir
}

// warnBeforeJob prints a warning where there is no display yet.
func warnBeforeJob(launch shims.Launch, text string) {
	prefix := "gostream: warning:"
	if launch.Hadoop { // mrjob accepts only records of Hadoop's log
		prefix = time.Now().Format("2006-01-02 15:04:05,000") + " WARN gostream:"
	}
	fmt.Fprintln(os.Stderr, prefix, console.Printable(text))
}
