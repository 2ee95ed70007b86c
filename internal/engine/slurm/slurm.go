// Package slurm runs jobs on a Slurm cluster, through Slurm's own commands.
//
// A job is one batch job whose script is the coordinator, or one step if the client is inside an allocation.
// The coordinator starts one worker on each node with srun. No accounting database is needed.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/gostream/gostream/internal/engine/cluster"
)

// Engine is the cluster.Engine of Slurm.
type Engine struct{}

// Node describes the machine of the calling step or batch script.
func (Engine) Node(ctx context.Context) (cluster.Node, error) {
	nodes, err := describeNodes(ctx, os.Getenv("SLURMD_NODENAME"))
	if err != nil {
		return cluster.Node{}, err
	}
	node := cluster.Node{Host: nodes[0].address, ClusterID: os.Getenv("SLURM_JOB_ID"), TermEndsJob: true}
	if step := os.Getenv("SLURM_STEP_ID"); step != "" {
		node.ClusterID += "." + step
	}
	if dir := os.Getenv("SLURM_TMPDIR"); dir != "" { // some sites' name for the job's local disk
		node.LocalDirs = []string{dir}
	}
	return node, nil
}

// command returns one of Slurm's commands. It does not inherit what binds the calling step to its CPUs,
// nor those of the user's defaults that would hide jobs, ask questions, block, or run the job many times.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	for _, variable := range os.Environ() {
		if !hasAnyPrefix(variable, "SLURM_CPU_BIND", "SLURM_MEM_BIND", "SLURM_NTASKS_PER_", "SLURM_DISTRIBUTION=",
			"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX=") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// output runs a command and returns what it prints. A failure's error is the command's own complaint.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		complaint := cmp.Or(oneLine(stderr.String()), oneLine(string(stdout)), err.Error())
		return "", fmt.Errorf("the Slurm command %s failed: %s", cmd.Args[0], strings.ReplaceAll(complaint, cmd.Args[0]+": error: ", ""))
	}
	return strings.TrimSpace(string(stdout)), nil
}

func oneLine(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", "; ") }
