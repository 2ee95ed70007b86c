package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gostream/gostream/stream"
)

const maxInputsShown = 3

// explain returns the lines that tell why a job failed, without a last newline.
func (j Job) explain(err error) string {
	failure := taskError(err)
	if failure == nil {
		return Printable(j.inOwnTerms(err.Error()))
	}
	if j.IsRun {
		failure = new(*failure)
		failure.Message, failure.Stderr = InRunTerms(failure.Message), nil // The command's stderr has been passed on.
		failure.Hints = slices.Clone(failure.Hints)
		for i, hint := range failure.Hints {
			failure.Hints[i] = InRunTerms(hint)
		}
	}
	block := FailureBlock(failure)
	if j.Replay != nil {
		for _, replay := range j.Replay(failure) {
			block += "\n" + replay.Advice + "\n  " + replay.Command
		}
	}
	return block
}

// FailureBlock describes a failed attempt in a few lines, without a last newline.
func FailureBlock(failure *stream.TaskError) string {
	inputs := failure.Input
	if more := len(inputs) - maxInputsShown; more > 1 {
		inputs = append(slices.Clone(inputs[:maxInputsShown]), fmt.Sprintf("and %d more files", more))
	}
	lines := []string{"task " + failure.Task + " failed: " + failure.Message}
	add := func(label string, values ...string) {
		if text := strings.Join(values, "\n"); text != "" {
			lines = append(lines, fmt.Sprintf("  %-9s%s", label, strings.ReplaceAll(text, "\n", "\n           ")))
		}
	}
	add("command", failure.Command)
	add("result", failure.Exit)
	add("host", failure.Host)
	add("input", inputs...)
	add("stderr", failure.Stderr...)
	add("hint", failure.Hints...)
	return Printable(strings.Join(lines, "\n"))
}
