package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gostream/gostream/internal/cli/fsshell"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish. For bash, put this in ~/.bashrc: source <(gostream completion bash)"`
}

// The scripts offer commands and flags, and leave every other word to the shell's completion of file names.
// Their arguments are the branches for the other commands, the job's flags, and the commands' names.
const (
	bashScript = `_gostream() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  case ${COMP_WORDS[1]} in
%s    *) choices='%s' ;;
  esac
  if [[ $word != -* ]]; then
    [[ $COMP_CWORD == 1 ]] || return 0
    choices='%s'
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _gostream gostream
`
	bashBranch = "    %s) choices='%s' ;;\n"
	zshPrelude = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }\nautoload -Uz bashcompinit && bashcompinit\n"

	fishScript = `function __gostream_choices
  set -l words (commandline -opc)
  if string match -q -- '-*' (commandline -ct)
    switch "$words[2]"
%s      case '*'; string split ' ' -- '%s'
    end
  else if test (count $words) = 1
    string split ' ' -- '%s'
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
	var branches strings.Builder
	for _, command := range parsed.Model.Leaves(true) {
		if command.Name != jobRunner {
			fmt.Fprintf(&branches, branch, command.Name, flagWords(command))
		}
	}
	_, err := fmt.Fprintf(os.Stdout, script, branches.String(),
		flagWords(findCommand(parsed.Model, jobRunner)), strings.Join(commandNames(parsed.Model.Node), " "))
	return err
}

func flagWords(command *kong.Node) string {
	var words []string
	if command.Name == "fs" {
		for _, verb := range fsshell.Commands() {
			words = append(words, verb.Name)
		}
		return strings.Join(words, " ")
	}
	for _, flags := range command.AllFlags(true) {
		for _, flag := range flags {
			words = append(words, "-"+flag.Name)
		}
	}
	return strings.Join(words, " ")
}
