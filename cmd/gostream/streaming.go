package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/cli/shims"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/report"
	"github.com/gostream/gostream/stream"
)

// jobRunner is the name of streamingCommand.
const jobRunner = "streaming"

type streamingCommand struct {
	Flags   jobflags.Flags      `embed:""`
	Options genericopts.Options `embed:""`

	DryRun     bool     `name:"dryRun" group:"run" help:"Print the plan and run nothing."`
	Report     []string `name:"report" sep:"none" placeholder:"FILE" group:"run" help:"Write where the time went, as .html or .json."`
	Quiet      bool     `name:"quiet" group:"run" help:"Print only warnings, errors and the tasks' stderr."`
	Background bool     `name:"background" group:"more" help:"Return once the job has started."`
	Replay     string   `name:"replay" placeholder:"TASK" group:"more" help:"Run only one task, such as map:3, here and to standard output."`
	Verbose    bool     `name:"verbose" aliases:"debug" group:"more" help:"Print Hadoop's log, even on a terminal or in a pipeline."`
	Info       bool     `name:"info" group:"more" help:"Show all options."`
	Detached   bool     `name:"detached" hidden:""` // set by -background for its child
}

func (c *streamingCommand) Run(ctx context.Context, parsed *kong.Context, launch shims.Launch) error {
	if c.Info {
		return writeUsage(os.Stdout, parsed.Selected(), true)
	}
	conf, err := configure(&c.Options, &c.Flags)
	if err != nil {
		return err
	}
	if !c.Detached { // whose parent has warned
		warnOfUnusedCluster(conf, launch)
	}
	input, _ := conf.Raw(jobflags.InputProperty)
	output, _ := conf.Get(jobflags.OutputProperty, "") // Planning reports a value that cannot be expanded.
	if output == "-" {
		output = ""
	}
	switch {
	case input == "" && !c.DryRun && isTerminal(os.Stdin), len(launch.Words) == 1:
		return errors.Join(writeUsage(os.Stderr, parsed.Selected(), false), exitStatus(1))
	case c.DryRun || c.Replay != "":
		return c.rehearse(ctx, conf)
	case c.Background && (input == "" || input == "-" || output == ""):
		return errors.New("-background needs -input and -output, because the job cannot keep this command's standard streams")
	case c.Background && !c.Detached:
		return startDetached(ctx)
	}
	for _, path := range c.Report {
		if err := report.Check(path); err != nil {
			return err
		}
	}
	job := console.Job{Output: output, Replay: replayAdvice(conf, input == "" || input == "-")}
	return c.runJob(ctx, conf, c.display(launch, job))
}

// configure returns the site's configuration with the command line applied.
func configure(layers ...interface {
	Apply(*genericopts.Configuration) error
}) (*genericopts.Configuration, error) {
	conf, err := genericopts.Load()
	for _, layer := range layers {
		if err == nil {
			err = layer.Apply(conf)
		}
	}
	if err == nil {
		shims.UseStandIn(conf)
	}
	return conf, err
}

func (c *streamingCommand) display(launch shims.Launch, job console.Job) console.Display {
	// mrjob reads the log from a pseudo-terminal.
	live := !launch.Hadoop && isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb"
	palette := console.Palette{Color: live && os.Getenv("NO_COLOR") == ""}
	switch {
	case c.Quiet:
		return console.NewPlain(os.Stderr, job, palette)
	case c.Verbose, job.Output != "" && !live:
		return console.NewLog(os.Stderr, job)
	case live && !c.Background && (job.Output != "" || isRegular(os.Stdout)): // Output must not meet the bars on the screen.
		return console.NewBars(os.Stderr, job, palette)
	}
	return console.NewPlain(os.Stderr, job, palette)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func isRegular(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

func (c *streamingCommand) runJob(ctx context.Context, conf *genericopts.Configuration, display console.Display) error {
	job, err := stream.Submit(ctx, stream.Job{Conf: conf, Stdin: os.Stdin, Stdout: os.Stdout, Log: display.Event})
	if err != nil {
		if ctx.Err() == nil {
			display.NotStarted(err)
		}
		return exitStatus(plan.ExitStatus(err))
	}
	defer job.Close()

	// A signal kills the job, which is then followed to its end like any other.
	following, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	followed := make(chan struct{})
	defer context.AfterFunc(ctx, func() {
		if err := job.Kill(following); err != nil {
			giveUp(fmt.Errorf("cannot kill %s: %w", job.ID(), err))
		} else if end, _ := job.Status(following); end.State == stream.Killed && end.Engine == plan.Local.String() {
			exitIfStalled(ctx, followed)
		}
	})()

	first, _ := job.Status(following) // Follow reports a lasting error.
	first.ID = job.ID()
	display.Started(first)
	if c.Detached && ctx.Err() == nil {
		display.Detached(first)
		if err := releaseParent(); err != nil {
			return errors.Join(err, job.Kill(following))
		}
		if first.Engine != plan.Local.String() && len(c.Report) == 0 {
			return nil
		}
	}
	final, err := console.Follow(following, job, display)
	close(followed)
	if err != nil && !final.State.Ended() {
		return exitStatus(6) // Hadoop's status for a job that could not be monitored
	}
	for _, path := range c.Report {
		if err := job.WriteReport(following, path); err != nil { // The exit status speaks only of the output.
			fmt.Fprintln(os.Stderr, "gostream: warning:", console.Printable(err.Error()))
		}
	}
	switch {
	case errors.Is(err, stream.ErrStdoutClosed):
		return signalled(syscall.SIGPIPE)
	case err != nil:
		return exitStatus(1)
	}
	return nil
}
