package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/conf/respell"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/task"
)

// pipelineRunner is the name of runCommand.
const pipelineRunner = "run"

// statusUsage is the exit status of runCommand for a wrong command line. Any other failure gives 1.
const statusUsage = exitStatus(2)

type runCommand struct {
	Flags jobflags.RunFlags `embed:""`

	DryRun bool     `group:"look" help:"Print the plan and run nothing."`
	Report []string `type:"exact" placeholder:"FILE" group:"look" help:"Write where the time went, as .html or .json."`
	Replay string   `type:"exact" placeholder:"TASK" group:"look" help:"Run only one task, such as map:3, here and to standard output."`
}

func (c *runCommand) Run(ctx context.Context, parsed *kong.Context) error {
	if err := c.Flags.Check(); err != nil {
		return wrongRunCommandLine(err)
	}
	if len(c.Flags.Input) == 0 && !c.DryRun && isTerminal(os.Stdin) {
		return errors.Join(writeUsage(os.Stderr, parsed.Selected(), false), statusUsage)
	}
	err := c.run(ctx)
	status, said := errors.AsType[exitStatus](err)
	if err == nil || ctx.Err() != nil || said && status > signalled(0) {
		return err
	}
	if !said {
		fmt.Fprintln(os.Stderr, "gostream:", console.Printable(console.InRunTerms(err.Error())))
	}
	return exitStatus(1)
}

func parseRun(parser *kong.Kong, command *kong.Node, words []string) (*kong.Context, error) {
	explain := func(word, next string) error { return explainRunWord(command, word, next) }
	words, err := respell.GNUWords(command, words, "input", explain)
	if err != nil {
		return nil, wrongRunCommandLine(err)
	}
	parsed, err := parser.Parse(append([]string{pipelineRunner}, words...))
	if err != nil {
		return nil, wrongRunCommandLine(err)
	}
	return parsed, nil
}

func wrongRunCommandLine(err error) error {
	fmt.Fprintf(os.Stderr, "gostream: %s\nRun 'gostream run --help' for the usage\n", console.Printable(err.Error()))
	return statusUsage
}

func (c *runCommand) run(ctx context.Context) error {
	conf, err := configure(ctx, &c.Flags)
	if err != nil {
		return err
	}
	if c.DryRun || c.Replay != "" {
		return rehearseJob(ctx, conf, c.DryRun, c.Replay)
	}
	if budget, _, _ := c.Flags.MemorySize(); budget > 0 {
		task.FitCores(budget)
	}
	shown := console.Job{IsRun: true, Overwrites: c.Flags.Overwrite, Replay: replayAdvice(conf, "--replay", c.Flags.ReadsStdin())}
	return submission{reports: c.Report}.run(ctx, conf, c.display(shown))
}

// display shows progress wherever it cannot meet the records on a screen.
func (c *runCommand) display(shown console.Job) console.Display {
	live, palette := stderrTerminal()
	if printsRecords := c.Flags.Output == "" || c.Flags.Output == "-"; live && !(printsRecords && isTerminal(os.Stdout)) {
		return console.NewBars(os.Stderr, shown, palette)
	}
	return console.NewPlain(os.Stderr, shown, palette)
}
