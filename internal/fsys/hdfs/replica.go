package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gostream/gostream/internal/hadooprpc"
)

// replicaReader reads a stretch of one block, from each of its DataNodes in turn until one delivers.
// It fails once all have failed.
type replicaReader struct {
	ctx         context.Context
	fs          *FS
	block       block
	offset, end int64 // in the block
	untried     []datanode
	failure     error

	conn      *dataConn // to untried[0], or nil
	packets   *packetReader
	unread    []byte // checked, and starting at offset
	delivered bool   // by this connection
}

func (h *FS) readReplicas(ctx context.Context, b block, offset, end int64) *replicaReader {
	nodes := slices.DeleteFunc(slices.Clone(b.nodes), h.avoids)
	for _, node := range b.nodes {
		if h.avoids(node) {
			nodes = append(nodes, node)
		}
	}
	return &replicaReader{ctx: ctx, fs: h, block: b, offset: offset, end: end, untried: nodes, failure: errors.New("no live DataNode has it")}
}

func (r *replicaReader) Read(data []byte) (int, error) {
	if r.offset == r.end {
		return 0, io.EOF
	}
	for len(r.unread) == 0 {
		if len(r.untried) == 0 || r.ctx.Err() != nil {
			return 0, fmt.Errorf("cannot read block %d: %w", r.block.number, r.failure)
		}
		if err := r.receive(data); err != nil {
			r.failure = fmt.Errorf("DataNode %s: %w", r.untried[0].address, err)
			if !r.delivered { // One that has is asked again: it hangs up on a reader that pauses for long.
				r.untried = r.untried[1:]
			}
			r.Close()
		}
	}
	n := min(len(data), len(r.unread))
	if &data[0] != &r.unread[0] {
		copy(data, r.unread)
	}
	r.unread, r.offset = r.unread[n:], r.offset+int64(n)
	if r.offset == r.end {
		r.signOff()
	}
	return n, nil
}

// receive reads a packet into unread, straight into room if that is large enough.
func (r *replicaReader) receive(room []byte) error {
	if r.conn == nil {
		request := hadooprpc.Message{}.Int(readOffset, r.offset).Int(readLength, r.end-r.offset)
		conn, reply, err := r.fs.ask(r.ctx, r.untried[0], opReadBlock, r.block, request)
		if err != nil {
			return err
		}
		r.conn = conn
		if r.packets, err = newPacketReader(conn, reply.Message(replyReadInfo).Message(readInfoChecksum)); err != nil {
			return err
		}
	}
	data, start, err := r.packets.next(room)
	if err != nil {
		return err
	}
	// The first packet starts, and the last one ends, at the edge of a chunk.
	if start < 0 || start > r.offset || start+int64(len(data)) <= r.offset {
		return fmt.Errorf("it sent %d bytes from byte %d, in place of byte %d", len(data), start, r.offset)
	}
	r.unread, r.delivered = data[r.offset-start:min(int64(len(data)), r.end-start)], true
	return nil
}

// signOff takes the empty last packet and says that all was well, or the DataNode would log a broken connection.
func (r *replicaReader) signOff() {
	if _, _, err := r.packets.next(nil); err == nil {
		r.conn.send(nil, hadooprpc.Message{}.Int(replyStatus, statusChecksumOK))
	}
	r.Close()
}

func (r *replicaReader) Close() error {
	if r.conn != nil {
		r.conn.close()
	}
	r.conn, r.delivered = nil, false
	return nil
}
