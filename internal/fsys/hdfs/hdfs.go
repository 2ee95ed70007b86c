// Package hdfs is Hadoop's distributed file system, for clusters with simple authentication.
//
// Files are read through colinmarc/hdfs. Calls to the NameNode go through hadooprpc, which can be
// cancelled and repeats them across a failover. Blocks are written here, because that library cannot
// write while the NameNode lists a DataNode that has died.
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

	library "github.com/colinmarc/hdfs/v2"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/remote"
	"github.com/gostream/gostream/internal/hadooprpc"
)

const (
	// A NameNode that has answered before is waited for through a restart or a failover.
	patience      = 2 * time.Minute
	firstPatience = 2 * time.Second
	// An HA pair may be between two active NameNodes at the very first call.
	firstPatienceWithStandby = 30 * time.Second
)

var errErasureCoded = errors.New("the path is erasure-coded, which gostream does not support; use a folder with replication (hdfs ec -setPolicy -replicate)")

// FS is one HDFS name space. It implements fsys.FS and fsys.Locator.
type FS struct {
	namenode    *hadooprpc.Client
	options     library.ClientOptions
	leaseHolder string
	umask       int64
	blockSize   int64 // 0: the server's
	replication int64 // likewise

	mu        sync.Mutex
	reading   *library.Client // made for the first read
	badNodes  map[string]badNode
	renewedAt time.Time // the lease
}

// New returns a name space's file system. It connects on first use.
func New(user string, s Settings) (*FS, error) {
	options := library.ClientOptions{
		Addresses: s.NameNodes, User: user, NamenodeDialFunc: remote.Dial, DatanodeDialFunc: remote.Dial, UseDatanodeHostname: s.UseDataNodeHostname,
		DataTransferProtection: s.DataTransferProtection, SkipSaslForPrivilegedDatanodePorts: s.PlainOnPrivilegedPorts,
	}
	rpc := hadooprpc.Config{
		Addresses: options.Addresses, Protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol", User: user,
		Patience: patience, FirstPatience: firstPatience,
	}
	if len(rpc.Addresses) > 1 {
		rpc.FirstPatience = firstPatienceWithStandby
	}
	return &FS{
		namenode: hadooprpc.NewClient(rpc), options: options, leaseHolder: "gostream_" + rand.Text(), badNodes: map[string]badNode{},
		umask: s.Umask, blockSize: s.BlockSize, replication: s.Replication,
	}, nil
}

// Close ends the connections to the NameNode.
func (h *FS) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.reading != nil {
		h.reading.Close() // it has only read
		h.reading = nil
	}
	return h.namenode.Close()
}

// call makes a call about p, and turns the NameNode's exceptions into errors that name p.
func (h *FS) call(ctx context.Context, op string, p fsys.Path, method string, request hadooprpc.Message) (hadooprpc.Fields, error) {
	response, err := h.namenode.Call(ctx, method, request)
	if err == nil {
		return response, nil
	}
	exception, thrown := errors.AsType[*hadooprpc.Exception](err)
	switch {
	case !thrown:
	case hadooprpc.Threw(err, "FileNotFoundException"):
		err = syscall.ENOENT
	case hadooprpc.Threw(err, "ParentNotDirectoryException"), strings.Contains(exception.Message, "is not a directory"):
		err = syscall.ENOTDIR
	case hadooprpc.Threw(err, "FileAlreadyExistsException"), hadooprpc.Threw(err, "AlreadyBeingCreatedException"):
		err = syscall.EEXIST
	case hadooprpc.Threw(err, "PathIsNotEmptyDirectoryException"):
		err = syscall.ENOTEMPTY
	case hadooprpc.Threw(err, "AccessControlException"):
		err = deniedError(exception.Message)
	case hadooprpc.Threw(err, "UnknownCryptoProtocolVersionException"):
		err = errors.New("the path is in an encryption zone, where gostream cannot write")
	}
	return response, pathError(op, p, err)
}

// deniedError is the NameNode's own account of who may not do what.
type deniedError string

func (e deniedError) Error() string {
	return string(e) + " (HADOOP_USER_NAME sets the user)"
}

func (deniedError) Is(target error) bool { return target == fs.ErrPermission }

func pathError(op string, p fsys.Path, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: p.String(), Err: err}
}
