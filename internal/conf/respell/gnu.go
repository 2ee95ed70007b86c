package respell

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// gnuMappers serve a command in GNU's spelling. A field tagged type:"exact" gets its string, or strings, byte for
// byte, and one tagged type:"count" a whole number from 1.
func gnuMappers() []kong.Option {
	return []kong.Option{
		kong.NamedMapper("exact", kong.MapperFunc(decodeExact)),
		kong.NamedMapper("count", kong.MapperFunc(decodeCount)),
	}
}

func decodeExact(ctx *kong.DecodeContext, target reflect.Value) error {
	value := reflect.ValueOf(ctx.Scan.Pop().String()) // GNUWords has made sure that there is one
	if target.Kind() == reflect.Slice {
		value = reflect.Append(target, value)
	}
	target.Set(value)
	return nil
}

func decodeCount(ctx *kong.DecodeContext, target reflect.Value) error {
	text := ctx.Scan.Pop().String()
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a whole number from 1", text)
	}
	target.SetInt(int64(n))
	return nil
}

// GNUWords respells the words of a command that has options such as -k1,1 and --key 1,1 as --key=1,1, so that
// a value may start with a dash. Any other word becomes a value of the option called operand, which lets those
// stand between the options and keeps their order. explain may give the error for a word that starts with a dash,
// given the word after it.
func GNUWords(command *kong.Node, words []string, operand string, explain func(word, next string) error) ([]string, error) {
	var out []string
	var seen []*kong.Flag
	for optionsEnded := false; len(words) > 0; {
		word := words[0]
		words = words[1:]
		switch {
		case word == "":
			return nil, errors.New("a path cannot be empty; is a variable unset?")
		case word == "--" && !optionsEnded:
			optionsEnded = true
			continue
		case optionsEnded || word == "-" || word[0] != '-':
			out = append(out, "--"+operand+"="+word)
			continue
		}
		next := ""
		if len(words) > 0 {
			next = words[0]
		}
		if err := explain(word, next); err != nil {
			return nil, err
		}
		flag, value, hasValue := findGNU(command, word)
		if flag == nil || flag.IsBool() { // Kong names the nearest option
			out = append(out, word)
			continue
		}
		if !hasValue && len(words) > 0 {
			value, words = next, words[1:]
		}
		if value == "" { // perhaps an unset variable, which must not pass for an absent option
			return nil, fmt.Errorf("%s needs a value: %s", word, flag.PlaceHolder)
		}
		if slices.Contains(seen, flag) && !flag.IsSlice() {
			return nil, fmt.Errorf("--%s is given twice", flag.Name)
		}
		out, seen = append(out, "--"+flag.Name+"="+value), append(seen, flag)
	}
	return out, nil
}

// findGNU returns the flag of a word such as --key, --key=1, -k or -k1, or nil.
func findGNU(command *kong.Node, word string) (flag *kong.Flag, value string, hasValue bool) {
	if long, isLong := strings.CutPrefix(word, "--"); isLong {
		name, value, hasValue := strings.Cut(long, "=")
		return find(command, name), value, hasValue
	}
	for _, flag := range command.Flags {
		if flag.Short == rune(word[1]) {
			return flag, word[2:], len(word) > 2
		}
	}
	return nil, "", false
}
