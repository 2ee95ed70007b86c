package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

const (
	startLimit = 10 * time.Minute
	stopLimit  = 20 * time.Second
)

// A site is one cluster's folder and its server processes.
type site struct {
	kind  string
	dir   string     // absolute
	died  chan error // the first server to end
	stops []func()   // in the order of starting
}

// start returns once the cluster is ready and its env file is written.
func start(ctx context.Context, kind, dir string) (*site, error) {
	startKind, ok := starters[kind]
	if !ok {
		return nil, fmt.Errorf("unknown kind %q: use one of %s", kind, strings.Join(slices.Sorted(maps.Keys(starters)), ", "))
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &site{kind: kind, dir: dir, died: make(chan error, 1)}
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.RemoveAll(s.path("env"))); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	env, err := startKind(ctx, s)
	if err == nil {
		err = clustertest.WriteEnv(s.path("env"), env)
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("start %s: %w", kind, err)
	}
	fmt.Fprintf(os.Stderr, "%s is ready: source %s\n", kind, s.path("env"))
	return s, nil
}

func (s *site) path(elements ...string) string {
	return filepath.Join(s.dir, filepath.Join(elements...))
}

// spawn starts a server in its own process group, logging to NAME.log.
// When the site stops, the group gets the given signal, and later SIGKILL.
func (s *site) spawn(name string, cmd *exec.Cmd, stop syscall.Signal) error {
	log, err := os.Create(s.path(name + ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err := cmd.Wait()
		select {
		case s.died <- fmt.Errorf("%s ended (%v): see %s", name, err, log.Name()):
		default:
		}
	}()
	s.stops = append(s.stops, func() {
		syscall.Kill(-cmd.Process.Pid, stop)
		select {
		case <-ended:
		case <-time.After(stopLimit):
			syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			<-ended
		}
	})
	return nil
}

// await polls until ready returns nil. It gives up if a server ends.
func (s *site) await(ctx context.Context, ready func() error) error {
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case err := <-s.died:
			return err
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (s *site) stop() {
	os.Remove(s.path("env"))
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
}

// freePorts returns distinct loopback ports that were free a moment ago. They lie below the range from which
// the system hands ports out, so that no test that is running gets one before its server has started.
// Until the site stops it holds the UDP port of each number, which keeps other sites from choosing that too.
func (s *site) freePorts(n int) (ports []int, err error) {
	const lowest, count = 20000, 10000
	for _, offset := range rand.Perm(count) {
		address := fmt.Sprintf("127.0.0.1:%d", lowest+offset)
		var claim net.PacketConn
		if claim, err = net.ListenPacket("udp", address); err != nil {
			continue
		}
		s.stops = append(s.stops, func() { claim.Close() })
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err != nil {
			continue
		}
		listener.Close()
		if ports = append(ports, lowest+offset); len(ports) == n {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("find %d free ports: %w", n, err)
}
