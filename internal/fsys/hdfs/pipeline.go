package hdfs

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/hadooprpc"
)

// The stages at which a pipeline is set up (BlockConstructionStage).
const (
	stageAppend      = 0
	stageAppendAgain = 1 // after a failure at stageAppend
	stageResume      = 3
	stageResumeToEnd = 5
	stageCreate      = 6
)

const maxUnackedPackets = 64

// openFile is a file that this client is writing.
type openFile struct {
	fs          *FS
	ctx         context.Context
	path        fsys.Path
	id          int64
	blockSize   int64
	replication int
	appending   bool
}

// pipeline writes one block to its first DataNode, which passes it on to the next. Packets are kept
// until all the nodes have acknowledged them, so that the write can go on when a node fails (recovery.go).
// The block's length counts what write has taken.
type pipeline struct {
	*openFile
	block

	conn     *dataConn // nil if not connected
	pending  []byte    // the end of the block so far, too little for a packet
	sent     int64     // bytes in packets
	acked    int64
	sequence int64
	unacked  []packet
	spare    []byte // an acknowledged packet's memory
}

func newPipeline(file *openFile, b block) *pipeline {
	return &pipeline{openFile: file, block: b, sent: b.length, acked: b.length}
}

// connect sets the pipeline up. On failure it also returns the index of the node to blame.
func (p *pipeline) connect(stage, newStamp int64) (bad int, err error) {
	request := hadooprpc.Message{}.Int(writeStage, stage).Int(writePipelineSize, int64(len(p.nodes))).
		Int(writeLeastReceived, p.acked).Int(writeMostReceived, p.sent).Int(writeNewStamp, newStamp).
		Bytes(writeChecksum, hadooprpc.Message{}.Int(checksumType, checksumCRC32C).Int(checksumChunkSize, chunkSize)).
		Int(writeStorageType, p.nodes[0].storageType).Text(writeStorageID, p.nodes[0].storageID)
	for _, node := range p.nodes[1:] {
		request = request.Bytes(writeTargets, node.info.Raw()).Int(writeTargetStorageTypes, node.storageType).Text(writeTargetStorageIDs, node.storageID)
	}
	sized := p.block
	sized.length = p.blockSize // which the DataNodes reserve
	var reply hadooprpc.Fields
	if p.conn, reply, err = p.fs.ask(p.ctx, p.nodes[0], opWriteBlock, sized, request); err == nil {
		return 0, nil
	}
	bad = max(0, slices.IndexFunc(p.nodes, func(n datanode) bool {
		return reply.Text(replyFirstBadLink) == n.id().Text(nodeIP)+":"+strconv.FormatInt(n.id().Int(nodeTransferPort), 10)
	}))
	return bad, fmt.Errorf("DataNode %s: %w", p.nodes[bad].address, err)
}

func (p *pipeline) disconnect() {
	if p.conn != nil {
		p.conn.close()
		p.conn = nil
	}
}

func (p *pipeline) write(data []byte) error {
	p.length += int64(len(data))
	for len(data) > 0 {
		size := packetDataSize
		if begun := int(p.sent % chunkSize); begun > 0 { // An append first fills up the old last chunk, in a packet of its own.
			size = chunkSize - begun
		}
		n := min(len(data), size-len(p.pending))
		p.pending, data = append(p.pending, data[:n]...), data[n:]
		if len(p.pending) == size {
			if err := p.send(maxUnackedPackets); err != nil {
				return err
			}
		}
	}
	return nil
}

// finish ends the block with an empty packet, once all before it is acknowledged.
func (p *pipeline) finish() error {
	defer p.disconnect()
	if len(p.pending) > 0 {
		if err := p.send(maxUnackedPackets); err != nil {
			return err
		}
	}
	if err := p.deliver(nil, 0); err != nil {
		return err
	}
	return p.send(0)
}

// send sends what is pending as a packet, and waits until at most window are unacknowledged.
func (p *pipeline) send(window int) error {
	next := newPacket(p.spare, p.sequence, p.sent, p.pending)
	p.spare, p.pending, p.sequence, p.sent = nil, p.pending[:0], p.sequence+1, next.end
	p.unacked = append(p.unacked, next)
	return p.deliver([]packet{next}, window)
}

// heartbeat leaves a failure for the next packet to find.
func (p *pipeline) heartbeat() {
	if p.conn != nil {
		p.conn.Write(newPacket(nil, heartbeatSequence, 0, nil).frame)
	}
}

// deliver is exchange that carries on without the nodes that fail, as long as one is left.
func (p *pipeline) deliver(packets []packet, window int) error {
	for {
		bad, err := p.exchange(packets, window)
		if err == nil {
			return nil
		}
		if err := p.dropNode(bad, err); err != nil {
			return err
		}
		if len(p.unacked) == 1 && p.unacked[0].last { // The nodes then end the block by themselves.
			return p.resume(stageResumeToEnd)
		}
		if err := p.resume(stageResume); err != nil {
			return err
		}
		packets = p.unacked
	}
}

// exchange sends packets and reads acknowledgements until at most window are due.
// On failure it also returns the index of the node to blame.
func (p *pipeline) exchange(packets []packet, window int) (bad int, _ error) {
	for _, next := range packets {
		if _, err := p.conn.Write(next.frame); err != nil {
			window = 0 // the acknowledgements that have come may tell which node it was
			break
		}
	}
	for len(p.unacked) > window {
		sequence, bad, err := readAck(p.conn.Reader)
		switch {
		case err != nil:
			return min(bad, len(p.nodes)-1), err
		case sequence == heartbeatSequence:
		case sequence != p.unacked[0].sequence:
			return 0, fmt.Errorf("packet %d was acknowledged in place of %d", sequence, p.unacked[0].sequence)
		default:
			p.acked, p.spare, p.unacked = p.unacked[0].end, p.unacked[0].frame, p.unacked[1:]
		}
	}
	return 0, nil
}
