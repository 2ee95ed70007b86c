// Package hdfs is a client of Hadoop's distributed file system.
//
// HDFS cuts a file into blocks. The NameNode keeps the names, and knows which DataNodes hold each block;
// it is called through hadooprpc (names.go, server.go). The bytes go straight to and from the DataNodes
// (datanode.go), which hold either whole replicas of a block (replica.go, pipeline.go) or its erasure-coded
// parts (striped.go). In an encryption zone the client encrypts them first (kms.go).
package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/hadooprpc"
)

const (
	// A NameNode that has answered before is waited for through a restart or a failover.
	patience      = 2 * time.Minute
	firstPatience = 2 * time.Second
	// An HA pair may be between two active NameNodes at the very first call.
	firstPatienceWithStandby = 30 * time.Second
)

// FS is one HDFS name space. It implements fsys.FS, fsys.Locator and fsys.FolderLocator.
type FS struct {
	settings   Settings
	login      *hadooprpc.Login
	namenode   *hadooprpc.Client
	clientName string // holds the lease on the files being written

	mu          sync.Mutex
	defaults    *serverDefaults // nil until asked for
	transferKey transferKey
	keys        *keyServer // nil until an encrypted file is met
	badNodes    map[string]badNode
	renewedAt   time.Time         // the lease
	warn        func(text string) // nil once it has been called
	plainFolder fsys.Path         // the last one that was found to have no erasure coding
}

// New returns a user's view of a name space. It connects on first use.
// warn, if it is not nil, is told of the first file that is written into an erasure-coded folder.
func New(user string, s Settings, warn func(text string)) *FS {
	login := s.Security.Login(user)
	rpc := hadooprpc.Config{
		Addresses: s.NameNodes, Protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol",
		Login: login, TokenKind: hadooprpc.HDFSTokenKind, TokenAlias: s.TokenAlias, Principal: s.Principal,
		Patience: patience, FirstPatience: firstPatience,
	}
	if len(rpc.Addresses) > 1 {
		rpc.FirstPatience = firstPatienceWithStandby
	}
	return &FS{settings: s, login: login, namenode: hadooprpc.NewClient(rpc), clientName: "gostream_" + rand.Text(), badNodes: map[string]badNode{}, warn: warn}
}

// Close ends the connections to the NameNode and the key server.
func (h *FS) Close() error {
	h.mu.Lock()
	if h.keys != nil {
		h.keys.client.CloseIdleConnections()
	}
	h.mu.Unlock()
	return h.namenode.Close()
}

// call makes a call about p, and turns the NameNode's exceptions into errors that name p.
func (h *FS) call(ctx context.Context, op string, p fsys.Path, method string, request hadooprpc.Message) (hadooprpc.Fields, error) {
	response, err := h.namenode.Call(ctx, method, request)
	exception, thrown := errors.AsType[*hadooprpc.Exception](err)
	switch {
	case !thrown:
	case strings.HasPrefix(exception.Message, "Path is not a file"):
		err = syscall.EISDIR
	case hadooprpc.Threw(err, "FileNotFoundException"):
		err = syscall.ENOENT
	case hadooprpc.Threw(err, "ParentNotDirectoryException"), strings.Contains(exception.Message, "is not a directory"):
		err = syscall.ENOTDIR
	case hadooprpc.Threw(err, "FileAlreadyExistsException"), method == "create" && hadooprpc.Threw(err, "AlreadyBeingCreatedException"):
		err = syscall.EEXIST
	case hadooprpc.Threw(err, "PathIsNotEmptyDirectoryException"):
		err = syscall.ENOTEMPTY
	case strings.Contains(exception.Class, "Quota") && strings.HasSuffix(exception.Class, "ExceededException"):
		err = refusal{exception.Message, syscall.EDQUOT}
	case hadooprpc.Threw(err, "AccessControlException"), hadooprpc.Threw(err, "AuthorizationException"):
		err = refusal{exception.Message + h.userHint(), syscall.EACCES}
	}
	return response, pathError(op, p, err)
}

// userHint says where the name in a denial comes from, unless that is a ticket.
func (h *FS) userHint() string {
	switch {
	case h.login.ProxyUser != "":
		return " (HADOOP_PROXY_USER or gostream.proxy.user sets the user)"
	case h.login.Kerberos:
		return ""
	}
	return " (HADOOP_USER_NAME sets the user)"
}

// refusal is the NameNode's own account of why it said no, which errors.Is takes for an errno.
type refusal struct {
	text  string
	errno syscall.Errno
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.errno }

func pathError(op string, p fsys.Path, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: p.String(), Err: err}
}
