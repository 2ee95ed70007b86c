package main

import (
	"context"
	"os"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/cachetool"
	"github.com/gostream/gostream/internal/fsys/mount"
)

type cacheCommand struct {
	Dir     string              `arg:"" help:"The folder that jobs were given as their cache."`
	MaxAge  string              `name:"max-age" placeholder:"AGE" help:"Remove the maps that no job has used for so long: 90m, 12h, 30d."`
	MaxSize string              `name:"max-size" placeholder:"SIZE" help:"Remove the least recently used maps until the rest fits: 500M, 20G, or 0 for all."`
	Options genericopts.Options `embed:""`
}

func (c *cacheCommand) Run(ctx context.Context) error {
	conf, err := configure(ctx, &c.Options)
	if err != nil {
		return err
	}
	return withFiles(conf, func(files *mount.Table) error {
		return cachetool.Run(ctx, files, cachetool.Request{Dir: c.Dir, MaxAge: c.MaxAge, MaxSize: c.MaxSize}, os.Stdout)
	})
}
