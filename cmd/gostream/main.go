// Command gostream runs Hadoop Streaming jobs without Hadoop. Run it with -help for its usage.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/cli/shims"
	"github.com/gostream/gostream/internal/conf/respell"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/task"
)

// grammar is the whole command line. shims.Translate has put a command's name first, and has taken `jar` away.
type grammar struct {
	Streaming   streamingCommand   `cmd:"" aliases:"streamjob" help:"Run a job; the word may be left out."`
	Run         runCommand         `cmd:"" help:"Run cat | map | sort | reduce on all cores, with the same output."`
	FS          fsCommand          `cmd:"" name:"fs" aliases:"dfs" passthrough:"" help:"Work on local, HDFS and S3 files, as hadoop fs does."`
	GetConf     getconfCommand     `cmd:"" name:"getconf" passthrough:"" hidden:"" help:"Print a property, as hdfs getconf -confKey does."`
	DFSAdmin    dfsadminCommand    `cmd:"" name:"dfsadmin" passthrough:"" hidden:"" help:"Ask about safe mode or switch it, as hdfs dfsadmin -safemode does."`
	Job         jobCommand         `cmd:"" help:"List jobs, show one, or kill it."`
	Application applicationCommand `cmd:"" aliases:"app" hidden:"" help:"The same as job, by YARN's name."`
	Cache       cacheCommand       `cmd:"" help:"Show the maps that a cache holds, or prune them."`
	Shims       shimsCommand       `cmd:"" help:"Make a Hadoop-like home whose hadoop, hdfs, mapred and yarn are gostream."`
	DumpTB      dumpCommand        `cmd:"" name:"dumptb" help:"Print text files or SequenceFiles as typed bytes."`
	LoadTB      loadCommand        `cmd:"" name:"loadtb" help:"Store typed bytes from standard input as a SequenceFile."`
	Completion  completionCommand  `cmd:"" help:"Print the completion script for a shell."`
	Version     versionCommand     `cmd:"" help:"Name this build."`
	Manual      manualCommand      `cmd:"" hidden:"" help:"Print the man page."`
	Help        helpCommand        `cmd:"" hidden:"" help:"Show a command's usage."`
	Coordinator coordinatorCommand `cmd:"" passthrough:"" hidden:""`
	Worker      workerCommand      `cmd:"" passthrough:"" hidden:""`
}

// exitStatus is the error of a command that has said all it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// signalled is the status by which a shell reports a signal.
func signalled(signal syscall.Signal) exitStatus { return exitStatus(128 + signal) }

func main() {
	limitGarbage()
	task.ReserveThreads()
	ctx := untilSignal()
	err := run(ctx)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	if errors.Is(err, syscall.EPIPE) {
		err = signalled(syscall.SIGPIPE)
	}
	if status, said := errors.AsType[exitStatus](err); said {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gostream:", console.Printable(err.Error()))
	}
	os.Exit(plan.ExitStatus(err))
}

func run(ctx context.Context) error {
	launch, err := shims.Translate(os.Args)
	if err != nil {
		return err
	}
	if launch.ConfDir != "" {
		if err := os.Setenv("HADOOP_CONF_DIR", launch.ConfDir); err != nil {
			return err
		}
	}
	parsed, err := parse(launch)
	if err != nil {
		return err
	}
	parsed.BindTo(ctx, (*context.Context)(nil))
	if !slices.Contains([]string{jobRunner, pipelineRunner, "coordinator", "worker"}, parsed.Selected().Name) {
		defer exitSoonOnSignal(ctx)()
	}
	return parsed.Run(launch)
}

// newParser returns a parser of the named command alone if that runs a job, and else of every command.
// Kong reads all the tags of its grammar first, which for every command is a tenth of a small job's time.
func newParser(command string) *kong.Kong {
	commands := reflect.TypeFor[grammar]()
	if name, runsJob := map[string]string{jobRunner: "Streaming", pipelineRunner: "Run"}[command]; runsJob {
		field, _ := commands.FieldByName(name)
		commands = reflect.StructOf([]reflect.StructField{{Name: name, Type: field.Type, Tag: field.Tag}})
	}
	parser, err := respell.New(reflect.New(commands).Interface(), kong.Name("gostream"), kong.Help(printHelp))
	if err != nil {
		panic(err) // A tag of the grammar is wrong, whatever the command line.
	}
	return parser
}

// allCommands describes every command, for help and advice.
func allCommands() *kong.Application { return newParser("").Model }

func parse(launch shims.Launch) (*kong.Context, error) {
	words := launch.Words
	parser := newParser(words[0])
	usage := "gostream -help"
	command := findCommand(parser.Model, words[0])
	if command == nil && launch.Hadoop {
		return nil, fmt.Errorf("the Hadoop command %s is not supported; gostream stands in for jar (the streaming one), streaming, fs, dfs, job, application, "+
			"getconf, dfsadmin and version", words[0])
	}
	if command != nil && command.Name == pipelineRunner {
		return parseRun(parser, command, words[1:])
	}
	if command != nil && command.Name == jobRunner {
		if err := explainRunOption(command, words[1:]); err != nil {
			return nil, err
		}
	}
	if command != nil && !command.Passthrough {
		flags, err := respell.Words(command, words[1:])
		if err != nil {
			return nil, withInputAdvice(command, launch.Words, err)
		}
		words = append([]string{words[0]}, flags...)
		if command.Name != jobRunner {
			usage = "gostream " + command.Name + " -help"
		}
	}
	parsed, err := parser.Parse(words)
	if err != nil {
		err = withInputAdvice(command, launch.Words, errors.New(respell.Text(err.Error())))
		return nil, fmt.Errorf("%w\nRun '%s' for the usage", err, usage)
	}
	return parsed, nil
}

// findCommand returns the command that has this name or alias, or nil.
func findCommand(app *kong.Application, name string) *kong.Node {
	for _, command := range app.Children {
		if command.Name == name || slices.Contains(command.Aliases, name) {
			return command
		}
	}
	return nil
}
