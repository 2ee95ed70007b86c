package task

import (
	"cmp"
	"errors"
	"os/exec"
	"strings"
	"syscall"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/task/process"
)

func hasBash() bool {
	_, err := exec.LookPath("bash")
	return err == nil
}

// asScript makes a command that of a step of `gostream run`, which ends as a stage of a pipeline may.
func (a *attempt) asScript(command *process.Command, step *plan.Step) {
	if !a.hasBash() {
		command.Stages = nil
		for _, stage := range step.Script {
			command.Stages = append(command.Stages, []string{"/bin/sh", "-c", stage.Text})
		}
	}
	command.Excuses = func(exit *process.ExitError) bool {
		return exit.EndedBy(syscall.SIGPIPE) || step.Script[exit.Stage].IsSearch && exit.Status.ExitStatus() == 1
	}
}

// nameScriptStage puts what the user typed in place of the shell, if a stage has failed.
func nameScriptStage(err error, step *plan.Step) {
	_, isCombiners := errors.AsType[*stepError](err)
	if exit, ok := errors.AsType[*process.ExitError](err); ok && !isCombiners {
		exit.Program = cmp.Or(step.Script[exit.Stage].Program, "the command")
	}
}

// scriptHint is hint for `gostream run`.
func (a *attempt) scriptHint(exit *process.ExitError, f *job.Failure) string {
	const notExecutable, notFound = 126, 127 // the shell's statuses
	switch status := exit.Status.ExitStatus(); {
	case exit.EndedBy(syscall.SIGKILL):
		return "SIGKILL usually means that the machine or its container ran out of memory; " +
			"lower -j or -S, or on a cluster ask for more with -D mapreduce." + a.spec.ID.Kind.String() + ".memory.mb=MB"
	case (status == notFound || status == notExecutable) && a.job.Isolate:
		return "the command runs in a folder that holds only what was shipped; ship a program of yours with --files, and call it as ./NAME"
	case status == 1 && strings.Contains(f.Command, "grep") && len(f.Stderr) == 0:
		return "grep ends with status 1 when a piece has no match, which is no failure only if it stands alone or in a plain pipeline; " +
			"elsewhere write { grep ... || [ $? = 1 ]; }"
	}
	return ""
}
