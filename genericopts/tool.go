package genericopts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/gostream/gostream/internal/conf/respell"
)

// A Tool is a program that takes the generic options.
type Tool interface {
	// Run gets the Configuration with the generic options applied and the arguments that followed
	// them. It returns the program's exit status.
	Run(ctx context.Context, conf *Configuration, args []string) int
}

// ToolFunc lets a function be a Tool.
type ToolFunc func(ctx context.Context, conf *Configuration, args []string) int

// Run calls f.
func (f ToolFunc) Run(ctx context.Context, conf *Configuration, args []string) int {
	return f(ctx, conf, args)
}

// Run applies the generic options at the start of args to the Configuration that [Load] returns, runs
// tool with the other arguments, and returns its exit status. If the configuration or the options are
// wrong, it says why on standard error and returns 1.
func Run(ctx context.Context, tool Tool, args []string) int {
	conf, err := Load()
	if err == nil {
		args, err = Parse(conf, args)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		return 1
	}
	return tool.Run(ctx, conf, args)
}

// Parse applies the generic options at the start of args to conf, and returns the arguments from the
// first that is not one of them. A "--" ends the options and is dropped.
func Parse(conf *Configuration, args []string) (rest []string, err error) {
	var options Options
	parser, err := respell.New(&options, kong.NoDefaultHelp())
	if err != nil {
		return nil, err
	}
	flags, rest, err := respell.Leading(parser.Model.Node, args)
	if err != nil {
		return nil, err
	}
	if _, err := parser.Parse(flags); err != nil {
		return nil, errors.New(respell.Text(err.Error()))
	}
	if err := options.Apply(conf); err != nil {
		return nil, err
	}
	if len(rest) > 0 && rest[0] == "--" {
		rest = rest[1:]
	}
	return rest, nil
}
