package cmdline

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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

// ParseScript looks into a command of bash.
func ParseScript(text string) Script {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	script := Script{Stages: []ScriptStage{{Text: text}}, Unparsed: err != nil}
	if err != nil {
		return script
	}
	hasHereDocument := false // whose body follows the whole pipeline, and not its own stage
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word:
			if word, ok := literal(node); ok {
				script.Words = append(script.Words, word)
			}
		case *syntax.Redirect:
			hasHereDocument = hasHereDocument || node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc
		}
		return true
	})
	if len(file.Stmts) != 1 || hasHereDocument {
		return script
	}
	if stages := stagesOf(file.Stmts[0]); len(stages) == 1 {
		script.Stages = []ScriptStage{newScriptStage(text, stages[0])}
	} else {
		script.Stages = nil
		for _, stage := range stages {
			script.Stages = append(script.Stages, newScriptStage(text[stage.Pos().Offset():stage.End().Offset()], stage))
		}
	}
	return script
}

// ReplaceArguments returns a command of bash in which each program or argument that needs no
// expansion, and is a key of replacements, has given way to its value. All else stays as typed.
func ReplaceArguments(text string, replacements map[string]string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return text
	}
	var words []*syntax.Word
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			words = append(words, call.Args...)
		}
		return true
	})
	// The last comes first, so that the offsets of the others stay true.
	slices.SortFunc(words, func(a, b *syntax.Word) int { return cmp.Compare(b.Pos().Offset(), a.Pos().Offset()) })
	for _, word := range words {
		if typed, ok := literal(word); ok && replacements[typed] != "" {
			text = text[:word.Pos().Offset()] + Quote(replacements[typed]) + text[word.End().Offset():]
		}
	}
	return text
}

func stagesOf(statement *syntax.Stmt) []*syntax.Stmt {
	pipe, ok := statement.Cmd.(*syntax.BinaryCmd)
	if !ok || pipe.Op != syntax.Pipe || !isPlain(statement) || len(statement.Redirs) > 0 {
		return []*syntax.Stmt{statement}
	}
	return append(stagesOf(pipe.X), stagesOf(pipe.Y)...)
}

func isPlain(statement *syntax.Stmt) bool { return !statement.Negated && !statement.Background }

func newScriptStage(text string, statement *syntax.Stmt) ScriptStage {
	stage := ScriptStage{Text: text}
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || !isPlain(statement) {
		return stage
	}
	stage.Program, _ = literal(call.Args[0])
	stage.SetsVariables = len(call.Assigns) > 0
	// A file that the shell cannot open for the program gives status 1 too.
	opensFile := slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return r.Op != syntax.DplOut && r.Word.Lit() != "/dev/null"
	})
	stage.IsSearch = slices.Contains([]string{"grep", "egrep", "fgrep", "rg"}, path.Base(stage.Program)) && !opensFile
	return stage
}

// literal returns a word without its quotes, if the shell would change nothing else in it.
func literal(word *syntax.Word) (string, bool) {
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `\*?[{~`) {
				return "", false
			}
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			inside, ok := literal(&syntax.Word{Parts: part.Parts})
			if !ok {
				return "", false
			}
			text.WriteString(inside)
		default:
			return "", false
		}
	}
	return text.String(), true
}
