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
	"github.com/gostream/gostream/internal/plan/jobflags"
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
	err = rehearse.Replay(ctx, planned, task, rehearse.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Warn: warn})
	if errors.Is(err, job.ErrReaderGone) {
		return signalled(syscall.SIGPIPE)
	}
	return err
}

// replayer spells the commands that run one task of this process's job again: the same command line, with more options.
type replayer struct {
	conf         *genericopts.Configuration
	replayOption string
	searchWords  string // make a job name its first bad record
	readsStdin   bool
}

// replayAdvice returns the commands that a failure block offers, given how this command line spells -replay.
func replayAdvice(conf *genericopts.Configuration, option string, readsStdin bool) func(*stream.TaskError) []console.Replay {
	r := replayer{conf: conf, replayOption: option, searchWords: "-D " + jobflags.SkipProperty + "=0", readsStdin: readsStdin}
	if isRun := strings.HasPrefix(option, "--"); isRun {
		r.searchWords = "--skip-bad 0"
	}
	return r.advice
}

// advice offers the plain replay last, and before it the search for a bad record, if one may be the cause.
func (r replayer) advice(failure *stream.TaskError) (offers []console.Replay) {
	words := r.replayOption + " " + failure.Task
	if r.mayHaveBadRecord(failure) {
		offers = append(offers, r.offer("To find the record that the mapper fails on", r.searchWords+" "+words))
	}
	return append(offers, r.offer("To run just this task again", words))
}

func (r replayer) mayHaveBadRecord(failure *stream.TaskError) bool {
	_, hasLimit := r.conf.Raw(jobflags.SkipProperty)
	width, _ := r.conf.Int(jobflags.HadoopSkipProperty, 0) // The plan has checked it.
	neverStarted := failure.Exit == "exit status 126" || failure.Exit == "exit status 127"
	return strings.HasPrefix(failure.Message, "mapper: ") && failure.Exit != "" && !neverStarted && !hasLimit && width <= 0
}

func (r replayer) offer(advice, words string) console.Replay {
	end := slices.Index(append(slices.Clip(os.Args), "--"), "--") // what follows is no option
	command := strings.TrimSpace(shellWords(os.Args[:end], r.conf) + " " + words + " " + shellWords(os.Args[end:], r.conf))
	if len(command) > maxReplayLength {
		return console.Replay{Advice: advice + ", add this to the job's command line:", Command: words}
	}
	if r.readsStdin {
		if path, err := os.Readlink("/proc/self/fd/0"); err == nil && isRegular(os.Stdin) {
			command += " < " + shellWord(path)
		} else {
			advice += ", give this the same standard input"
		}
	}
	return console.Replay{Advice: advice + ":", Command: command}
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
