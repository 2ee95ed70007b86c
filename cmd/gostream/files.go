package main

import (
	"context"
	"os"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/fsshell"
	"github.com/gostream/gostream/internal/cli/shims"
	"github.com/gostream/gostream/internal/cli/tbfile"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/plan"
)

// withFiles calls use with the file systems that conf describes.
func withFiles(conf *genericopts.Configuration, use func(*mount.Table) error) error {
	config, err := plan.FileSystems(conf)
	if err != nil {
		return err
	}
	files := mount.New(config)
	defer files.Close()
	return use(files)
}

type fsCommand struct {
	Words []string `arg:"" optional:""`
}

func (c *fsCommand) Run(ctx context.Context, launch shims.Launch) error {
	conf, args, err := configureTool(launch)
	if err != nil {
		return err
	}
	unused := warnOfUnusedCluster(conf, launch)
	codecs, err := conf.Strings("io.compression.codecs")
	if err != nil {
		return err
	}
	return withFiles(conf, func(files *mount.Table) error {
		setting := fsshell.Setting{Files: files, Stdin: interruptible{ctx, os.Stdin}, Stdout: os.Stdout, Stderr: os.Stderr,
			UnusedCluster: unused, CodecClasses: codecs}
		if status := fsshell.Run(ctx, setting, args); status != 0 {
			return exitStatus(status)
		}
		return nil
	})
}

type dumpCommand struct {
	Pattern string              `arg:"" help:"Files, folders or a glob."`
	Options genericopts.Options `embed:""`
}

func (c *dumpCommand) Run(ctx context.Context) error {
	return withTypedBytes(ctx, &c.Options, func(files *mount.Table, maxRecord int) error {
		pattern, err := files.QualifyGlob(c.Pattern)
		if err != nil {
			return err
		}
		return tbfile.Dump(ctx, files, pattern, os.Stdout, maxRecord)
	})
}

type loadCommand struct {
	Path    string              `arg:"" help:"The file to make."`
	Options genericopts.Options `embed:""`
}

func (c *loadCommand) Run(ctx context.Context) error {
	return withTypedBytes(ctx, &c.Options, func(files *mount.Table, maxRecord int) error {
		path, err := files.Qualify(c.Path)
		if err != nil {
			return err
		}
		return tbfile.Load(ctx, files, path, interruptible{ctx, os.Stdin}, maxRecord)
	})
}

func withTypedBytes(ctx context.Context, options *genericopts.Options, use func(files *mount.Table, maxRecord int) error) error {
	conf, err := configure(ctx, options)
	if err != nil {
		return err
	}
	maxRecord, err := plan.MaxRecord(conf)
	if err != nil {
		return err
	}
	return withFiles(conf, func(files *mount.Table) error { return use(files, maxRecord) })
}
