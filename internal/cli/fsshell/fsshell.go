// Package fsshell is "hadoop fs": its commands, with Hadoop's output and exit statuses, on every file system.
package fsshell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys/mount"
)

const (
	statusFailed = 1
	statusUsage  = 255 // Java's -1
)

// shell is one run of a command.
type shell struct {
	ctx     context.Context
	files   *mount.Table
	stdin   io.Reader
	stdout  *bufio.Writer
	stderr  io.Writer
	name    string            // the command's, without its dash
	options map[string]string // those given
	failed  bool
	names   map[string]string // of local user and group ids
	guard   func() guard

	unusedCluster string // see Setting
	addedCodecs   []codec.Codec
}

// Setting is what a command runs with.
type Setting struct {
	Files          *mount.Table
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// UnusedCluster is a folder of site files that Hadoop would have read, and gostream has not.
	// If it is set, -rm refuses a path with no scheme.
	UnusedCluster string
	// CodecClasses are those of io.compression.codecs, for -text.
	CodecClasses []string
}

// usageError is a mistake in the command's words.
type usageError string

func (e usageError) Error() string { return string(e) }

// Run runs the command in args, such as "-ls", "/data", and returns its exit status.
// A command carries on after a path that fails, and reports each in one line.
func Run(ctx context.Context, setting Setting, args []string) int {
	stderr := setting.Stderr
	if len(args) == 0 {
		printCommands(stderr)
		return statusUsage
	}
	c, known := lookUp(args[0])
	if slices.Contains(strings.Fields(refusedCommands), args[0]) {
		fmt.Fprintf(stderr, "%s: gostream does not have this command of Hadoop's; gostream fs -help lists those that it has\n", args[0])
		return statusUsage
	}
	if !known {
		fmt.Fprintf(stderr, "%s: Unknown command\n", args[0])
		if _, ok := lookUp("-" + args[0]); ok {
			fmt.Fprintf(stderr, "Did you mean -%s?  This command begins with a dash.\n", args[0])
		}
		printCommands(stderr)
		return statusUsage
	}
	s := &shell{
		ctx: ctx, files: setting.Files, stdin: setting.Stdin, stdout: bufio.NewWriter(setting.Stdout), stderr: stderr,
		name: c.Name[1:], names: map[string]string{}, guard: sync.OnceValue(newGuard), unusedCluster: setting.UnusedCluster, addedCodecs: codec.Added(setting.CodecClasses),
	}
	s.files.Warn = func(text string) { s.log("WARN gostream", text) }
	err := s.run(c, args[1:])
	if mistake, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(stderr, "%s: %s\nUsage: gostream fs [generic options] %s %s\n", c.Name, mistake, c.Name, c.Usage)
		return statusUsage
	}
	s.report(err)
	if err := s.stdout.Flush(); err != nil {
		s.failed = true
		if !errors.Is(err, syscall.EPIPE) { // a reader such as head that has seen enough
			fmt.Fprintf(stderr, "%s: Unable to write to output stream: %v\n", s.name, err)
		}
	}
	if s.failed || ctx.Err() != nil {
		return statusFailed
	}
	return 0
}

func (s *shell) run(c command, words []string) (err error) {
	if c.implied != "" {
		fmt.Fprintf(s.stderr, "%s: DEPRECATED: Please use '%s' instead.\n", s.name, c.replacement)
		words = append([]string{"-" + c.implied}, words...)
	}
	// A mode such as -w, a command's name and an expression of -find are not options.
	if s.options, words, err = c.parse(words, slices.Contains([]string{"-chmod", "-help", "-usage", "-find"}, c.Name)); err != nil {
		return err
	}
	if slices.Contains(words, "") { // most often a variable that is not set
		return usageError("Can not create a Path from an empty string")
	}
	return c.run(s, words)
}

// parse splits off the options. With lenient, an unknown one is the first argument.
func (g grammar) parse(words []string, lenient bool) (options map[string]string, args []string, _ error) {
	known := strings.Fields(g.options)
	options = map[string]string{}
scan:
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' {
		switch name := words[0][1:]; {
		case name == "-":
			words = words[1:]
			break scan
		case slices.Contains(known, name+"=") && len(words) > 1:
			options[name], words = words[1], words[2:]
		case slices.Contains(known, name):
			options[name], words = "", words[1:]
		case slices.Contains(known, name[:1]+"*"):
			options[name[:1]], words = name[1:], words[1:]
		case lenient:
			break scan
		default:
			return nil, nil, usageError("Illegal option " + words[0])
		}
	}
	if len(words) < g.min {
		return nil, nil, tooFew(g.min, len(words))
	}
	if len(words) > g.max {
		return nil, nil, usageError(fmt.Sprintf("Too many arguments: expected %d but got %d", g.max, len(words)))
	}
	return options, words, nil
}

func tooFew(want, got int) error {
	return usageError(fmt.Sprintf("Not enough arguments: expected %d but got %d", want, got))
}

func (s *shell) has(option string) bool {
	_, given := s.options[option]
	return given
}

// log prints a record of Hadoop's log, the only thing that mrjob accepts on the stderr of a command that succeeds.
func (s *shell) log(levelAndLogger, text string) {
	fmt.Fprintf(s.stderr, "%s %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), levelAndLogger, text)
}

// unlessUnsupported drops the error of a file system that lacks an ability.
func unlessUnsupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// stopped reports whether the command was interrupted or has lost its output.
func (s *shell) stopped() bool {
	_, err := s.stdout.Write(nil)
	return err != nil || s.ctx.Err() != nil
}

// report prints an error, if there is one, and makes the command fail.
func (s *shell) report(err error) {
	if err == nil {
		return
	}
	s.failed = true
	s.stdout.Flush()
	if !s.stopped() {
		line, _, _ := strings.Cut(err.Error(), "\n")
		fmt.Fprintf(s.stderr, "%s: %s\n", s.name, line)
	}
}

func printCommands(w io.Writer) {
	fmt.Fprintln(w, "Usage: gostream fs [generic options]")
	for _, c := range commands() {
		if c.implied == "" {
			fmt.Fprintf(w, "\t[%s %s]\n", c.Name, c.Usage)
		}
	}
}

func (s *shell) help(names []string) error {
	if len(names) == 0 {
		printCommands(s.stdout)
	}
	for _, name := range names {
		c, known := lookUp("-" + strings.TrimPrefix(name, "-"))
		if !known {
			return usageError(fmt.Sprintf("`%s': Unknown command", name))
		}
		if s.name == "usage" {
			fmt.Fprintf(s.stdout, "Usage: gostream fs [generic options] %s %s\n", c.Name, c.Usage)
			continue
		}
		fmt.Fprintf(s.stdout, "%s %s :\n  %s\n", c.Name, c.Usage, c.Summary)
	}
	return nil
}
