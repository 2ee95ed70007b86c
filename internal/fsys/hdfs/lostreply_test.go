//go:build cluster

package hdfs_test

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// lossyRelay stands before a NameNode. It passes on the next call of one method, and hangs up in place of the reply.
type lossyRelay struct {
	nameNode string
	method   atomic.Pointer[string] // nil once a reply has been lost
}

func (r *lossyRelay) serve(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go r.relay(client)
	}
}

func (r *lossyRelay) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", r.nameNode)
	if err != nil {
		return
	}
	var losing atomic.Bool
	go func() {
		defer server.Close()
		io.Copy(server, io.TeeReader(client, writerFunc(func(request []byte) (int, error) {
			if method := r.method.Load(); method != nil && bytes.Contains(request, []byte(*method)) {
				losing.Store(r.method.CompareAndSwap(method, nil))
			}
			return len(request), nil
		})))
	}()
	io.Copy(writerFunc(func(reply []byte) (int, error) {
		if losing.Load() {
			return 0, io.ErrClosedPipe
		}
		return client.Write(reply)
	}), server)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestClusterAChangeWhoseReplyIsLostIsMadeOnce(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	relay := &lossyRelay{nameNode: strings.TrimPrefix(clustertest.Load(t, "yarn").Properties(t)["fs.defaultFS"], "hdfs://")}
	go relay.serve(listener)
	s := fsystest.HDFS(t, "yarn", map[string]string{"fs.defaultFS": "hdfs://" + listener.Addr().String()})

	for _, method := range []string{"create", "addBlock", "complete", "rename2", "delete"} {
		relay.method.Store(&method)
		s.Must(s.Rename(t.Context(), s.Write("draft", "text"), s.Root.Join("file")))
		s.Expect(map[string]string{"file": "text"})
		s.Must(s.Remove(t.Context(), s.Root.Join("file")))
		if relay.method.Load() != nil {
			t.Errorf("no reply to %s was lost", method)
		}
	}
}
