// Websubmit is a web back end that runs word counts, on a cluster or on this machine.
//
//	websubmit [-jt local | -fs hdfs://HOST:PORT -jt HOST:PORT] -root /data/web [-listen 127.0.0.1:8080]
//
// README.md describes its requests.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/gostream/gostream/genericopts"
)

func main() {
	os.Exit(genericopts.Run(context.Background(), genericopts.ToolFunc(run), os.Args[1:]))
}

func run(_ context.Context, conf *genericopts.Configuration, args []string) int {
	flags := flag.NewFlagSet("websubmit", flag.ExitOnError)
	address := flags.String("listen", "127.0.0.1:8080", "a loopback `address`")
	root := flags.String("root", "", "the `folder` that holds all input and output")
	flags.Parse(args)
	fmt.Fprintln(os.Stderr, "websubmit:", serve(conf, *address, *root))
	return 1
}

func serve(conf *genericopts.Configuration, address, root string) error {
	if root == "" {
		return errors.New("-root is required")
	}
	if !isLoopback(address) {
		return fmt.Errorf("%s is not a loopback host:port, and this service has no login", address)
	}
	// Unless an engine is named, as by -jt local, a missing cluster address is an error and not a local job.
	if _, named := conf.Raw("mapreduce.framework.name"); !named {
		conf.Set("mapreduce.framework.name", "yarn")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	server := http.Server{Handler: service{conf, root}.handler(), ReadHeaderTimeout: 10 * time.Second}
	return server.Serve(listener)
}

func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && (host == "localhost" || net.ParseIP(host).IsLoopback())
}
