package cmdline

// Script is what gostream needs to know of a shell command of `gostream run`.
type Script struct {
	// Stages are the parts of a plain pipeline, `a | b | c`, or else the one whole command. Each is run by a shell
	// of its own, so that every exit status is seen: bash's pipefail would show only the last that is not 0.
	Stages []ScriptStage
	Words  []string // all that need no expansion, of which some may name files
	// Unparsed means that the text may not be a valid command. Only the shell can tell for sure.
	Unparsed bool
}

// ScriptStage is a shell command.
type ScriptStage struct {
	Text    string
	Program string // if it is one program, named by a word that needs no expansion
	// SetsVariables means that it starts with NAME=value, and so may look for Program on another PATH.
	SetsVariables bool
	// IsSearch means that it is grep or one of its kind, whose exit status 1 says only that nothing matched.
	IsSearch bool
}

// ParseScript takes a command of bash for one stage.
func ParseScript(text string) Script { return Script{Stages: []ScriptStage{{Text: text}}} }
