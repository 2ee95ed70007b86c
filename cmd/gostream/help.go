package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/alecthomas/kong"
)

const examples = `gostream runs a mapper, a sort and a reducer, with Hadoop Streaming's options.

  gostream -mapper "tr ' ' '\n'" -reducer 'uniq -c' < in.txt > counts.txt
  gostream -input logs -output result -mapper 'python3 m.py' -reducer ./r
`

const runExamples = `Usage: gostream run [OPTION]... [PATH]...
Print the bytes of  cat PATH... | MAP | LC_ALL=C sort -s -k KEY | REDUCE  using all cores.
A PATH is a file, folder or glob, compressed or not; none, or -, is standard input.

  gostream run -m "tr ' ' '\n'" -r 'uniq -c' logs/
  gostream run -m ./extract.py -k1,1 -k2,2nr -r ./top.py -n 8 -o best '*.gz'
`

// runGroups are the groups of the options of runCommand, in the order of its usage.
var runGroups = []string{"job", "work", "records", "kept", "cluster", "look"}

// rareFlags is the group of flags that only -info shows.
const rareFlags = "more"

type helpCommand struct {
	Command string `arg:"" optional:"" default:"streaming"`
}

func (c *helpCommand) Run(parsed *kong.Context) error {
	command := findCommand(parsed.Model, c.Command)
	if command == nil {
		return fmt.Errorf("there is no command %q", c.Command)
	}
	return writeUsage(os.Stdout, command, false)
}

// printHelp stands in for Kong's printer, whose page would not fit a screen.
func printHelp(_ kong.HelpOptions, parsed *kong.Context) error {
	return writeUsage(parsed.Stdout, parsed.Selected(), false)
}

func writeUsage(w io.Writer, command *kong.Node, all bool) error {
	page := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	switch command.Name {
	case jobRunner:
		writeJobUsage(page, command, all)
	case pipelineRunner:
		writeRunUsage(page, command)
	default:
		writeCommandUsage(page, command)
	}
	return page.Flush()
}

func writeJobUsage(page io.Writer, command *kong.Node, all bool) {
	fmt.Fprint(page, examples, "\n")
	writeFlags(page, command, "job", "generic", "run")
	if !all {
		fmt.Fprintf(page, "\nOther commands: %s.\n", strings.Join(commandNames(allCommands().Node)[1:], ", "))
		fmt.Fprintln(page, "-info shows them and the rarer options.")
		return
	}
	fmt.Fprintln(page)
	writeFlags(page, command, rareFlags)
	fmt.Fprintln(page, "\nCommands, each with its own -help:")
	fmt.Fprintln(page, "  jar\tRun a job as hadoop jar hadoop-streaming.jar does.")
	for _, other := range allCommands().Leaves(true) {
		fmt.Fprintf(page, "  %s\t%s\n", other.Name, other.Help)
	}
}

func writeRunUsage(page io.Writer, command *kong.Node) {
	fmt.Fprint(page, runExamples)
	for _, group := range runGroups {
		separator := "\n"
		for _, flag := range command.Flags {
			if flag.Tag.Group == group {
				fmt.Fprintf(page, "%s  %s\t%s\n", separator, gnuSpelling(flag), flag.Help)
				separator = ""
			}
		}
	}
}

// gnuSpelling returns a form such as "-k, --key KEY".
func gnuSpelling(flag *kong.Flag) string {
	short := "    "
	if flag.Short != 0 {
		short = fmt.Sprintf("-%c, ", flag.Short)
	}
	return strings.TrimRight(short+"--"+flag.Name+" "+flag.PlaceHolder, " ")
}

func commandNames(app *kong.Node) []string {
	var names []string
	for _, command := range app.Leaves(true) {
		names = append(names, command.Name)
	}
	return names
}

func writeCommandUsage(page io.Writer, command *kong.Node) {
	arguments := slices.DeleteFunc(slices.Clone(command.Positional), func(p *kong.Positional) bool { return p.Help == "" })
	fmt.Fprint(page, "Usage: gostream ", command.Name)
	for _, argument := range arguments {
		fmt.Fprint(page, " ", strings.ToUpper(argument.Name))
	}
	fmt.Fprintf(page, "\n%s\n", command.Help)
	for _, argument := range arguments {
		fmt.Fprintf(page, "  %s\t%s\n", strings.ToUpper(argument.Name), argument.Help)
	}
	writeFlags(page, command, "")
	if slices.ContainsFunc(command.Flags, func(flag *kong.Flag) bool { return flag.Name == "conf" }) {
		fmt.Fprintln(page, "-D, -conf, -fs and -jt work as they do for a job.")
	}
}

// writeFlags lists a command's flags of these groups; "" stands for those that have none.
func writeFlags(page io.Writer, command *kong.Node, groups ...string) {
	for _, flag := range command.Flags {
		if !flag.Hidden && slices.Contains(groups, flag.Tag.Group) {
			fmt.Fprintf(page, "  %s\t%s\n", strings.TrimSpace("-"+flag.Name+" "+flag.PlaceHolder), flag.Help)
		}
	}
}
