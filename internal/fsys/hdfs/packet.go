package hdfs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gostream/gostream/internal/hadooprpc"
)

const (
	chunkSize         = 512 // of data under one checksum
	packetDataSize    = 128 * chunkSize
	heartbeatSequence = -1
	maxReplySize      = 64 << 10
	maxPacketSize     = 16 << 20 // as in Hadoop

	// Status, in datatransfer.proto
	statusSuccess    = 0
	statusChecksumOK = 6

	// ChecksumTypeProto
	checksumNone   = 0
	checksumCRC32  = 1
	checksumCRC32C = 2
)

// packet is a piece of a block on its way to or from a DataNode:
//
//	int32 length of itself, the checksums and the data
//	int16 length of the header
//	PacketHeaderProto
//	a big-endian CRC for each chunk
//	data
type packet struct {
	frame    []byte
	sequence int64
	end      int64 // its offset in the block plus its length
	last     bool
}

// newPacket builds a packet in the memory of buffer. With no data it is a heartbeat or the block's end.
func newPacket(buffer []byte, sequence, offset int64, data []byte) packet {
	last := len(data) == 0 && sequence != heartbeatSequence
	header := protowire.AppendFixed64(protowire.AppendTag(nil, packetOffset, protowire.Fixed64Type), uint64(offset))
	header = protowire.AppendFixed64(protowire.AppendTag(header, packetSequence, protowire.Fixed64Type), uint64(sequence))
	header = hadooprpc.Message(header).Bool(packetLast, last)
	header = protowire.AppendFixed32(protowire.AppendTag(header, packetLength, protowire.Fixed32Type), uint32(len(data)))

	chunks := (len(data) + chunkSize - 1) / chunkSize
	frame := binary.BigEndian.AppendUint32(buffer[:0], uint32(4+4*chunks+len(data)))
	frame = append(binary.BigEndian.AppendUint16(frame, uint16(len(header))), header...)
	table := crc32.MakeTable(crc32.Castagnoli)
	for chunk := range slices.Chunk(data, chunkSize) {
		frame = binary.BigEndian.AppendUint32(frame, crc32.Checksum(chunk, table))
	}
	return packet{append(frame, data...), sequence, offset + int64(len(data)), last}
}

// packetReader reads the packets of a block, and checks them.
type packetReader struct {
	from      io.Reader
	table     *crc32.Table // nil if the block has no checksums
	chunkSize int
	checksums []byte
	spare     []byte // for data that the caller has no room for
}

// newPacketReader takes a ChecksumProto.
func newPacketReader(from io.Reader, checksum hadooprpc.Fields) (*packetReader, error) {
	r := &packetReader{from: from, chunkSize: int(checksum.Int(checksumChunkSize))}
	kind := checksum.Int(checksumType)
	switch kind {
	case checksumCRC32:
		r.table = crc32.IEEETable
	case checksumCRC32C:
		r.table = crc32.MakeTable(crc32.Castagnoli)
	}
	if r.table == nil && kind != checksumNone || r.chunkSize <= 0 || r.chunkSize > maxPacketSize {
		return nil, fmt.Errorf("checksums of type %d over %d bytes are unknown", kind, r.chunkSize)
	}
	return r, nil
}

var errBadPacket = errors.New("a packet is malformed")

// next returns the next packet's data and its offset in the block. The data is put in room if it fits there,
// and is otherwise valid until the next call. The last packet has none.
func (r *packetReader) next(room []byte) (data []byte, offset int64, err error) {
	if r.checksums, err = readInto(r.checksums, r.from, 6); err != nil {
		return nil, 0, err
	}
	total := int64(binary.BigEndian.Uint32(r.checksums))
	if r.checksums, err = readInto(r.checksums, r.from, int(binary.BigEndian.Uint16(r.checksums[4:]))); err != nil {
		return nil, 0, err
	}
	header := hadooprpc.Parse(r.checksums)
	offset, size := header.Fixed(packetOffset, protowire.Fixed64Type), header.Fixed(packetLength, protowire.Fixed32Type)
	var checksumsSize int64
	if r.table != nil {
		checksumsSize = 4 * ((size + int64(r.chunkSize) - 1) / int64(r.chunkSize))
	}
	if header.Err() != nil || total > maxPacketSize || total != 4+checksumsSize+size {
		return nil, 0, errBadPacket
	}
	if r.checksums, err = readInto(r.checksums, r.from, int(checksumsSize)); err != nil {
		return nil, 0, err
	}
	if int(size) > len(room) {
		r.spare = slices.Grow(r.spare[:0], int(size))
		room = r.spare
	}
	if data, err = readInto(room, r.from, int(size)); err != nil {
		return nil, 0, err
	}
	for i := range len(r.checksums) / 4 {
		start := i * r.chunkSize
		if crc32.Checksum(data[start:min(start+r.chunkSize, len(data))], r.table) != binary.BigEndian.Uint32(r.checksums[4*i:]) {
			return nil, 0, fmt.Errorf("wrong checksum at byte %d of the block", offset+int64(start))
		}
	}
	return data, offset, nil
}

// readInto reads size bytes, into the memory of buffer if they fit. Even an end before the first byte is unexpected.
func readInto(buffer []byte, r io.Reader, size int) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], size)[:size]
	_, err := io.ReadFull(r, buffer)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return buffer, err
}

// readReply reads a DataNode's message, which follows its length as a varint.
func readReply(r *bufio.Reader) (hadooprpc.Fields, error) {
	size, err := binary.ReadUvarint(r)
	if err == io.EOF {
		err = errors.New("the connection was closed")
	}
	if err != nil {
		return hadooprpc.Fields{}, err
	}
	if size == 0 || size > maxReplySize {
		return hadooprpc.Fields{}, fmt.Errorf("a reply claims %d bytes", size)
	}
	data, err := readInto(nil, r, int(size))
	if err != nil {
		return hadooprpc.Fields{}, err
	}
	reply := hadooprpc.Parse(data)
	reply.Int(replyStatus) // brings any damage to light
	return reply, reply.Err()
}

// readAck reads a PipelineAckProto, which has a status for each node in order. On failure it
// also returns the index of the node to blame.
func readAck(r *bufio.Reader) (sequence int64, bad int, _ error) {
	ack, err := readReply(r)
	if err != nil {
		return 0, 0, err
	}
	for i, status := range ack.Ints(ackStatuses) {
		if status != statusSuccess {
			return 0, i, fmt.Errorf("a packet was refused (status %d)", status)
		}
	}
	return protowire.DecodeZigZag(uint64(ack.Int(ackSequence))), 0, nil
}
