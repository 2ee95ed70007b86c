package yarn

import (
	"context"
	"net"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/hadooprpc"
)

// The names of the staged files in a container's folder.
const (
	binaryName  = "gostream"
	jobFileName = "job"
)

// localResources returns the part of a ContainerLaunchContextProto that has
// the NodeManager fetch the binary and the job file.
func localResources(ctx context.Context, launch cluster.Launch) (hadooprpc.Message, error) {
	var resources hadooprpc.Message
	for _, file := range []struct {
		name       string
		path       fsys.Path
		visibility int64
	}{{binaryName, launch.Binary, keptForUser}, {jobFileName, launch.JobFile, keptForApplication}} {
		info, err := launch.Files.Stat(ctx, file.path)
		if err != nil {
			return nil, err
		}
		// The NodeManager refuses a file whose time differs from this one.
		resource := hadooprpc.Message{}.Bytes(localURL, resourceURL(file.path)).Int(localSize, info.Size).
			Int(localTime, info.ModTime.UnixMilli()).Int(localType, plainFile).Int(localVisibility, file.visibility)
		resources = resources.Bytes(launchResources, hadooprpc.Message{}.Text(mapKey, file.name).Bytes(mapValue, resource))
	}
	return resources, nil
}

func resourceURL(path fsys.Path) hadooprpc.Message {
	url := hadooprpc.Message{}.Text(urlScheme, path.Scheme).Text(urlFile, path.Path)
	if host, portText, err := net.SplitHostPort(path.Host); err == nil {
		port, _ := strconv.Atoi(portText)
		return url.Text(urlHost, host).Int(urlPort, int64(port))
	}
	if path.Host != "" {
		url = url.Text(urlHost, path.Host)
	}
	return url.Int(urlPort, -1) // Left out, the port would be 0.
}

// launchContext returns a ContainerLaunchContextProto that runs the binary.
// YARN pastes the words into a shell script as they are, so none may be a user's text.
func launchContext(resources hadooprpc.Message, args []string) hadooprpc.Message {
	command := "exec ./" + binaryName + " '" + strings.Join(args, "' '") + "' 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr"
	return append(hadooprpc.Message{}.Text(launchCommand, command), resources...)
}
