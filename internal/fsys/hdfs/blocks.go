package hdfs

import (
	"context"
	"errors"
	"net"
	"strconv"
	"syscall"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/hadooprpc"
)

const storageDisk = 1 // StorageTypeProto

// blockID names one version of a block. The stamp grows whenever a write is taken up again,
// which makes the replicas that missed that stale.
type blockID struct {
	pool          string
	number, stamp int64
}

// message returns an ExtendedBlockProto.
func (b blockID) message(length int64) hadooprpc.Message {
	return hadooprpc.Message{}.Text(blockPool, b.pool).Int(blockNumber, b.number).Int(blockStamp, b.stamp).Int(blockLength, length)
}

// block is a block as the NameNode has located it.
type block struct {
	blockID
	offset, length int64           // in the file
	token          hadooprpc.Token // lets DataNodes serve it for some hours; empty if they check nothing
	nodes          []datanode      // the nearest first

	// For an erasure-coded block: which part each of the nodes holds, and the token for that.
	partIndices []byte
	partTokens  []hadooprpc.Token
}

type datanode struct {
	info        hadooprpc.Fields // DatanodeInfoProto
	address     string           // for blocks
	storageID   string
	storageType int64
}

func (n datanode) id() hadooprpc.Fields { return n.info.Message(nodeID) }

// addressOf returns HOST:PORT for one of a DataNode's ports.
func (h *FS) addressOf(n datanode, port int64) string {
	host := n.id().Text(nodeIP)
	if h.settings.UseDataNodeHostname {
		host = n.id().Text(nodeHost)
	}
	return net.JoinHostPort(host, strconv.FormatInt(port, 10))
}

// readBlock reads a LocatedBlockProto.
func (h *FS) readBlock(located hadooprpc.Fields) block {
	id := located.Message(locatedID)
	b := block{
		blockID: blockID{id.Text(blockPool), id.Int(blockNumber), id.Int(blockStamp)},
		offset:  located.Int(locatedOffset), length: id.Int(blockLength),
		token: hadooprpc.ParseToken(located.Message(locatedToken)), partIndices: located.Bytes(locatedPartIndices),
	}
	types, ids := located.Ints(locatedStorageTypes), located.Messages(locatedStorageIDs)
	for i, info := range located.Messages(locatedNodes) {
		node := datanode{info: info, storageType: storageDisk}
		node.address = h.addressOf(node, node.id().Int(nodeTransferPort))
		if i < len(types) && i < len(ids) {
			node.storageType, node.storageID = types[i], string(ids[i].Raw())
		}
		b.nodes = append(b.nodes, node)
	}
	for _, token := range located.Messages(locatedPartTokens) {
		b.partTokens = append(b.partTokens, hadooprpc.ParseToken(token))
	}
	return b
}

// locate returns the LocatedBlocksProto of a stretch of a file.
func (h *FS) locate(ctx context.Context, p fsys.Path, offset, length int64) (hadooprpc.Fields, error) {
	response, err := h.call(ctx, "open", p, "getBlockLocations", about(p).Int(locateOffset, offset).Int(locateLength, length))
	if errors.Is(err, syscall.ENOTDIR) || err == nil && !response.Has(result) {
		err = pathError("open", p, syscall.ENOENT)
	}
	if err != nil {
		return response, err
	}
	return response.Message(result), nil
}

func (h *FS) Blocks(ctx context.Context, file fsys.Info) ([]fsys.Block, error) {
	located, err := h.locate(ctx, file.Path, 0, file.Size)
	if err != nil {
		return nil, err
	}
	return hostsOf(located), pathError("open", file.Path, located.Err())
}

// BlocksIn takes one call for each thousand files of the folder.
func (h *FS) BlocksIn(ctx context.Context, dir fsys.Path, visit func(name string, blocks []fsys.Block)) error {
	return h.list(ctx, dir, true, func(name string, status hadooprpc.Fields) {
		if status.Has(statusLocations) {
			visit(name, hostsOf(status.Message(statusLocations)))
		}
	})
}

func hostsOf(file hadooprpc.Fields) (blocks []fsys.Block) {
	for _, located := range file.Messages(fileBlocks) {
		b := fsys.Block{Offset: located.Int(locatedOffset), Length: located.Message(locatedID).Int(blockLength)}
		for _, node := range located.Messages(locatedNodes) {
			b.Hosts = append(b.Hosts, node.Message(nodeID).Text(nodeHost))
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// visibleLength asks the DataNodes how much of a block that is still being written can be read. The NameNode does not know.
func (h *FS) visibleLength(ctx context.Context, b block) (_ int64, failure error) {
	for _, node := range b.nodes {
		rpc := hadooprpc.Config{
			Addresses: []string{h.addressOf(node, node.id().Int(nodeRPCPort))},
			Protocol:  "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol", Login: h.login,
		}
		if len(b.token.Identifier) > 0 {
			rpc.Token = &b.token
		}
		client := hadooprpc.NewClient(rpc)
		response, err := client.Call(ctx, "getReplicaVisibleLength", hadooprpc.Message{}.Bytes(visibleLengthBlock, b.message(b.length)))
		client.Close()
		if err == nil {
			return response.Int(result), response.Err()
		}
		if !hadooprpc.Threw(err, "ReplicaNotFoundException") { // which means that the writer has not got that far
			failure = err
		}
	}
	return b.length, failure
}
