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
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/engine/cluster"
)

// Engine is the cluster.Engine of Slurm.
type Engine struct{}

// Host returns the address that Slurm has for this node or, if Slurm keeps that private, the machine's name.
func (Engine) Host(ctx context.Context) (string, error) {
	nodes, err := describeNodes(ctx, os.Getenv("SLURMD_NODENAME"))
	if err != nil {
		return "", err
	}
	if nodes[0].address == "" {
		return os.Hostname()
	}
	return nodes[0].address, nil
}

// Node describes the machine of the calling step or batch script.
func (Engine) Node() (cluster.Node, error) {
	node := cluster.Node{ClusterID: os.Getenv("SLURM_JOB_ID"), TermEndsJob: isEndedForGood}
	if step := os.Getenv("SLURM_STEP_ID"); step != "" {
		node.ClusterID += "." + step
	}
	if dir := os.Getenv("SLURM_TMPDIR"); dir != "" { // some sites' name for the job's local disk
		node.LocalDirs = []string{dir}
	}
	return node, nil
}

// withheld are the starts of the variables that Slurm's commands must not inherit.
var withheld = []string{
	// These describe the calling step or the whole job, and would be taken as requests for a step on one node.
	"SLURM_CPU_BIND", "SLURM_MEM_BIND", "SLURM_NTASKS_PER_", "SLURM_DISTRIBUTION=",
	// The plan has taken note of these.
	"SLURM_CLUSTERS=", "SBATCH_CLUSTERS=",
	// These defaults of the user's would hide jobs, ask questions, block, or run the job many times.
	"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX=",
}

// command returns one of Slurm's commands.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(withheld, func(start string) bool { return strings.HasPrefix(variable, start) })
	})
	return cmd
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
