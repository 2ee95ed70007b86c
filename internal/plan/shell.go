package plan

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/gostream/gostream/internal/conf/cmdline"
)

// shellStep plans a command of `gostream run`. With no text, the step passes its lines on.
func (b *builder) shellStep(ctx context.Context, r role, text string) Step {
	step := Step{Text: text}
	if text == "" {
		return step
	}
	script := b.shipScriptFiles(text)
	step.Script = script.Stages
	for _, stage := range script.Stages {
		step.Stages = append(step.Stages, []string{"bash", "-o", "pipefail", "-c", stage.Text})
	}
	if err := b.checkScript(ctx, script); err != nil {
		b.fail("the %s %s cannot start: %w", r.name, cmdline.Quote(text), err)
	}
	return step
}

// shipScriptFiles is shipNamedFiles for a shell command. It returns the command as the tasks must run it.
func (b *builder) shipScriptFiles(text string) cmdline.Script {
	script := cmdline.ParseScript(text)
	argv := append([]string{"bash"}, script.Words...)
	b.shipNamedFiles(argv)
	fullNames := map[string]string{}
	for i, word := range script.Words {
		if argv[i+1] != word {
			fullNames[word] = argv[i+1]
		}
	}
	if len(fullNames) == 0 {
		return script
	}
	return cmdline.ParseScript(cmdline.ReplaceArguments(text, fullNames))
}

// checkScript finds a slip now that would otherwise show, in a reducer, only after all the maps.
func (b *builder) checkScript(ctx context.Context, script cmdline.Script) error {
	if script.Unparsed {
		said, err := exec.CommandContext(ctx, "bash", "-n", "-c", script.Stages[0].Text).CombinedOutput()
		if _, refused := errors.AsType[*exec.ExitError](err); refused {
			first, _, _ := strings.Cut(string(said), "\n")
			return errors.New(first)
		}
	}
	if b.job.Isolate { // its programs may be shipped, or lie on a cluster's nodes
		return nil
	}
	for _, stage := range script.Stages {
		if stage.Program != "" && !stage.SetsVariables {
			if err := b.checkShellProgram(ctx, stage.Program); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) checkShellProgram(ctx context.Context, word string) error {
	file := b.inLaunchDir(word)
	info, isFile := plainFile(file.Path)
	if strings.Contains(word, "/") {
		switch {
		case !isFile:
			return fmt.Errorf("the program %s does not exist%s", word, b.python3Advice(word))
		case info.Mode()&0o111 == 0:
			return fmt.Errorf("%s is not executable: run chmod +x %[1]s, or put its interpreter in front", cmdline.Quote(word))
		}
		if first, _, _ := strings.Cut(b.head(ctx, file), "\n"); strings.HasPrefix(first, "#!") && strings.HasSuffix(first, "\r") {
			return fmt.Errorf("the lines of %s end with CRLF, so its interpreter is not found: convert it with dos2unix, or put the interpreter in front", word)
		}
		return nil
	}
	if _, onPath := b.searchPath(word); onPath {
		return nil
	}
	// It may be built into the shell, or a function that was exported.
	err := exec.CommandContext(ctx, "bash", "-c", `command -v -- "$1"`, "bash", word).Run()
	if _, unknown := errors.AsType[*exec.ExitError](err); !unknown {
		return nil
	} else if isFile {
		return fmt.Errorf("the program %s is not on PATH; for the file in this folder write ./%[1]s", word)
	}
	return fmt.Errorf("the program %s is not on PATH%s", word, b.python3Advice(word))
}
