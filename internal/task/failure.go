package task

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/task/process"
)

const mapperStep, combinerStep, reducerStep = "mapper", "combiner", "reducer"

// stepError is an error that a command, or what it printed, is to blame for.
type stepError struct {
	error
	name string
	step *plan.Step
}

func (e *stepError) Unwrap() error { return e.error }

// ownError is an error of gostream's own input, sort or output. It came while a command ran,
// but the message must not blame that command.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

func asOwnError(err error) error {
	if err == nil {
		return nil
	}
	return ownError{err}
}

// blame marks an error as the step's, unless it is gostream's own or already that of another step,
// as when a combiner fails while its mapper runs.
func blame(err error, name string, step *plan.Step) error {
	_, own := errors.AsType[ownError](err)
	_, blamed := errors.AsType[*stepError](err)
	if err == nil || own || blamed || errors.Is(err, context.Canceled) {
		return err
	}
	return &stepError{err, name, step}
}

// explain turns the attempt's error into the Failure that the user sees, with its secrets masked.
func (a *attempt) explain(ctx context.Context, err error) *job.Failure {
	if _, ok := errors.AsType[*extsort.SpillError](err); ok {
		err = scratch.Explain(err)
	}
	message, _, _ := strings.Cut(err.Error(), "\n") // what follows came from cleaning up
	f := &job.Failure{Host: a.host, Input: a.spec.Split.Ranges(len(a.spec.Split.Pieces)), Stderr: a.monitor.lastLines(), StdoutClosed: errors.Is(err, job.ErrReaderGone)}
	if blamed, ok := errors.AsType[*stepError](err); ok {
		message = blamed.name + ": " + message
		f.Step, f.Command = blamed.name, a.job.Redact(blamed.step.Text)
		stages := blamed.step.Stages
		if a.job.Run != nil { // The shell's arguments would add nothing to Command.
			stages = nil
		}
		for _, words := range stages {
			words = slices.Clone(words)
			for i := range words {
				words[i] = a.job.Redact(words[i])
			}
			f.Stages = append(f.Stages, words)
		}
	}
	f.Message = a.job.Redact(message)
	if exit, ok := errors.AsType[*process.ExitError](err); ok {
		f.Exit, f.Hint = exit.Reason(), a.hint(exit, f)
	} else if errors.Is(err, syscall.ENOMEM) {
		f.Hint = "lower gostream.memory.mb, or raise the limits that ulimit -v and ulimit -d show"
	}
	if tooMany, ok := errors.AsType[*tooManyError](err); ok {
		f.Lasting, f.Hint = true, tooMany.hint(a.job.Skip.Advice())
	}
	if ctx.Err() == nil && a.env != nil {
		f.Stderr = append(f.Stderr, a.runDebugScript(ctx, f)...)
	}
	return f
}

// hint returns advice for a command's exit whose cause is a common one, or "".
func (a *attempt) hint(exit *process.ExitError, f *job.Failure) string {
	if a.job.Run != nil {
		return a.scriptHint(exit, f)
	}
	const allow = "-D stream.non.zero.exit.is.failure=false lets a command end with any status"
	switch {
	case exit.EndedBy(syscall.SIGKILL):
		return "SIGKILL usually means that the machine or its container ran out of memory; " +
			"lower gostream.memory.mb or the number of tasks at once, or ask for more with mapreduce." + a.spec.ID.Kind.String() + ".memory.mb"
	case a.partitionIsEmpty:
		return "this reducer's partition has no records, and as on Hadoop the reducer is started all the same; " + allow
	case strings.HasSuffix(exit.Program, "grep") && exit.Status.ExitStatus() == 1:
		return "grep ends with status 1 when nothing matches; " + allow
	}
	if word := shellSyntax(f); word != "" {
		return "no shell runs the command, so " + word + " is a plain argument; wrap the command in sh -c"
	}
	return ""
}

// shellSyntax returns an argument that a shell would have redirected or expanded, and that the command complains of.
func shellSyntax(f *job.Failure) string {
	for _, stage := range f.Stages {
		if slices.Contains(stage, "-c") {
			continue
		}
		for _, word := range stage[1:] {
			complains := func(line string) bool {
				return strings.Contains(line, word) && strings.Contains(strings.ToLower(line), "no such file")
			}
			if strings.IndexAny(word, "<>~$") == 0 && slices.ContainsFunc(f.Stderr, complains) {
				return word
			}
		}
	}
	return ""
}
