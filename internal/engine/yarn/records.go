package yarn

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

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
	resource := hadooprpc.Message{}.Int(resourceMB, c.MB.Amount).Int(resourceCores, c.Cores.Amount)
	for _, r := range c.Others {
		other := hadooprpc.Message{}.Text(otherName, r.Name).Int(otherAmount, r.Amount)
		if r.Units != "" {
			other = other.Text(otherUnits, r.Units)
		}
		resource = resource.Bytes(resourceOthers, other)
	}
	return resource
}

// askFor returns a ResourceRequestProto. YARN takes labels only for the place "anywhere", and applies them to the others.
func askFor(c plan.Container, priority int64, place string, count int) hadooprpc.Message {
	ask := hadooprpc.Message{}.Bytes(askPriority, hadooprpc.Message{}.Int(onlyField, priority)).
		Text(askPlace, place).Bytes(askResource, resourceOf(c)).Int(askCount, int64(count))
	if place == anywhere && c.Labels != "" {
		ask = ask.Text(askLabels, c.Labels)
	}
	return ask
}

// checkSize refuses a container above the cluster's maximum, a ResourceProto.
// It also refuses a resource that the cluster does not know, which YARN would leave out in silence.
func checkSize(c plan.Container, largest hadooprpc.Fields) error {
	tooMuch := func(r plan.Resource, most int64, what string) error {
		return fmt.Errorf("%s is %d%s, but the cluster's largest container has %d %s", r.Property, r.Amount, r.Units, most, what)
	}
	switch mb, cores := largest.Int(resourceMB), largest.Int(resourceCores); {
	case c.MB.Amount > mb:
		return tooMuch(c.MB, mb, "MB")
	case c.Cores.Amount > cores:
		return tooMuch(c.Cores, cores, "vcores")
	}
	limits := map[string]plan.Resource{}
	for _, other := range largest.Messages(resourceOthers) {
		limits[other.Text(otherName)] = plan.Resource{Amount: other.Int(otherAmount), Units: other.Text(otherUnits)}
	}
	for _, r := range c.Others {
		limit, known := limits[r.Name]
		if !known {
			return fmt.Errorf("%s asks for %s, which is not among the cluster's resource types", r.Property, r.Name)
		}
		if r.Units = cmp.Or(r.Units, limit.Units); r.Size() > limit.Size() {
			return tooMuch(r, limit.Amount, strings.TrimSpace(limit.Units+" of "+r.Name))
		}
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
