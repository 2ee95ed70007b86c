package hdfs

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net"
	"time"

	"github.com/gostream/gostream/internal/fsys/remote"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

// A request to a DataNode is the protocol's version in two bytes, an operation, and a message after its length.
const (
	transferVersion = 28
	opWriteBlock    = 80
	opReadBlock     = 81
	opCopyBlock     = 86

	handshakeMagic = "\xde\xad\xbe\xef" // in place of the version, if SASL comes first
	suiteAESCTR    = 2                  // CipherSuiteProto

	firstUnprivilegedPort = 1024
	maxWrappedSize        = 16 << 20
	badNodeMemory         = 10 * time.Minute
)

// badNode is a DataNode that has failed. The NameNode believes in a dead one for ten minutes.
type badNode struct {
	info  []byte // DatanodeInfoProto
	since time.Time
}

func (h *FS) avoid(node datanode) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.badNodes[node.address] = badNode{node.info.Raw(), time.Now()}
}

func (h *FS) avoids(node datanode) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(h.badNodes[node.address].since) < badNodeMemory
}

// avoided returns the DataNodes to keep out of new pipelines. With forgive, it forgets them all instead.
func (h *FS) avoided(forgive bool) (infos [][]byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for address, node := range h.badNodes {
		if forgive || time.Since(node.since) > badNodeMemory {
			delete(h.badNodes, address)
		} else {
			infos = append(infos, node.info)
		}
	}
	return infos
}

// dataConn is a connection to a DataNode, protected as the cluster asks. It ends with its context.
type dataConn struct {
	*bufio.Reader
	io.Writer
	socket net.Conn
	unhook func() bool // from the context
}

func (c *dataConn) close() {
	c.unhook()
	c.socket.Close()
}

// ask connects to a DataNode, sends a request about a block, and returns the BlockOpResponseProto.
// request lacks its header. The connection is open only if there is no error, which includes a refusal.
func (h *FS) ask(ctx context.Context, node datanode, operation byte, b block, request hadooprpc.Message) (_ *dataConn, reply hadooprpc.Fields, err error) {
	reply = hadooprpc.Parse(nil)
	handshake, err := h.handshakeFor(ctx, node, b.token)
	if err != nil {
		return nil, reply, err
	}
	socket, err := remote.Dial(ctx, "tcp", node.address)
	if err != nil {
		if ctx.Err() == nil {
			h.avoid(node)
		}
		return nil, reply, err
	}
	c := &dataConn{bufio.NewReader(socket), socket, socket, context.AfterFunc(ctx, func() { socket.Close() })}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if handshake != nil {
		if err := c.protect(handshake); err != nil {
			h.setTransferKey(transferKey{}) // The DataNode may no longer know it.
			return nil, reply, fmt.Errorf("SASL handshake: %w", err)
		}
	}
	base := hadooprpc.Message{}.Bytes(baseBlock, b.message(b.length)).Bytes(baseToken, b.token.Message())
	request = request.Bytes(operationHeader, hadooprpc.Message{}.Bytes(headerBase, base).Text(headerClient, h.clientName))
	if err = c.send([]byte{0, transferVersion, operation}, request); err == nil {
		reply, err = readReply(c.Reader)
	}
	if err != nil && handshake == nil && h.login.Kerberos && len(h.settings.TransferProtection.Levels) == 0 {
		err = fmt.Errorf("%w (if the DataNode uses SASL, set %s)", err, h.settings.TransferProtection.Property)
	}
	if err != nil {
		return nil, hadooprpc.Parse(nil), err
	}
	if status := reply.Int(replyStatus); status != statusSuccess {
		return nil, reply, fmt.Errorf("refused with status %d: %s", status, reply.Text(replyMessage))
	}
	return c, reply, nil
}

// send writes prefix, and then a message after its length.
func (c *dataConn) send(prefix []byte, message hadooprpc.Message) error {
	_, err := c.Write(append(binary.AppendUvarint(prefix, uint64(len(message))), message...))
	return err
}

// handshakeFor returns how to log in to a DataNode, or nil if it expects no SASL. Nothing tells a client that:
// it must come to the same answer as the DataNode, from the same settings.
func (h *FS) handshakeFor(ctx context.Context, node datanode, token hadooprpc.Token) (*sasl.Digest, error) {
	const uri = "hdfs/0"
	defaults, err := h.serverDefaults(ctx)
	policy := h.settings.TransferProtection
	switch {
	case err != nil:
		return nil, err
	case defaults.encryptTransfer:
		key, err := h.currentTransferKey(ctx)
		privacy := sasl.Policy{Property: encryptProperty, Levels: []sasl.Protection{sasl.Privacy}}
		return &sasl.Digest{User: key.user, Password: key.password, URI: uri, Policy: privacy, Cipher: key.cipher}, err
	case h.settings.EncryptTransfer:
		return nil, fmt.Errorf("%s is true here, but false on the NameNode; %w", encryptProperty, sasl.ErrMismatch)
	case len(policy.Levels) == 0:
		return nil, nil
	case !h.login.Kerberos:
		return nil, hadooprpc.CheckWithoutKerberos(policy)
	case len(token.Identifier) > 0 && node.id().Int(nodeTransferPort) >= firstUnprivilegedPort:
		return token.Digest(uri, policy), nil
	case policy.Least() != sasl.Authentication:
		return nil, fmt.Errorf("%s asks for %s, which a DataNode cannot give on a port below 1024, or without Kerberos; %w",
			policy.Property, policy.Least(), sasl.ErrMismatch)
	}
	return nil, nil // Only root can have opened that port, which is Hadoop's older proof of a true DataNode.
}

// transferKey is the NameNode's password for dfs.encrypt.data.transfer.
type transferKey struct {
	user, password, cipher string
	expiry                 time.Time
}

func (h *FS) setTransferKey(key transferKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.transferKey = key
}

func (h *FS) currentTransferKey(ctx context.Context) (transferKey, error) {
	h.mu.Lock()
	key := h.transferKey
	h.mu.Unlock()
	if time.Now().Before(key.expiry) {
		return key, nil
	}
	response, err := h.namenode.Call(ctx, "getDataEncryptionKey", nil)
	if err != nil {
		return key, err
	}
	f, encode := response.Message(result), base64.StdEncoding.EncodeToString
	key = transferKey{
		user:     fmt.Sprintf("%d %s %s", int32(f.Int(transferKeyID)), f.Text(transferKeyPool), encode(f.Bytes(transferKeyNonce))),
		password: encode(f.Bytes(transferKeySecret)), cipher: f.Text(transferKeyAlgorithm), expiry: time.UnixMilli(f.Int(transferKeyExpiry)),
	}
	h.setTransferKey(key)
	return key, response.Err()
}

// protect logs in, and has all that follows signed or encrypted if that was agreed. DIGEST-MD5's own ciphers
// are slow, so at the level Privacy we offer AES. A DataNode that is set up for it sends two keys, wrapped.
func (c *dataConn) protect(handshake *sasl.Digest) error {
	reply, err := c.exchange([]byte(handshakeMagic), hadooprpc.Message{}.Bytes(handshakePayload, nil))
	if err != nil {
		return err
	}
	answer, err := handshake.Answer(reply.Bytes(handshakePayload))
	if err != nil {
		return err
	}
	request := hadooprpc.Message{}.Bytes(handshakePayload, answer)
	if handshake.Level() == sasl.Privacy {
		request = request.Bytes(handshakeCipher, hadooprpc.Message{}.Int(cipherSuite, suiteAESCTR))
	}
	if reply, err = c.exchange(nil, request); err != nil {
		return err
	}
	if _, err := handshake.Answer(reply.Bytes(handshakePayload)); err != nil {
		return err
	}
	layer, err := handshake.Layer()
	switch {
	case layer == nil || err != nil:
		return err
	case handshake.Level() == sasl.Privacy && reply.Has(handshakeCipher):
		return c.useAES(layer, reply.Message(handshakeCipher))
	}
	c.useLayer(layer)
	return nil
}

func (c *dataConn) exchange(prefix []byte, request hadooprpc.Message) (hadooprpc.Fields, error) {
	if err := c.send(prefix, request.Int(handshakeStatus, statusSuccess)); err != nil {
		return hadooprpc.Fields{}, err
	}
	reply, err := readReply(c.Reader)
	if err == nil && reply.Int(handshakeStatus) != statusSuccess {
		err = errors.New(reply.Text(handshakeMessage))
	}
	return reply, err
}

func (c *dataConn) useAES(layer sasl.Layer, option hadooprpc.Fields) error {
	stream := func(wrappedKey, iv []byte) (cipher.Stream, error) {
		key, err := layer.Unwrap(wrappedKey)
		if err != nil {
			return nil, err
		}
		return newCTR(key, iv, 0)
	}
	toNode, err := stream(option.Bytes(cipherInKey), option.Bytes(cipherInIV))
	if err != nil {
		return err
	}
	fromNode, err := stream(option.Bytes(cipherOutKey), option.Bytes(cipherOutIV))
	c.Reader, c.Writer = bufio.NewReader(cipher.StreamReader{S: fromNode, R: c.Reader}), cipher.StreamWriter{S: toNode, W: c.Writer}
	return err
}

// useLayer has each wrapped message travel after its length, in four bytes.
func (c *dataConn) useLayer(layer sasl.Layer) {
	in, out := c.Reader, c.Writer
	var wrapped []byte
	receive := func() (_ []byte, err error) {
		if wrapped, err = readInto(wrapped, in, 4); err != nil {
			return nil, err
		}
		size := binary.BigEndian.Uint32(wrapped)
		if size > maxWrappedSize {
			return nil, sasl.ErrTampered
		}
		wrapped, err = readInto(wrapped, in, int(size))
		return wrapped, err
	}
	send := func(wrapped []byte) error {
		_, err := out.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(wrapped))), wrapped...))
		return err
	}
	stream := sasl.NewStream(layer, receive, send)
	c.Reader, c.Writer = bufio.NewReader(stream), stream
}

// newCTR returns AES in counter mode, for a stream from some offset on. The counter is iv plus the number of the 16-byte block.
func newCTR(key, iv []byte, offset int64) (cipher.Stream, error) {
	algorithm, err := aes.NewCipher(key)
	if err != nil || len(iv) != aes.BlockSize {
		return nil, fmt.Errorf("AES cannot use a key of %d bytes and an IV of %d", len(key), len(iv))
	}
	low, carry := bits.Add64(binary.BigEndian.Uint64(iv[8:]), uint64(offset/aes.BlockSize), 0)
	counter := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64(iv)+carry), low)
	stream, skipped := cipher.NewCTR(algorithm, counter), make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream, nil
}
