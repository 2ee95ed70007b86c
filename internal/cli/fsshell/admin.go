package fsshell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/conf/props"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
)

// pollInterval is the pause between two questions to a NameNode that is being waited for.
const pollInterval = time.Second

// pause waits for pollInterval.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}

// refuseOption names what Hadoop's command has and gostream's does not.
func refuseOption(command string, args []string, supported string) error {
	if len(args) == 0 || args[0] == strings.Fields(supported)[0] {
		return fmt.Errorf("usage: %s %s", command, supported)
	}
	return fmt.Errorf("%s %s is not supported; gostream has only %s %s", command, args[0], command, supported)
}

// DFSAdmin is "hdfs dfsadmin", of which it has only -safemode. A file system that has no safe mode is never in it.
func DFSAdmin(ctx context.Context, files *mount.Table, args []string, stdout io.Writer) error {
	actions := map[string]fsys.SafeModeAction{
		"enter": fsys.SafeModeEnter, "leave": fsys.SafeModeLeave, "get": fsys.SafeModeGet, "wait": fsys.SafeModeGet, "forceexit": fsys.SafeModeForceExit,
	}
	if len(args) != 2 || args[0] != "-safemode" || actions[strings.ToLower(args[1])] == 0 {
		return refuseOption("dfsadmin", args, "-safemode enter|leave|get|wait|forceExit")
	}
	root, err := files.Qualify("/")
	if err != nil {
		return err
	}
	word := strings.ToLower(args[1])
	on, err := files.SafeMode(ctx, root, actions[word])
	for on && err == nil && word == "wait" {
		if err = pause(ctx); err == nil {
			on, err = files.SafeMode(ctx, root, fsys.SafeModeGet)
		}
	}
	if word == "enter" && errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%s is not HDFS, and has no safe mode", root)
	}
	if err := unlessUnsupported(err); err != nil {
		return err
	}
	state := "OFF"
	if on {
		state = "ON"
	}
	_, err = fmt.Fprintln(stdout, "Safe mode is", state)
	return err
}

// GetConf is "hdfs getconf", of which it has only -confKey.
func GetConf(properties map[string]string, args []string, stdout io.Writer) error {
	if len(args) != 2 || !strings.EqualFold(args[0], "-confKey") {
		return refuseOption("getconf", args, "-confKey KEY")
	}
	// Those of Hadoop's defaults that scripts ask for.
	defaults := map[string]string{
		"fs.defaultFS": "file:///", "fs.trash.interval": "0", fsys.UmaskProperty: "022", "dfs.replication": "3", "dfs.blocksize": "134217728",
		"io.file.buffer.size": "4096", "hadoop.security.authentication": "simple", "mapreduce.framework.name": "local",
		"mapreduce.job.maps": "2", "mapreduce.job.reduces": "1", "mapreduce.job.queuename": "default",
	}
	name := props.CurrentName(args[1])
	value := cmp.Or(strings.TrimSpace(properties[name]), defaults[name])
	if value == "" {
		return fmt.Errorf("%s %s is missing.", "Configuration", args[1]) //lint:ignore ST1005 Hadoop's words
	}
	_, err := fmt.Fprintln(stdout, value)
	return err
}
