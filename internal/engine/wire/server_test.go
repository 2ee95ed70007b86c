package wire

import (
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/plan"
)

// Only the choice is tested here. Package slurm tries it between network namespaces.
func TestInterfacesToListenOn(t *testing.T) {
	for host, want := range map[string]string{"node7": "", "192.0.2.7": "", "localhost": "localhost", "127.0.0.2": "127.0.0.2", "::1": "::1"} {
		if got := bindHost(host, plan.Listener{AllInterfaces: true}); got != want {
			t.Errorf("%s listens on %q, want %q", host, got, want)
		}
		if got := bindHost(host, plan.Listener{}); got != host {
			t.Errorf("%s, kept to its own address, listens on %q", host, got)
		}
	}
}

func TestThePortIsAFreeOneOfTheRanges(t *testing.T) {
	key := NewKey(time.Minute)
	listen := func(ports ...plan.PortRange) (*Server, plan.PortRange) {
		t.Helper()
		server, err := Listen("127.0.0.9", plan.Listener{Ports: ports}, key)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Close)
		_, text, _ := net.SplitHostPort(server.Address())
		port, _ := strconv.Atoi(text)
		return server, plan.PortRange{First: port, Last: port}
	}
	_, taken := listen()
	closed, free := listen()
	closed.Close()
	if _, got := listen(taken, free); got != free {
		t.Errorf("got the port %d, want %d", got.First, free.First)
	}
	_, err := Listen("127.0.0.9", plan.Listener{Ports: []plan.PortRange{taken, free}}, key)
	if err == nil || !strings.Contains(err.Error(), plan.PortRangeProperty) {
		t.Errorf("with no port free, got %v", err)
	}
}
