package hdfs

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/remote"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

const (
	defaultPort      = "8020"
	defaultBlockSize = 128 << 20

	encryptProperty   = "dfs.encrypt.data.transfer"
	replacementPrefix = "dfs.client.block.write.replace-datanode-on-failure."
)

// Settings are the properties of one name space, checked. They travel to a cluster's nodes by encoding/gob.
type Settings struct {
	NameNodes           []string // host:port of the active one and its standbys
	TokenAlias          string   // the service of its tokens, if it has standbys
	UseDataNodeHostname bool

	Security           hadooprpc.Security
	Principal          hadooprpc.Principal
	TransferProtection sasl.Policy
	EncryptTransfer    bool   // the client insists on it; the NameNode's own setting turns it on
	KeyProvider        string // for a NameNode that names none

	Umask       int64
	BlockSize   int64 // 0: the server's
	Replication int64 // likewise

	// Replacement says when a DataNode that fails in a write is replaced: DEFAULT, ALWAYS or NEVER.
	Replacement string
	// MustReplace fails the write if that cannot be done.
	MustReplace bool
}

// ReadSettings returns the settings for a NameNode's address or a name service. It connects to nothing.
func ReadSettings(host string, properties map[string]string) (s Settings, err error) {
	text := func(name string) string { return strings.TrimSpace(properties[name]) }
	is := func(name, value string) bool { return strings.EqualFold(text(name), value) }
	s = Settings{
		UseDataNodeHostname: is("dfs.client.use.datanode.hostname", "true"),
		Principal:           hadooprpc.ReadPrincipal(properties, "dfs.namenode.kerberos.principal"),
		EncryptTransfer:     is(encryptProperty, "true"),
		KeyProvider:         cmp.Or(text("hadoop.security.key.provider.path"), text("dfs.encryption.key.provider.uri")),
		Replacement:         strings.ToUpper(cmp.Or(text(replacementPrefix+"policy"), "DEFAULT")),
		MustReplace:         is(replacementPrefix+"best-effort", "false"),
	}
	if err := s.findNameNodes(host, text); err != nil {
		return s, err
	}
	if s.Security, err = hadooprpc.ReadSecurity(properties); err != nil {
		return s, err
	}
	if s.TransferProtection, err = sasl.ParsePolicy("dfs.data.transfer.protection", text("dfs.data.transfer.protection")); err != nil {
		return s, err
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
	if !slices.Contains([]string{"DEFAULT", "ALWAYS", "NEVER"}, s.Replacement) {
		return s, fmt.Errorf("%spolicy is %q, and must be DEFAULT, ALWAYS or NEVER", replacementPrefix, s.Replacement)
	}
	if is(replacementPrefix+"enable", "false") {
		s.Replacement = "NEVER"
	}
	umask, err := fsys.ParseUmask(cmp.Or(text(fsys.UmaskProperty), "022"))
	s.Umask = int64(umask)
	return s, err
}

// findNameNodes looks host up as a name service. As in Hadoop, one with standbys may be written with the default port.
func (s *Settings) findNameNodes(host string, text func(name string) string) error {
	const addressPrefix = "dfs.namenode.rpc-address."
	service := strings.TrimSuffix(host, ":"+defaultPort)
	ids := strings.Fields(strings.ReplaceAll(text("dfs.ha.namenodes."+service), ",", " "))
	for _, id := range ids {
		if address := text(addressPrefix + service + "." + id); address != "" {
			s.NameNodes, s.TokenAlias = append(s.NameNodes, withPort(address)), "ha-hdfs:"+service
		}
	}
	switch {
	case len(ids) == 0:
		s.NameNodes = []string{withPort(cmp.Or(text(addressPrefix+host), host))}
	case len(s.NameNodes) == 0:
		return fmt.Errorf("the name service %s has no NameNode: %s%s.%s is not set", service, addressPrefix, service, ids[0])
	}
	return nil
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":" + defaultPort
	}
	return address
}
