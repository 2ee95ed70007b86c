package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/plan"
)

// Server is the coordinator's end.
type Server struct {
	listener net.Listener
	host     string
	config   *tls.Config
	silence  time.Duration
}

// Listen opens a free port. host is the name or address by which other machines reach this one.
//
// The port is usually open on every interface, because host need not lead to the right one from here: many systems
// resolve their own name to 127.0.1.1, and an address behind NAT belongs to no interface at all.
func Listen(host string, where plan.Listener, key Key) (*Server, error) {
	config, err := key.tlsConfig()
	if err != nil {
		return nil, err
	}
	ports := where.Ports
	if len(ports) == 0 {
		ports = []plan.PortRange{{}} // port 0 has the system choose
	}
	for _, span := range ports {
		for port := span.First; port <= span.Last; port++ {
			var listener net.Listener
			if listener, err = net.Listen("tcp", net.JoinHostPort(bindHost(host, where), strconv.Itoa(port))); err == nil {
				return &Server{listener: listener, host: host, config: config, silence: key.Silence}, nil
			}
			if !errors.Is(err, syscall.EADDRINUSE) && !errors.Is(err, syscall.EACCES) {
				return nil, err
			}
		}
	}
	return nil, fmt.Errorf("no port of %s is free on %s: %w", plan.PortRangeProperty, host, err)
}

// bindHost returns the host to listen on, or "" for every interface.
// A node that the cluster itself calls by a loopback address has no peers on other machines.
func bindHost(host string, where plan.Listener) string {
	if where.AllInterfaces && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return ""
	}
	return host
}

// Address returns what to Dial. It keeps the host's name, which other machines may resolve differently.
func (s *Server) Address() string {
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	return net.JoinHostPort(s.host, port)
}

// Serve calls handle, in a goroutine of its own, for each peer that has the key.
// When ctx ends it closes the port and the connections, and waits for the handlers.
func (s *Server) Serve(ctx context.Context, handle func(*Conn, Hello)) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	defer context.AfterFunc(ctx, s.Close)()
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as a shortage of descriptors, which passes
			time.Sleep(Heartbeat)
			continue
		}
		handlers.Go(func() {
			c := newConn(tls.Server(watchedConn{conn, s.silence}, s.config))
			defer c.Close()
			defer context.AfterFunc(ctx, c.Close)()
			if hello := (Hello{}); c.Receive(&hello) == nil {
				handle(c, hello)
			}
		})
	}
}

// Close closes the port.
func (s *Server) Close() { s.listener.Close() }
