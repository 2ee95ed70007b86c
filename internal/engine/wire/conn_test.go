package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/plan"
)

// serveEcho answers each Hello with the same, and then stays silent.
func serveEcho(t *testing.T, key Key) string {
	server, err := Listen("127.0.0.1", plan.Listener{}, key)
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() {
		server.Serve(t.Context(), func(conn *Conn, hello Hello) {
			conn.Send(hello)
			<-t.Context().Done()
		})
	})
	return server.Address()
}

func TestPeerWithTheKeyIsServedAndSilenceEndsIt(t *testing.T) {
	key := NewKey(4 * Heartbeat)
	sent := Hello{Worker: "not UTF-8: \xff"}
	conn, err := Dial(t.Context(), serveEcho(t, key), key, sent)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var got Hello
	if err := conn.Receive(&got); err != nil || got != sent {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := conn.Receive(&got); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("silence gave %v", err)
	}
}

func TestAnotherJobsKeyIsRefusedByBothEnds(t *testing.T) {
	address, other := serveEcho(t, NewKey(time.Minute)), NewKey(time.Minute)
	if conn, err := Dial(context.Background(), address, other, Hello{}); err == nil {
		conn.Close()
		t.Error("the client accepted another job's coordinator")
	}

	config, err := other.tlsConfig()
	if err != nil {
		t.Fatal(err)
	}
	config.VerifyConnection = nil
	raw, err := tls.Dial("tcp", address, config)
	if err != nil {
		t.Fatal(err)
	}
	conn := newConn(raw)
	defer conn.Close()
	if conn.Send(Hello{}); conn.Receive(&Hello{}) == nil {
		t.Error("the coordinator answered a client of another job")
	}
}
