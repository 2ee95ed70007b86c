// Package respell lets Kong parse Hadoop's command lines, whose long flags have one dash.
//
// Kong would read -input as five short flags, so the words are first rewritten as --input=VALUE.
// The flags are looked up in Kong's own model; there is no second list of them.
package respell

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gostream/gostream/internal/conf/secret"
)

// define is the one flag whose value may be joined to its name, as in -Dname=value.
const define = "D"

// New returns a parser whose strings are bytes, whose integers are decimal, and which keeps the first
// of a repeated flag, as Hadoop does. A []string field tagged type:"words" takes all the plain words
// that follow its flag. An empty value is refused unless the field is tagged mayBeEmpty.
func New(grammar any, options ...kong.Option) (*kong.Kong, error) {
	return kong.New(grammar, slices.Concat([]kong.Option{
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeString)),
		kong.KindMapper(reflect.Int, kong.MapperFunc(decodeInt)),
		kong.NamedMapper("words", kong.MapperFunc(decodeWords)),
	}, gnuMappers(), options)...)
}

func decodeString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil && !isRepeat(ctx.Value) {
		target.SetString(unquote(token.String()))
	}
	return err
}

// unquote drops a pair of double quotes around a value that holds no others, as Hadoop's parser does.
// Programs that start Hadoop without a shell often leave them on.
func unquote(value string) string {
	if len(value) > 2 && value[0] == '"' && strings.IndexByte(value[1:], '"') == len(value)-2 {
		return value[1 : len(value)-1]
	}
	return value
}

func decodeInt(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("number")
	if err != nil {
		return err
	}
	n, err := strconv.Atoi(token.String())
	if err != nil {
		return fmt.Errorf("%q is not a whole number", token.String())
	}
	if !isRepeat(ctx.Value) {
		target.SetInt(int64(n))
	}
	return nil
}

func isRepeat(v *kong.Value) bool {
	return v.Set && !v.IsSlice() && !v.HasDefault
}

func decodeWords(ctx *kong.DecodeContext, target reflect.Value) error {
	first, err := ctx.Scan.PopValue("string")
	if err != nil {
		return err
	}
	target.Set(reflect.Append(target, reflect.ValueOf(unquote(first.String()))))
	for _, token := range ctx.Scan.PopWhile(kong.Token.IsValue) {
		target.Set(reflect.Append(target, reflect.ValueOf(unquote(token.String()))))
	}
	return nil
}

// Words respells all the words of a command, up to a "--". A dashed word that is none of the
// command's flags gets two dashes too, so that Kong names it whole and suggests the nearest flag.
func Words(command *kong.Node, words []string) ([]string, error) {
	var out []string
	for {
		flags, rest, err := Leading(command, words)
		if err != nil {
			return nil, err
		}
		out = append(out, flags...)
		if len(rest) == 0 || rest[0] == "--" {
			return append(out, rest...), nil
		}
		word := rest[0]
		if name := strings.TrimLeft(word, "–—−"); name != word && find(command, name) != nil {
			return nil, fmt.Errorf("%s starts with a typographic dash: type -%s", word, name)
		}
		if err := explainStray(command, flags, word); err != nil {
			return nil, err
		}
		if name, dashed := undash(word); dashed && word != "-h" {
			word = "--" + name
		}
		out, words = append(out, word), rest[1:]
	}
}

// Repeats returns a warning for each value that is dropped because its flag came earlier with another.
// It takes what Words returned.
func Repeats(command *kong.Node, words []string) (warnings []string) {
	first := map[*kong.Flag]string{}
	for _, word := range words {
		if word == "--" {
			break
		}
		name, value, hasValue := strings.Cut(word, "=")
		name, isFlag := strings.CutPrefix(name, "--")
		flag := find(command, name)
		if !isFlag || !hasValue || flag == nil || flag.IsSlice() {
			continue
		}
		if earlier, seen := first[flag]; !seen {
			first[flag] = value
		} else if value != earlier {
			warnings = append(warnings, fmt.Sprintf("-%s is given twice, and as on Hadoop the first counts; this is ignored: %s", name, value))
		}
	}
	return warnings
}

// explainStray returns an error for a word that is no flag, if its likely cause is known. flags are those just before it.
func explainStray(command *kong.Node, flags []string, word string) error {
	if word == " " || word == "\r" {
		return fmt.Errorf("unexpected argument %q: a backslash continues a line only if no space or carriage return follows it", word)
	}
	name, dashed := undash(word)
	if dashed {
		plain := strings.NewReplacer("-", "", "_", "")
		name, _, _ = strings.Cut(name, "=")
		for _, flag := range command.Flags {
			if strings.EqualFold(plain.Replace(name), flag.Name) {
				return fmt.Errorf("unknown flag -%s, did you mean %q?", name, "-"+flag.Name)
			}
		}
	} else if len(flags) > 0 {
		name, value, _ := strings.Cut(flags[len(flags)-1][len("--"):], "=")
		if find(command, name).PlaceHolder == "COMMAND" {
			return fmt.Errorf("unexpected argument %s: a command of several words needs quotes, as in -%s '%s %[1]s'", word, name, value)
		}
	}
	return nil
}

// Leading respells words up to the first that is not a flag of command, and returns the others untouched.
func Leading(command *kong.Node, words []string) (flags, rest []string, err error) {
	for len(words) > 0 {
		text, dashed := undash(words[0])
		if !dashed {
			break
		}
		name, value, joined := strings.Cut(text, "=")
		flag := find(command, name)
		if flag == nil && strings.HasPrefix(words[0], "-"+define) {
			name, value, joined = define, text[len(define):], true
			flag = find(command, name)
		}
		if flag == nil {
			break
		}
		words = words[1:]
		if !joined && (flag.IsBool() || flag.IsCounter()) {
			flags = append(flags, "--"+name)
			continue
		}
		if !joined {
			if len(words) == 0 {
				return nil, nil, fmt.Errorf("-%s needs a value", name)
			}
			value, words = words[0], words[1:]
		}
		if value == "" && name != define && !flag.Tag.Has("mayBeEmpty") { // Likely an unset variable, which must not pass for an absent flag.
			return nil, nil, fmt.Errorf("-%s needs a value, and is given an empty one", name)
		}
		if name == define && !strings.Contains(value, "=") && len(words) > 0 && strings.HasPrefix(words[0], "=") {
			return nil, nil, spacedDefinition(value, words)
		}
		flags = append(flags, "--"+name+"="+value)
	}
	return flags, words, nil
}

// spacedDefinition explains "-D name = value"; following starts with the word that holds the equals sign.
func spacedDefinition(name string, following []string) error {
	value := following[0][1:]
	if value == "" && len(following) > 1 {
		value = following[1]
	}
	if secret.IsName(name) {
		value = "VALUE"
	}
	return fmt.Errorf("-D takes no spaces around its equals sign: write -D %s=%s", name, value)
}

// undash returns a word without its one or two dashes, and whether it has the shape of a flag.
func undash(word string) (string, bool) {
	name := strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-")
	return name, name != word && name != ""
}

func find(command *kong.Node, name string) *kong.Flag {
	for _, group := range command.AllFlags(false) {
		for _, flag := range group {
			if flag.Name == name || slices.Contains(flag.Aliases, name) {
				return flag
			}
		}
	}
	return nil
}

// Text turns the flags in Kong's help or in one of its errors back into Hadoop's spelling.
func Text(text string) string {
	text = regexp.MustCompile(`(^|[\s"\[(,])--([A-Za-z][\w-]*)=`).ReplaceAllString(text, "$1-$2 ")
	return regexp.MustCompile(`(^|[\s"\[(,])--([A-Za-z])`).ReplaceAllString(text, "$1-$2")
}
