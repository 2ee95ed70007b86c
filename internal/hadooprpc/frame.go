package hadooprpc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// A connection opens with "hrpc", the version 9, a service class and an
// authentication byte. After that, each frame in either direction is a 4-byte
// big-endian length and then messages that each have a varint length. The first
// message is a header (RpcHeader.proto).

const (
	preamble   = "hrpc\x09\x00"
	authSimple = "\x00"
	authSASL   = "\xdf"

	contextCallID = -3
	saslCallID    = -33

	// maxReply is Hadoop's default for ipc.maximum.response.length.
	maxReply = 128 << 20
)

// Fields of RpcRequestHeaderProto and RpcResponseHeaderProto.
const (
	requestKind      = 1
	requestOperation = 2
	requestCallID    = 3
	requestClientID  = 4
	requestRepeats   = 5

	replyCallID  = 1
	replyStatus  = 2
	replyClass   = 4
	replyMessage = 5

	statusSuccess = 0
	statusFatal   = 2
)

var errNotHadoop = errors.New("the reply is not Hadoop RPC: is this the right port?")

// An Exception is a Java exception that the server threw.
type Exception struct {
	Class   string // with its package
	Message string // the first line: the rest is a stack trace
	fatal   bool   // the server has hung up
}

func (e *Exception) Error() string { return e.simpleClass() + ": " + e.Message }

func (e *Exception) simpleClass() string { return e.Class[strings.LastIndexAny(e.Class, ".$")+1:] }

// Threw reports whether err is an Exception of the class with this simple name.
func Threw(err error, class string) bool {
	e, ok := errors.AsType[*Exception](err)
	return ok && e.simpleClass() == class
}

func appendFrame(dst []byte, messages ...Message) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	for _, m := range messages {
		dst = protowire.AppendBytes(dst, m)
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

func requestHeader(callID int32, clientID []byte, repeats int32) Message {
	const protobufKind, finalPacket = 2, 0
	return Message{}.Int(requestKind, protobufKind).Int(requestOperation, finalPacket).
		signed(requestCallID, callID).Bytes(requestClientID, clientID).signed(requestRepeats, repeats)
}

// readReply reads the frame that answers a call.
func readReply(r io.Reader, callID int32) (Fields, error) {
	var length uint32
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return Fields{}, err
	}
	if length > maxReply {
		return Fields{}, errNotHadoop
	}
	var frame bytes.Buffer // grows with what arrives, not with what is announced
	if _, err := io.CopyN(&frame, r, int64(length)); err != nil {
		return Fields{}, err
	}
	header, rest, ok := cutDelimited(frame.Bytes())
	answered, status := int32(header.Int(replyCallID)), header.IntOr(replyStatus, -1)
	class, text := header.Text(replyClass), header.Text(replyMessage)
	switch {
	case !ok || header.Err() != nil || status < 0:
		return Fields{}, errNotHadoop
	case status != statusSuccess: // A fatal error may carry any call id.
		message, _, _ := strings.Cut(text, "\n")
		return Fields{}, &Exception{Class: class, Message: message, fatal: status == statusFatal}
	case answered != callID:
		return Fields{}, fmt.Errorf("call %d was answered as call %d: %w", callID, answered, errNotHadoop)
	}
	body, _, ok := cutDelimited(rest)
	if !ok {
		return Fields{}, errNotHadoop
	}
	return body, nil
}

// cutDelimited returns the message that follows its length at the start of data, and what comes after it.
func cutDelimited(data []byte) (message Fields, rest []byte, ok bool) {
	encoded, length := protowire.ConsumeBytes(data)
	return Parse(encoded), data[max(length, 0):], length >= 0
}
