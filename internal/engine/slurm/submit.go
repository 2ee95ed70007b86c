package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/plan"
)

// batchScript gets the coordinator's command as its arguments, so no path is ever read as shell text.
const batchScript = "#!/bin/sh\nexec \"$@\"\n"

// inAllocation reports whether jobs run as steps of an allocation that the caller is in.
func (c client) inAllocation() bool { return os.Getenv("SLURM_JOB_ID") != "" && len(c.clusters) == 0 }

// Check has sbatch judge the job's options, unless the job would run in the caller's allocation.
func (c client) Check(ctx context.Context, planned *plan.Job) error {
	if c.inAllocation() {
		return nil
	}
	_, err := output(command(ctx, "sbatch", append(slices.Clip(planned.Cluster.Slurm.Options), "--test-only", "--wrap=true")...))
	return err
}

// Submit starts the coordinator as a batch job, or as a step of the allocation that the caller is in.
func (c client) Submit(ctx context.Context, launch cluster.Launch) error {
	if err := launch.StageTokens(ctx); err != nil {
		return err
	}
	coordinator := append([]string{launch.Binary.Path}, cluster.CoordinatorArgs(launch.JobFile.Path)...)
	if c.inAllocation() {
		return c.startStep(ctx, launch.Job.ID, launch.Log, coordinator)
	}
	script := launch.JobFile.Dir().Join("batch.sh")
	if err := fsys.WriteFile(ctx, launch.Files, script, []byte(batchScript)); err != nil {
		return err
	}
	// These come last, as the engine relies on them. With --no-kill the job outlives a node.
	log := literalPattern(launch.Log.Path)
	args := append(slices.Clip(launch.Job.Cluster.Slurm.Options), "--parsable", "--no-kill", "--open-mode=append", "--comment="+tagPrefix+launch.Job.ID,
		"--chdir="+launch.Log.Dir().Path, "--output="+log, "--error="+log, script.Path)
	_, err := output(command(ctx, "sbatch", append(args, coordinator...)...))
	return err
}

// literalPattern returns the file name pattern of sbatch that stands for name. A backslash anywhere turns off all of its % symbols.
func literalPattern(name string) string {
	if strings.Contains(name, `\`) {
		return strings.ReplaceAll(name, `\`, `\\`)
	}
	return strings.ReplaceAll(name, "%", "%%")
}

// startStep runs the coordinator in a session of its own, so that it outlives the client, and waits until Slurm lists it.
func (c client) startStep(ctx context.Context, jobID string, logFile fsys.Path, coordinator []string) error {
	logName := logFile.Path
	log, err := os.OpenFile(logName, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	options := stepOptions(tagPrefix+jobID, 1)
	if countsGPUsOverAllNodes() {
		options = append(options, gpuOption(0))
	}
	srun := command(context.WithoutCancel(ctx), "srun", append(options, coordinator...)...)
	srun.Dir, srun.Stdout, srun.Stderr = logFile.Dir().Path, log, log
	srun.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := srun.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- srun.Wait() }()
	for {
		select {
		case err := <-exited:
			// A coordinator that ran has removed the log with the rest of staging.
			if complaint, _ := os.ReadFile(logName); err != nil && len(complaint) > 0 {
				return fmt.Errorf("the Slurm command srun failed in allocation %s: %s", os.Getenv("SLURM_JOB_ID"), oneLine(string(complaint)))
			}
			return nil
		case <-time.After(100 * time.Millisecond):
		}
		_, err := c.Report(ctx, jobID)
		if errors.Is(err, cluster.ErrUnknownJob) {
			continue
		}
		if err != nil {
			srun.Process.Signal(syscall.SIGTERM)
		}
		return err
	}
}

// stepOptions are srun's for one process. Steps overlap, so none waits for the CPUs or memory of another.
func stepOptions(name string, cpus int) []string {
	return []string{"--job-name=" + name, "--nodes=1", "--ntasks=1", "--cpus-per-task=" + strconv.Itoa(cpus),
		"--overlap", "--export=ALL", "--mpi=none"}
}
