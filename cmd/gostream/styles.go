package main

// The streaming flags and `gostream run` are two styles of command line, and sort's options look like a third.
// This file tells a user who has mixed them what to type.

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gostream/gostream/internal/conf/cmdline"
	"github.com/gostream/gostream/internal/conf/respell"
)

// inRunStyle holds what `gostream run` has for the streaming flags whose names it does not share.
var inRunStyle = map[string]string{
	"mapper": "-m", "combiner": "-c", "reducer": "-r", "input": "-i", "output": "-o", "numReduceTasks": "-n",
	"dryRun": "--dry-run", "jt": "--on", "file": "--files", "jobconf": "-D", "inputformat": "--format",
	"partitioner": "-k and -n", "cmdenv": "-D gostream.cmdenv.NAME=VALUE", "fs": "-D fs.defaultFS=URI",
	"bareKeys": "nothing, as it adds no tab", "help": "--help",
}

// explainRunWord returns the error for a dashed word of `gostream run` that belongs to another style, or nil.
func explainRunWord(run *kong.Node, word, next string) error {
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	isOwn, hasOneDash := hasFlag(run, name), !strings.HasPrefix(word, "--")
	if isOwn && !hasOneDash {
		return nil
	}
	isStreaming := len(name) > 1 && hasFlag(findCommand(allCommands(), jobRunner), name)
	switch {
	case inRunStyle[name] != "" && (hasOneDash || isStreaming):
		return fmt.Errorf("%s is a streaming flag; for it gostream run takes %s", word, inRunStyle[name])
	case isOwn:
		return fmt.Errorf("%s needs two dashes: --%s", word, name)
	case isStreaming:
		return fmt.Errorf("%s is a streaming flag, which gostream run does not have; leave out the word run to use those", word)
	}
	return explainSortOption(word, next)
}

func hasFlag(command *kong.Node, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag *kong.Flag) bool { return flag.Name == name })
}

func explainSortOption(word, next string) error {
	letters := word[1:]
	lacksValue := next == "" || len(next) > 1 && next[0] == '-'
	switch {
	case word == "-u":
		return errors.New("for sort's -u write -r uniq")
	case word == "-s":
		return errors.New("leave out -s: lines whose keys tie always keep their order")
	case strings.Trim(letters, "bfghnrV") != "" || word == "-h":
		return nil
	case word == "-n" && (lacksValue || strings.Trim(next, "0123456789") != ""):
		return errors.New("-n takes the number of reducers; to sort by numbers, put the letter in a key: -k1,1n")
	case word == "-r" && lacksValue:
		return errors.New("-r takes the reducer's command; to reverse the order, put the letter in a key: -k1r")
	case word == "-n" || word == "-r":
		return nil
	}
	return fmt.Errorf("sort's letters belong in a key: -k1,1%s", letters)
}

// explainRunOption returns an error if the first word of a streaming command line that is no streaming flag
// is an option of `gostream run`.
func explainRunOption(streaming *kong.Node, words []string) error {
	for len(words) > 0 {
		_, rest, err := respell.Leading(streaming, words)
		if err != nil || len(rest) == 0 {
			return nil
		}
		word := rest[0]
		words = rest[1:]
		if len(word) < 2 || word[0] != '-' {
			continue
		}
		name, _, _ := strings.Cut(word, "=")
		for _, flag := range findCommand(allCommands(), pipelineRunner).Flags {
			isShort := flag.Short == rune(word[1]) && (len(word) == 2 || strings.ContainsAny(word[2:3], "0123456789,"))
			if isShort || name == "--"+flag.Name && flag.Name != "dry-run" {
				return fmt.Errorf("%s is an option of gostream run: type the word run first, as in gostream run -m CMD -r CMD FILE", word)
			}
		}
		return nil
	}
	return nil
}

// withInputAdvice adds to the error of a streaming command line if the word that it complains of names a file.
func withInputAdvice(command *kong.Node, words []string, err error) error {
	if command == nil || command.Name != jobRunner {
		return err
	}
	for _, word := range words {
		if _, statErr := os.Stat(word); statErr == nil && strings.HasPrefix(err.Error(), "unexpected argument "+word) {
			return fmt.Errorf("%w\nIf %s is the input, write -input %[2]s, or use gostream run -m CMD %[2]s", err, cmdline.Quote(word))
		}
	}
	return err
}
