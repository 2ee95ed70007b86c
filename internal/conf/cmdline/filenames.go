package cmdline

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// PossibleFiles returns all that might be the name of a file that a command reads, sorted. Most of them name nothing.
//
// It errs on the side of too many, and so looks inside quoted text too: sh -c 'python3 map.py --model=big.bin'
// gives map.py and big.bin. A ~ and $NAME are expanded by getenv. A file to which the shell redirects output is left out.
func PossibleFiles(command string, getenv func(string) string) []string {
	quoted := regexp.MustCompile(`'[^']*'|"[^"]*"|([^\s\\'"]|\\ )+`)
	variable := regexp.MustCompile(`^[#!]?(\w*)(:?[-=](.*))?`) // NAME, and the default of ${NAME:-default}
	text := []byte(command)
	blankWrittenFiles(text)
	expanded := os.Expand(string(text), func(reference string) string {
		parts := variable.FindStringSubmatch(reference)
		return cmp.Or(getenv(parts[1]), parts[3])
	})

	// Whole words come first, since a name may hold spaces and any punctuation.
	var words []string
	for _, word := range quoted.FindAllString(expanded, -1) {
		inside := strings.Trim(word, `'"`)
		words = append(append(words, inside), quoted.FindAllString(inside, -1)...)
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(strings.Trim(word, `'"`), `\ `, " ")
	}
	unquoted := strings.NewReplacer(`"`, "", "'", "").Replace(expanded) // "$HOME"/map.py is one word
	for _, text := range []string{expanded, unquoted} {
		words = append(words, strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n'\"`=,:;|&<>()[]{}@\\", r) })...)
	}

	var names, folders []string
	for i, word := range words {
		if rest, atHome := strings.CutPrefix(word, "~/"); atHome {
			word = path.Join(getenv("HOME"), rest)
		}
		names = append(names, word)
		switch {
		case len(word) > 2 && word[0] == '-' && word[1] != '-': // awk -fmap.awk
			names = append(names, word[2:])
		case i > 0 && words[i-1] == "-m": // python3 -m jobs.map
			module := strings.ReplaceAll(word, ".", "/")
			names = append(names, module+".py", module+"/__main__.py")
		case i > 0 && words[i-1] == "cd" && !slices.Contains(folders, word):
			folders = append(folders, word)
		}
	}
	for _, name := range names {
		for _, folder := range folders {
			names = append(names, path.Join(folder, name))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// blankWrittenFiles overwrites with spaces the targets of > and >> in a shell command, and in those that it gives to sh -c.
func blankWrittenFiles(command []byte) {
	file, err := syntax.NewParser().Parse(bytes.NewReader(command), "")
	if err != nil {
		return
	}
	textOf := func(node syntax.Node) []byte { return command[node.Pos().Offset():node.End().Offset()] }
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			runsCommand := bytes.ContainsAny(textOf(node.Word), "(`") // as in > >(python3 log.py)
			if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, node.Op) && !runsCommand {
				target := textOf(node.Word)
				copy(target, bytes.Repeat([]byte{' '}, len(target)))
			}
		case *syntax.CallExpr:
			if args := node.Args; len(args) > 2 && slices.Contains([]string{"sh", "bash"}, path.Base(args[0].Lit())) && args[1].Lit() == "-c" {
				if script := textOf(args[2]); len(args[2].Parts) == 1 && (script[0] == '"' || script[0] == '\'') {
					blankWrittenFiles(script[1 : len(script)-1])
				}
			}
		}
		return true
	})
}
