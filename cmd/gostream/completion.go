package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gostream/gostream/internal/plan"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish. For bash, put this in ~/.bashrc: source <(gostream completion bash)"`
}

// The scripts offer commands, flags and the values of some flags, and leave every other word to the shell's
// completion of file names. Each is a format string with five arguments: the case branches for flags whose
// values are known, those for the other commands, a job's flags, the commands' names, and the properties.
const (
	bashScript = `_gostream() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} choices= joined=
  [[ $word == -D?* ]] && previous=-D joined=-D word=${word#-D}
  case $previous in
%[1]s    -D | --define | -jobconf) choices='%[5]s'; compopt -o nospace 2>/dev/null ;;
  esac
  [[ $previous =~ ^-(mapper|combiner|reducer)$ && -z $word ]] && return 0
  if [[ -z $choices && $word == -* ]]; then
    case ${COMP_WORDS[1]} in
%[2]s    *) choices='%[3]s' ;;
    esac
  elif [[ $COMP_CWORD == 1 && -z $joined ]]; then
    choices='%[4]s'
  fi
  COMPREPLY=($(compgen -P "$joined" -W "$choices" -- "$word"))
}
complete -o default -F _gostream gostream
`
	bashBranch = "    %s) choices='%s' ;;\n"
	zshPrelude = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }\nautoload -Uz bashcompinit && bashcompinit\n"

	fishScript = `function __gostream_choices
  set -l words (commandline -opc)
  if string match -q -- '-*' (commandline -ct)
    switch "$words[2]"
%[2]s      case '*'; string split ' ' -- '%[3]s'
    end
  else if test (count $words) = 1
    string split ' ' -- '%[4]s'
  else
    switch "$words[-1]"
%[1]s      case -D --define -jobconf; string split ' ' -- '%[5]s'
    end
  end
end
complete -c gostream -a '(__gostream_choices)'
`
	fishBranch = "      case %s; string split ' ' -- '%s'\n"
)

func (c *completionCommand) Run(parsed *kong.Context) error {
	script, branch := bashScript, bashBranch
	switch c.Shell {
	case "zsh":
		script = zshPrelude + bashScript
	case "fish":
		script, branch = fishScript, fishBranch
	}
	var values, commands strings.Builder
	for _, command := range parsed.Model.Leaves(true) {
		if command.Name != jobRunner {
			fmt.Fprintf(&commands, branch, command.Name, flagWords(command))
		}
		for _, flag := range command.Flags {
			if choices := valuesOf(flag.Name); len(choices) > 0 && (command.Name == jobRunner || command.Name == pipelineRunner) {
				fmt.Fprintf(&values, branch, dashes(command)+flag.Name, strings.Join(choices, " "))
			}
		}
	}
	properties := plan.PropertyNames()
	for i, name := range properties {
		if !strings.HasSuffix(name, ".") {
			properties[i] += "="
		}
	}
	_, err := fmt.Fprintf(os.Stdout, script, values.String(), commands.String(), flagWords(findCommand(parsed.Model, jobRunner)),
		strings.Join(commandNames(parsed.Model.Node), " "), strings.Join(properties, " "))
	return err
}

// valuesOf returns the words that a flag of either command line takes, or none if it takes any.
func valuesOf(flag string) []string {
	switch flag {
	case "on", "jt":
		return strings.Fields("local slurm yarn")
	case "header":
		return strings.Fields("repeat skip none")
	case "format":
		return strings.Fields("lines csv parquet avro")
	case "io":
		return strings.Fields("text keyonlytext typedbytes rawbytes")
	}
	return plan.ClassNames(flag)
}

func dashes(command *kong.Node) string {
	if command.Name == pipelineRunner {
		return "--"
	}
	return "-"
}

func flagWords(command *kong.Node) string {
	if command.Name == "fs" {
		return strings.Join(fsVerbs(), " ")
	}
	var words []string
	for _, flags := range command.AllFlags(true) {
		for _, flag := range flags {
			words = append(words, dashes(command)+flag.Name)
		}
	}
	return strings.Join(words, " ")
}
