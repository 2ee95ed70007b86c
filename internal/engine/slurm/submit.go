package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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

// Submit starts the coordinator as a batch job, or as a step of the allocation that the caller is in.
func (c client) Submit(ctx context.Context, launch cluster.Launch) error {
	folder := launch.JobFile.Dir()
	coordinator := append([]string{launch.Binary.Path}, cluster.CoordinatorArgs(launch.JobFile.Path)...)
	if os.Getenv("SLURM_JOB_ID") != "" {
		return c.startStep(ctx, launch.Job.ID, folder, coordinator)
	}
	script := folder.Join("batch.sh")
	if err := fsys.WriteFile(ctx, launch.Files, script, []byte(batchScript)); err != nil {
		return err
	}
	args, err := batchOptions(launch.Job)
	if err != nil {
		return err
	}
	// These come last, as the engine relies on them. With --no-kill the job outlives a node.
	log := literalPattern(folder.Join(cluster.LogName).Path)
	args = append(args, "--parsable", "--no-kill", "--no-requeue", "--comment="+tagPrefix+launch.Job.ID,
		"--chdir="+folder.Path, "--output="+log, "--error="+log, script.Path)
	_, err = output(command(ctx, "sbatch", append(args, coordinator...)...))
	return err
}

// literalPattern returns the file name pattern of sbatch that stands for name. A backslash anywhere turns off all of its % symbols.
func literalPattern(name string) string {
	if strings.Contains(name, `\`) {
		return strings.ReplaceAll(name, `\`, `\\`)
	}
	return strings.ReplaceAll(name, "%", "%%")
}

// batchOptions turns a job's properties into options of sbatch, which checks their values.
func batchOptions(job *plan.Job) ([]string, error) {
	setting := func(name string) string { return job.Properties["gostream.slurm."+name] }
	queue := job.Properties["mapreduce.job.queuename"]
	if queue == "default" { // Hadoop's word for no choice
		queue = ""
	}
	cpus := cpusPerTask(job)
	var memoryPerCPU string
	if mb := max(job.Map.MemoryMB, job.Reduce.MemoryMB); mb > 0 && setting("memory.mb") == "" {
		memoryPerCPU = strconv.Itoa((mb + cpus - 1) / cpus)
	}
	var options []string
	for _, option := range [][2]string{
		{"job-name", job.Redact(job.Name)},
		{"nodes", cmp.Or(setting("nodes"), "1")},
		{"ntasks-per-node", "1"},
		{"cpus-per-task", cmp.Or(setting("cpus"), strconv.Itoa(cpus))},
		{"mem", setting("memory.mb")},
		{"mem-per-cpu", memoryPerCPU},
		{"partition", cmp.Or(setting("partition"), queue)},
		{"account", setting("account")},
		{"time", setting("time")},
	} {
		if option[1] != "" {
			options = append(options, "--"+option[0]+"="+option[1])
		}
	}
	extra, err := splitOptions(setting("args"))
	return append(options, extra...), err
}

// splitOptions cuts text at white space outside quotes, and drops the quotes as a shell does.
func splitOptions(text string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte
	for _, c := range []byte(text + " ") {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 || c > ' ':
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("gostream.slurm.args has an unclosed %c", quote)
	}
	if len(words) > 0 && words[0][0] != '-' {
		return nil, fmt.Errorf("gostream.slurm.args must hold options of sbatch, but starts with %q", words[0])
	}
	return words, nil
}

func cpusPerTask(job *plan.Job) int { return max(job.Map.VCores, job.Reduce.VCores, 1) }

// startStep runs the coordinator in a session of its own, so that it outlives the client, and waits until Slurm lists it.
func (c client) startStep(ctx context.Context, jobID string, folder fsys.Path, coordinator []string) error {
	logName := folder.Join(cluster.LogName).Path
	log, err := os.OpenFile(logName, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	srun := command(context.WithoutCancel(ctx), "srun", append(stepOptions(tagPrefix+jobID, 1), coordinator...)...)
	srun.Dir, srun.Stdout, srun.Stderr = folder.Path, log, log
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
