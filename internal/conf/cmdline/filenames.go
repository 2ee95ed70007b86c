package cmdline

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// PossibleFiles returns all that might be the name of a file that a command reads, sorted. Most of them name nothing.
//
// It errs on the side of too many, and so looks inside quoted text too: sh -c 'python3 map.py --model=big.bin'
// gives map.py and big.bin. A ~ and $NAME are expanded by getenv. What follows > or >> is written, and is left out.
func PossibleFiles(command string, getenv func(string) string) []string {
	written := regexp.MustCompile(`(^|[^=<-])>>?\s*("[^"]*"|'[^']*'|[^\s;&|)'"]+)`)
	quoted := regexp.MustCompile(`'[^']*'|"[^"]*"|([^\s\\'"]|\\ )+`)
	expanded := os.Expand(written.ReplaceAllString(command, "$1 "), getenv)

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
