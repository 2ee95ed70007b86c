package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gostream/gostream/internal/cli/fsshell"
)

// manualCommand prints the man page, in roff, from the same model as the usage. `make dist` installs it.
type manualCommand struct{}

const manualHead = `.TH GOSTREAM 1 "" gostream "User Commands"
.SH NAME
gostream \- run a mapper, a sort and a reducer on all cores, on YARN or on Slurm
.SH SYNOPSIS
.B gostream run
[\fIOPTION\fR]... [\fIPATH\fR]...
.br
.B gostream
\fISTREAMING-FLAG\fR...
.br
.B gostream
\fICOMMAND\fR ...
`

const manualTail = `.SH EXIT STATUS
0 means success, and 1 a job that failed or could not start.
.B gostream run
gives 2 for a wrong command line.
The streaming flags give 5 for missing input or existing output, as Hadoop does.
A signal gives 128 plus its number.
.SH FILES
.I /usr/share/doc/gostream/docs
holds the full manual.
.SH SEE ALSO
.BR sort (1)
`

func (manualCommand) Run(parsed *kong.Context) error {
	var page strings.Builder
	page.WriteString(manualHead)
	run, streaming := findCommand(parsed.Model, pipelineRunner), findCommand(parsed.Model, jobRunner)
	_, about, _ := strings.Cut(runExamples, "\n")
	fmt.Fprintf(&page, ".SH GOSTREAM RUN\n.nf\n%s.fi\n", roff(about))
	writeManualFlags(&page, run, gnuSpelling)
	fmt.Fprintf(&page, ".SH STREAMING FLAGS\n.nf\n%s.fi\n", roff(examples))
	writeManualFlags(&page, streaming, hadoopSpelling)

	page.WriteString(".SH COMMANDS\n")
	for _, command := range parsed.Model.Leaves(true) {
		if command == run || command == streaming {
			continue
		}
		fmt.Fprintf(&page, ".SS %s\n%s\n", roff(command.Name), roff(command.Help))
		for _, argument := range command.Positional {
			if argument.Help != "" {
				writeManualEntry(&page, strings.ToUpper(argument.Name), argument.Help)
			}
		}
		if command.Name == "fs" {
			fmt.Fprintf(&page, "It has %s.\n", roff(strings.Join(fsVerbs(), ", ")))
		}
		own := &kong.Node{Flags: slices.DeleteFunc(slices.Clone(command.Flags), func(flag *kong.Flag) bool { return flag.Tag.Group != "" })}
		writeManualFlags(&page, own, hadoopSpelling)
	}
	page.WriteString(manualTail)
	_, err := io.WriteString(os.Stdout, page.String())
	return err
}

func hadoopSpelling(flag *kong.Flag) string { return "-" + flag.Name + " " + flag.PlaceHolder }

func fsVerbs() []string {
	var verbs []string
	for _, verb := range fsshell.Commands() {
		verbs = append(verbs, verb.Name)
	}
	return verbs
}

func writeManualFlags(page io.Writer, command *kong.Node, spell func(*kong.Flag) string) {
	for _, flag := range command.Flags {
		if !flag.Hidden {
			writeManualEntry(page, strings.TrimSpace(spell(flag)), flag.Help)
		}
	}
}

func writeManualEntry(page io.Writer, term, text string) {
	fmt.Fprintf(page, ".TP\n\\fB%s\\fR\n%s\n", roff(term), roff(text))
}

// roff escapes text, so that it can be copied from the page as it was written.
func roff(text string) string {
	escaped := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n.", "\n\\&.").Replace("\n" + text)
	return escaped[1:]
}
