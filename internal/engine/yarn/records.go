package yarn

import (
	"fmt"
	"net"
	"regexp"
	"strconv"

	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

func readApplicationID(f hadooprpc.Fields) job.ID {
	return job.ID{Stamp: f.Int(applicationIDClusterStart), Sequence: int32(f.Int(applicationIDSequence))}
}

func applicationID(id job.ID) hadooprpc.Message {
	return hadooprpc.Message{}.Int(applicationIDSequence, int64(id.Sequence)).Int(applicationIDClusterStart, id.Stamp)
}

// resourceOf returns a container's size as a ResourceProto.
func resourceOf(c plan.Container) hadooprpc.Message {
	return hadooprpc.Message{}.Int(resourceMB, c.MB).Int(resourceCores, c.Cores)
}

// checkSize refuses a container above the cluster's maximum, a ResourceProto.
func checkSize(c plan.Container, largest hadooprpc.Fields) error {
	switch mb, cores := largest.Int(resourceMB), largest.Int(resourceCores); {
	case c.MB > mb:
		return fmt.Errorf("%s is %d, but the cluster's largest container has %d MB", c.MBProperty, c.MB, mb)
	case c.Cores > cores:
		return fmt.Errorf("%s is %d, but the cluster's largest container has %d vcores", c.CoresProperty, c.Cores, cores)
	}
	return nil
}

// containerName spells a ContainerIdProto as YARN does. The top 24 bits of
// its number count the ResourceManager's restarts.
func containerName(f hadooprpc.Fields) string {
	attempt, number := f.Message(containerIDAttempt), f.Int(containerIDNumber)
	prefix := "container"
	if epoch := number >> 40; epoch > 0 {
		prefix += fmt.Sprintf("_e%02d", epoch)
	}
	return fmt.Sprintf("%s_%02d_%06d", readApplicationID(attempt.Message(attemptIDApplication)).Named(prefix), attempt.Int(attemptIDNumber), number&(1<<40-1))
}

// parseContainerName returns the application, and its attempt from 1, that a container belongs to.
func parseContainerName(name string) (application string, attempt int, err error) {
	match := regexp.MustCompile(`^container(?:_e\d+)?(_\d+_\d+)_(\d+)_\d+$`).FindStringSubmatch(name)
	if match == nil {
		return "", 0, fmt.Errorf("not in a YARN container: CONTAINER_ID is %q", name)
	}
	attempt, err = strconv.Atoi(match[2])
	return "application" + match[1], attempt, err
}

// nodeAddress returns the host:port of a NodeIdProto.
func nodeAddress(f hadooprpc.Fields) string {
	return net.JoinHostPort(f.Text(nodeIDHost), strconv.FormatInt(f.Int(nodeIDPort), 10))
}
