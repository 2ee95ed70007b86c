package hadooprpc

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

func success(callID int32, body Message) []byte {
	return appendFrame(nil, Message{}.Int(replyCallID, int64(uint32(callID))).Int(replyStatus, statusSuccess), body)
}

func thrown(class, text string) []byte {
	return appendFrame(nil, Message{}.Int(replyCallID, 0).Int(replyStatus, statusFatal).Text(replyClass, class).Text(replyMessage, text))
}

// serveOneCall answers the first call of each connection and then hangs up.
func serveOneCall(t *testing.T, answer func(callID int32) []byte) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var served sync.WaitGroup
	t.Cleanup(func() { listener.Close(); served.Wait() })
	served.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			io.CopyN(io.Discard, conn, int64(len(preamble+authSimple)))
			var frame []byte
			for range 2 { // the context, then the call
				var length uint32
				binary.Read(conn, binary.BigEndian, &length)
				frame = make([]byte, length)
				io.ReadFull(conn, frame)
			}
			conn.Write(answer(int32(Parse(frame[1:1+frame[0]]).Int(requestCallID) >> 1)))
			conn.Close()
		}
	})
	return listener.Addr().String()
}

func TestCallsFindTheActiveServerAndSurviveClosedConnections(t *testing.T) {
	gone := serveOneCall(t, func(int32) []byte { return nil })
	standby := serveOneCall(t, func(int32) []byte { return thrown("org.apache.hadoop.ipc.StandbyException", "standby") })
	active := serveOneCall(t, func(id int32) []byte { return success(id, Message{}.Text(1, "hello")) })
	client := NewClient(Config{Addresses: []string{gone, standby, active}})
	defer client.Close()
	for range 3 {
		response, err := client.Call(t.Context(), "greet", nil)
		if err != nil || response.Text(1) != "hello" {
			t.Fatalf("got %v, %v", response, err)
		}
	}
}

func TestErrorsNameTheAddressAndTheCause(t *testing.T) {
	for want, reply := range map[string][]byte{
		"no answer from": nil,
		"right port":     []byte("HTTP/1.1 400 Bad Request\r\n\r\n"),
		"as call 99":     success(99, nil),
		"Kerberos":       thrown("a.AccessControlException", "SIMPLE authentication is not enabled.  Available:[TOKEN, KERBEROS]"),
		": Oops: queue":  thrown("a.b.Outer$Oops", "queue\n\tat a.b.Outer"),
	} {
		address := serveOneCall(t, func(int32) []byte { return reply })
		_, err := NewClient(Config{Addresses: []string{address}, Patience: 50 * time.Millisecond}).Call(t.Context(), "m", nil)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), address) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q and %s", err, want, address)
		}
	}
}

func TestCancellingEndsACallThatIsNotAnswered(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	address := serveOneCall(t, func(int32) []byte { cancel(); <-returned; return nil })
	_, err := NewClient(Config{Addresses: []string{address}, Patience: time.Hour}).Call(ctx, "m", nil)
	close(returned)
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func saslReplies(qop string) []byte {
	method := Message{}.Text(methodName, "TOKEN").Text(methodMechanism, "DIGEST-MD5").Text(methodServer, "default").
		Text(methodChallenge, `realm="default",nonce="n",cipher="3des",qop="`+qop+`"`)
	return append(success(saslCallID, Message{}.Int(saslState, stateNegotiate).Bytes(saslMethods, method)),
		success(saslCallID, Message{}.Int(saslState, stateSuccess).Text(saslToken, "rspauth=00"))...)
}

// loginAgainst logs in with a token, at the level integrity or above.
func loginAgainst(replies []byte) error {
	security := Security{Protection: sasl.Policy{Property: "hadoop.rpc.protection", Levels: []sasl.Protection{sasl.Integrity}}}
	client := NewClient(Config{Login: security.Login("me"), Token: &Token{Identifier: []byte("id"), Password: []byte("password")}})
	_, _, err := client.greet(context.Background(), struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(replies), io.Discard})
	return err
}

func TestLoginExplainsItsRefusals(t *testing.T) {
	for qop, want := range map[string]string{"auth": "hadoop.rpc.protection", "auth-conf,auth": "did not prove"} {
		if err := loginAgainst(saslReplies(qop)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("qop %s: got %v, want %q", qop, err, want)
		}
	}
	if err := loginAgainst(success(saslCallID, Message{}.Int(saslState, stateSuccess))); err == nil {
		t.Error("logged in to a server that asked for nothing")
	}
}

func TestFieldsReadWhatMessageWrote(t *testing.T) {
	f := Parse(Message{}.Int(1, -104).Float(9, 0.5).Bytes(2, Message{}.Text(1, "a")).Bytes(2, Message{}.Text(1, "b")).Bytes(3, []byte{0xff}))
	if f.Int(1) != -104 || f.IntOr(7, -1) != -1 || len(f.Messages(2)) != 2 || f.Message(2).Text(1) != "b" || f.Err() != nil {
		t.Fatalf("misread %x: %v", f.Raw(), f.Err())
	}
	if f.Message(3).Int(1); f.Err() == nil {
		t.Fatal("damage in a nested message went unnoticed")
	}
}

func FuzzReply(f *testing.F) {
	f.Add(success(1, Message{}.Int(1, 5).Bytes(2, Message{}.Text(1, "x"))))
	f.Add(thrown("a.B", "text"))
	f.Add(saslReplies("auth-int"))
	f.Add([]byte("\x07\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, replies []byte) {
		if loginAgainst(replies) == nil {
			t.Fatal("logged in to a server that cannot know our nonce")
		}
		response, err := readReply(bytes.NewReader(replies), 1)
		if err != nil {
			return
		}
		response.Int(1)
		for _, nested := range response.Messages(2) {
			if token := ParseToken(nested); !bytes.Contains(replies, token.Identifier) {
				t.Fatalf("read %x, which is not in the reply", token.Identifier)
			}
		}
	})
}
