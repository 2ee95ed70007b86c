package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/cli/rehearse"
	"github.com/gostream/gostream/internal/conf/cmdline"
	"github.com/gostream/gostream/internal/conf/secret"
	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/stream"
)

// maxReplayLength keeps a command line with thousands of paths out of the failure block.
const maxReplayLength = 2000

// rehearseJob carries out -dryRun, or else -replay for a task.
func rehearseJob(ctx context.Context, conf *genericopts.Configuration, dryRun bool, task string) error {
	planned, err := plan.Build(ctx, conf)
	if err != nil {
		return err
	}
	display := console.NewPlain(os.Stderr, console.Job{IsRun: planned.Run != nil}, console.Palette{})
	warn := func(text string) { display.Event(stream.Event{Kind: stream.Warning, Text: text}) }
	for _, warning := range planned.Warnings {
		warn(warning)
	}
	if dryRun {
		if err := engine.Check(ctx, planned); err != nil {
			return err
		}
		return rehearse.Describe(ctx, planned, os.Stdout, warn)
	}
	err = rehearse.Replay(ctx, planned, task, rehearse.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	if errors.Is(err, job.ErrReaderGone) {
		return signalled(syscall.SIGPIPE)
	}
	return err
}

// replayAdvice returns how to run one task of this process's job again: by the same command line, with an option.
func replayAdvice(conf *genericopts.Configuration, option string, readsStdin bool) func(*stream.TaskError) console.Replay {
	return func(failure *stream.TaskError) console.Replay {
		advice, flag := "To run just this task again", option+" "+failure.Task
		end := slices.Index(append(slices.Clip(os.Args), "--"), "--") // what follows is no option
		command := strings.TrimSpace(shellWords(os.Args[:end], conf) + " " + flag + " " + shellWords(os.Args[end:], conf))
		if len(command) > maxReplayLength {
			return console.Replay{Advice: advice + ", add this to the job's command line:", Command: flag}
		}
		if readsStdin {
			if path, err := os.Readlink("/proc/self/fd/0"); err == nil && isRegular(os.Stdin) {
				command += " < " + shellWord(path)
			} else {
				advice += ", give this the same standard input"
			}
		}
		return console.Replay{Advice: advice + ":", Command: command}
	}
}

func secretsOf(conf *genericopts.Configuration) (secrets secret.Values) {
	for _, name := range conf.Names() {
		value, _ := conf.Get(name, "")
		secrets.Add(secret.InURL(value))
		if secret.IsName(name) {
			secrets.Add(value)
		}
	}
	return secrets
}

// shellWords spells a command line for a shell, with its secrets masked.
func shellWords(words []string, conf *genericopts.Configuration) string {
	secrets := secretsOf(conf)
	var spelled []string
	for _, word := range words {
		if name, _, isPair := strings.Cut(word, "="); isPair && secret.IsName(name) && !strings.Contains(name, " ") {
			word = name + "=" + secret.Mask
		}
		spelled = append(spelled, shellWord(secrets.Redact(word)))
	}
	return strings.Join(spelled, " ")
}

// shellWord quotes a word so that it can be copied from a terminal and pasted back, even with tabs or control characters.
func shellWord(word string) string {
	if console.Printable(word) == word && !strings.ContainsAny(word, "\t\n") {
		return cmdline.Quote(word)
	}
	return fmt.Sprintf("$'%s'", console.Printable(strings.NewReplacer(`\`, `\\`, "'", `\'`, "\t", `\t`, "\n", `\n`).Replace(word)))
}
