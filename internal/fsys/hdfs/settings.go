package hdfs

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	library "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/gostream/gostream/internal/fsys/remote"
	"github.com/gostream/gostream/internal/hadooprpc"
)

const defaultPort = "8020"

// Settings are the properties of one name space, checked. They travel to a cluster's nodes by encoding/gob.
type Settings struct {
	NameNodes              []string // host:port of the active one and its standbys
	UseDataNodeHostname    bool
	DataTransferProtection string
	PlainOnPrivilegedPorts bool // a DataNode on a port below 1024 is reached without SASL

	Umask       int64
	BlockSize   int64 // 0: the server's
	Replication int64 // likewise
}

// ReadSettings returns the settings for a NameNode's address or a name service. It connects to nothing.
func ReadSettings(host string, properties map[string]string) (s Settings, err error) {
	if strings.EqualFold(strings.TrimSpace(properties["hadoop.security.authentication"]), "kerberos") {
		return s, fmt.Errorf("%w (hadoop.security.authentication is kerberos)", hadooprpc.ErrKerberos)
	}
	options := library.ClientOptionsFromConf(properties)
	s.UseDataNodeHostname, s.DataTransferProtection, s.PlainOnPrivilegedPorts = options.UseDatanodeHostname, options.DataTransferProtection, options.SkipSaslForPrivilegedDatanodePorts
	s.NameNodes = hadoopconf.HadoopConf(properties).NamenodesForNameservice(host)
	if len(s.NameNodes) == 0 {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":" + defaultPort
		}
		s.NameNodes = []string{host}
	}
	if s.BlockSize, err = remote.Size("dfs.blocksize", properties["dfs.blocksize"], 0, chunkSize); err != nil {
		return s, err
	}
	if s.BlockSize%chunkSize != 0 {
		return s, fmt.Errorf("dfs.blocksize is %d, and must be a multiple of %d", s.BlockSize, chunkSize)
	}
	if s.Replication, err = remote.Size("dfs.replication", properties["dfs.replication"], 0, 1); err != nil {
		return s, err
	}
	umask := cmp.Or(strings.TrimSpace(properties["fs.permissions.umask-mode"]), "022")
	if s.Umask, err = strconv.ParseInt(umask, 8, 11); err != nil {
		return s, fmt.Errorf("fs.permissions.umask-mode is %q, and must be an octal number such as 022", umask)
	}
	return s, nil
}
