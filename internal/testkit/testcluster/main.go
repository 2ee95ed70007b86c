// Testcluster starts the servers that the cluster tests need, on loopback.
//
//	testcluster serve KIND DIR         run one cluster until SIGTERM; DIR/env appears when it is ready
//	testcluster run KINDS COMMAND...   run a command with the comma-separated kinds up
//	testcluster fetch                  download Hadoop, for a later start with no network
//
// The command finds the env file of a kind in $GOSTREAM_TEST_<KIND>_ENV.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// A starter starts one kind of cluster, waits until it is ready, and returns
// the variables that its clients need.
type starter func(ctx context.Context, s *site) (map[string]string, error)

var starters = map[string]starter{
	"s3":                           startS3,
	"slurm":                        startSlurm,
	"yarn":                         startHadoop,
	"yarn-ha":                      startHadoop,
	"hdfs":                         startHadoop,
	"yarn-kerberos":                startHadoop,
	"yarn-kerberos-authentication": startHadoop,
	"yarn-kerberos-integrity":      startHadoop,
	"yarn-mapreduce":               startHadoop,
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "serve" && args[2] != "":
		err = serve(ctx, args[1], args[2])
	case len(args) >= 3 && args[0] == "run":
		err = run(ctx, strings.Split(args[1], ","), args[2:])
	case len(args) == 1 && args[0] == "fetch":
		_, err = resolveJars(ctx)
	default:
		err = errors.New("usage: testcluster serve KIND DIR | run KIND,... COMMAND [ARG...] | fetch")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "testcluster:", err)
		os.Exit(1)
	}
}

func serve(ctx context.Context, kind, dir string) error {
	s, err := start(ctx, kind, dir)
	if err != nil {
		return err
	}
	defer s.stop()
	select {
	case <-ctx.Done():
		return nil
	case err := <-s.died:
		return err
	}
}

func run(ctx context.Context, kinds, command []string) (err error) {
	root, err := os.MkdirTemp("", "gostream-cluster-")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w (the servers' logs are kept in %s)", err, root)
			return
		}
		err = os.RemoveAll(root)
	}()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, os.Environ()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	for _, kind := range kinds {
		s, err := start(ctx, kind, filepath.Join(root, kind))
		if err != nil {
			return err
		}
		defer s.stop()
		cmd.Env = append(cmd.Env, clustertest.Variable(kind)+"="+s.path("env"))
	}
	return cmd.Run()
}
