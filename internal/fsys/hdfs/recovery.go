package hdfs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

// When a DataNode fails in a write:
//
//  1. It is dropped from the pipeline.
//  2. If too few are left, the NameNode names another, and one of the rest copies the block so far to it.
//  3. The block gets a new generation stamp, which makes the failed node's replica stale.
//  4. The pipeline is set up again, and the NameNode is told who is in it.
//
// The packets that were not acknowledged are then sent again. The NameNode makes up missing replicas after the file is closed.

// replacementTries is how many new nodes are tried, as in Hadoop.
const replacementTries = 3

// dropNode takes a node that has failed out of the pipeline. It fails if the write cannot go on.
func (p *pipeline) dropNode(bad int, cause error) error {
	p.disconnect()
	if p.ctx.Err() != nil || errors.Is(cause, sasl.ErrMismatch) {
		return cause
	}
	p.fs.avoid(p.nodes[bad])
	if len(p.nodes) == 1 {
		return fmt.Errorf("every DataNode of a block has failed, the last being %s: %w", p.nodes[0].address, cause)
	}
	p.nodes = slices.Delete(p.nodes, bad, bad+1)
	return nil
}

// resume sets up a pipeline for a block that the DataNodes have part of: after a failure, or for an append.
func (p *pipeline) resume(stage int64) error {
	old := p.message(p.acked)
	for {
		if stage != stageResumeToEnd && p.wantsReplacement() {
			if err := p.addNode(); err != nil && p.fs.settings.MustReplace {
				return fmt.Errorf("cannot replace a DataNode that failed (%sbest-effort is false): %w", replacementPrefix, err)
			}
		}
		response, err := p.fs.namenode.Call(p.ctx, "updateBlockForPipeline", hadooprpc.Message{}.Bytes(newStampBlock, old).Text(newStampClient, p.fs.clientName))
		if err != nil {
			return err
		}
		renewed := p.fs.readBlock(response.Message(result))
		p.token = renewed.token
		bad, err := p.connect(stage, renewed.stamp)
		if err == nil {
			p.stamp = renewed.stamp
			return p.announce(old)
		}
		if err := p.dropNode(bad, err); err != nil {
			return err
		}
		if stage == stageAppend {
			stage = stageAppendAgain
		}
	}
}

// wantsReplacement is Hadoop's policy. By default a block of three replicas or more gets a new node
// once half of them are gone, or at once in an append.
func (p *pipeline) wantsReplacement() bool {
	if left := len(p.nodes); p.fs.settings.Replacement == "DEFAULT" {
		return p.replication >= 3 && (left <= p.replication/2 || p.appending && left < p.replication)
	}
	return p.fs.settings.Replacement == "ALWAYS" && len(p.nodes) < p.replication
}

// addNode brings one more DataNode into the pipeline.
func (p *pipeline) addNode() (err error) {
	for try := range replacementTries {
		request := about(p.path).Bytes(additionalBlock, p.message(p.acked)).Int(additionalCount, 1).
			Text(additionalClient, p.fs.clientName).Int(additionalFileID, p.id)
		for _, node := range p.nodes {
			request = request.Bytes(additionalExisting, node.info.Raw()).Text(additionalStorageIDs, node.storageID)
		}
		for _, info := range p.fs.avoided(false) {
			request = request.Bytes(additionalExcluded, info)
		}
		response, refusal := p.fs.namenode.Call(p.ctx, "getAdditionalDatanode", request)
		if refusal != nil {
			return refusal
		}
		offered := p.fs.readBlock(response.Message(result))
		fresh := slices.DeleteFunc(offered.nodes, func(n datanode) bool {
			return slices.ContainsFunc(p.nodes, func(old datanode) bool { return old.address == n.address })
		})
		if len(fresh) == 0 {
			return errors.New("the cluster has no other")
		}
		node := fresh[0]
		copying := hadooprpc.Message{}.Bytes(copyTargets, node.info.Raw()).Int(copyStorageTypes, node.storageType).Text(copyStorageIDs, node.storageID)
		var conn *dataConn
		if conn, _, err = p.fs.ask(p.ctx, p.nodes[try%len(p.nodes)], opCopyBlock, offered, copying); err == nil {
			conn.close()
			p.nodes = append(p.nodes, node)
			return nil
		}
		p.fs.avoid(node)
	}
	return err
}

// announce tells the NameNode the block's new stamp and nodes.
func (p *pipeline) announce(old hadooprpc.Message) error {
	request := hadooprpc.Message{}.Text(updateClient, p.fs.clientName).Bytes(updateOldBlock, old).Bytes(updateNewBlock, p.message(p.acked))
	for _, node := range p.nodes {
		request = request.Bytes(updateNodes, node.id().Raw()).Text(updateStorageIDs, node.storageID)
	}
	_, err := p.fs.namenode.Call(p.ctx, "updatePipeline", request)
	return err
}
