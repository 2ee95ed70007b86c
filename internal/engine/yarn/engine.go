// Package yarn runs a job's coordinator and workers in YARN containers.
// It holds both the ResourceManager's client and the ApplicationMaster.
package yarn

import (
	"context"
	"os"
	"strings"

	"github.com/gostream/gostream/internal/engine/cluster"
)

const (
	clientProtocol    = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
	masterProtocol    = "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB"
	containerProtocol = "org.apache.hadoop.yarn.api.ContainerManagementProtocolPB"
)

// Engine is the cluster.Engine for YARN.
type Engine struct{}

// Host returns the NodeManager's name for its machine.
func (Engine) Host(context.Context) (string, error) { return os.Getenv("NM_HOST"), nil }

// Node describes the NodeManager that started this process.
func (Engine) Node() (cluster.Node, error) {
	application, _, err := parseContainerName(os.Getenv("CONTAINER_ID"))
	return cluster.Node{
		ClusterID: application,
		LocalDirs: strings.Split(os.Getenv("LOCAL_DIRS"), ","), CleansLocalDirs: true,
	}, err
}
