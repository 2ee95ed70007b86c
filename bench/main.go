// Command bench times gostream beside its peers, checks that their outputs agree,
// and prints Markdown tables. Run it from the top of the repository, as `make bench` does.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// bench is one run of the benchmarks.
type bench struct {
	out   io.Writer // the tables
	log   io.Writer // progress
	dir   string    // where commands run, and inputs are kept
	env   []string
	only  []string
	peers []string
	scale float64
	runs  int
	extra string // more options for gostream
	chart string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out, log io.Writer) error {
	b := &bench{out: out, log: log}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(log)
	only := flags.String("only", "main,shapes,studies", "what to run, among: "+strings.Join(choices(), " "))
	peers := flags.String("peers", "alone,sort,duckdb,clickhouse,hadoop", "the peers to run if they are installed; $DUCKDB, $PEER_PYTHON (one that has chdb) and $HADOOP_STREAMING name other copies")
	product := flags.String("gostream", "gostream", "the `file` to time")
	root := flags.String("root", ".", "the top `folder` of the repository")
	flags.StringVar(&b.dir, "dir", filepath.Join(os.TempDir(), "gostream-bench"), "the `folder` that keeps the inputs; at scale 1 a full run needs 25 GB there")
	flags.Float64Var(&b.scale, "scale", 1, "multiplies the size of each input")
	flags.IntVar(&b.runs, "runs", 3, "how often to run each command; the tables give the median")
	flags.StringVar(&b.extra, "with", "", "more `options` for gostream")
	flags.StringVar(&b.chart, "chart", "", "write the main workloads' times to this SVG `file`")
	profile := flags.String("profile", "", "time nothing, and write a CPU profile of the workloads to this `file`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 || b.runs < 1 || !(b.scale > 0) {
		return errors.New("-runs and -scale must be positive, and there are no arguments but options")
	}
	var err error
	if b.only, err = pick(*only, choices()); err != nil {
		return err
	}
	if b.peers, err = pick(*peers, []string{alone, sortPipeline, duckDB, clickHouse, hadoop}); err != nil {
		return err
	}
	if err := b.setUp(ctx, *root, *product); err != nil {
		return err
	}
	defer b.clear()
	if *profile != "" {
		return b.writeProfile(ctx, *profile)
	}
	fmt.Fprintf(out, "%s/%s, %d cores, scale %g, median of %d runs. Output is not synced unless a table says so.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.scale, b.runs)
	if start, err := readLoad(); err == nil {
		defer b.noteStolenTime(start)
	}
	if err := b.raceAll(ctx); err != nil {
		return err
	}
	for _, s := range studies() {
		if b.wants("studies", s.name) {
			if err := s.run(b, ctx); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func choices() []string {
	names := []string{"main", "shapes", "studies"}
	for _, w := range slices.Concat(mainWorkloads(), shapes()) {
		names = append(names, w.name)
	}
	for _, s := range studies() {
		names = append(names, s.name)
	}
	return names
}

func pick(list string, known []string) ([]string, error) {
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is none of: %s", name, strings.Join(known, " "))
		}
	}
	return names, nil
}

func (b *bench) wants(group, name string) bool {
	return slices.Contains(b.only, group) || slices.Contains(b.only, name)
}

// setUp builds the workload tool, and puts the paths that commands need in their environment.
func (b *bench) setUp(ctx context.Context, root, product string) (err error) {
	for _, path := range []*string{&root, &product, &b.dir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if _, err := exec.LookPath(product); err != nil {
		return fmt.Errorf("%w; run make build", err)
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(b.dir, "bin", "workload"), "./bench/workload")
	build.Dir, build.Stderr = root, b.log
	if err := build.Run(); err != nil {
		return fmt.Errorf("build bench/workload: %w", err)
	}
	b.env = slices.Concat( // a later value wins
		[]string{"DUCKDB=duckdb", "PEER_PYTHON=python3", "HADOOP_STREAMING=" + filepath.Join(root, "bench", "hadoop", "streaming")},
		os.Environ(),
		[]string{"GOSTREAM=" + product, "PYTHON_JOB=" + filepath.Join(root, "bench", "python"),
			"PATH=" + b.path(), "LC_ALL=C", "XDG_STATE_HOME=" + filepath.Join(b.dir, "state")})
	return nil
}

// path is the PATH of the commands, with the workload tool in front.
func (b *bench) path() string { return filepath.Join(b.dir, "bin") + ":" + os.Getenv("PATH") }
