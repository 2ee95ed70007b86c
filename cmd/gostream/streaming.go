package main

import (
	"context"
	"errors"
	"os"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/cli/shims"
	"github.com/gostream/gostream/internal/conf/respell"
	"github.com/gostream/gostream/internal/plan/jobflags"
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
	conf, err := configure(ctx, &c.Options, &c.Flags)
	if err != nil {
		return err
	}
	if !c.Detached { // whose parent has warned
		warnOfUnusedCluster(conf, launch)
		warnOfRepeats(parsed, conf, launch)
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
		return rehearseJob(ctx, conf, c.DryRun, c.Replay)
	case c.Background && (input == "" || input == "-" || output == ""):
		return errors.New("-background needs -input and -output, because the job cannot keep this command's standard streams")
	case c.Background && !c.Detached:
		return startDetached(ctx)
	}
	job := console.Job{Output: output, Replay: replayAdvice(conf, "-replay", input == "" || input == "-")}
	return submission{reports: c.Report, detached: c.Detached}.run(ctx, conf, c.display(launch, job))
}

// warnOfRepeats names each value that is dropped because its flag is given twice.
func warnOfRepeats(parsed *kong.Context, conf *genericopts.Configuration, launch shims.Launch) {
	for _, warning := range respell.Repeats(parsed.Selected(), parsed.Args) {
		warnBeforeJob(launch, secretsOf(conf).Redact(warning))
	}
}

// configure returns the settings of the files in HADOOP_CONF_DIR, with those of the command line on top.
func configure(ctx context.Context, layers ...interface {
	Apply(*genericopts.Configuration) error
}) (*genericopts.Configuration, error) {
	defer exitOnSignal(ctx)() // A -conf file may be a pipe that nobody writes to.
	conf, err := shims.LoadConfiguration()
	for _, layer := range layers {
		if err == nil {
			err = layer.Apply(conf)
		}
	}
	return conf, err
}

func (c *streamingCommand) display(launch shims.Launch, job console.Job) console.Display {
	live, palette := stderrTerminal()
	if launch.Hadoop { // mrjob reads the log from a pseudo-terminal.
		live, palette = false, console.Palette{}
	}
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

// stderrTerminal reports whether standard error can show live bars, and in which colours.
func stderrTerminal() (live bool, palette console.Palette) {
	live = isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb"
	return live, console.Palette{Color: live && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func isRegular(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}
