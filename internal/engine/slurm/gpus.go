package slurm

import (
	"context"
	"os"
	"strconv"
)

// A job that asked for --gpus=N has N on all its nodes together. A step inherits that number, and Slurm then refuses
// a step on one node, which has fewer. So each step of such a job says how many GPUs it takes.

func countsGPUsOverAllNodes() bool { return os.Getenv("SLURM_GPUS") != "" }

func gpuOption(gpus int) string { return "--gpus=" + strconv.Itoa(gpus) }

// gpusOn returns how many GPUs such a job has on one of its nodes, which is at least one. It tries ever larger steps
// until Slurm refuses: "scontrol --details show job" would tell at once, but crashes under PrivateData=nodes.
func gpusOn(ctx context.Context, node string) int {
	for gpus := 1; ; gpus++ {
		trial := append(stepOptions("gostream-gpus", 1), "--nodelist="+node, "--immediate=30", gpuOption(gpus+1))
		granted, err := output(command(ctx, "srun", append(trial, "/bin/sh", "-c", "echo $SLURM_GPUS_ON_NODE")...))
		if err != nil || granted != strconv.Itoa(gpus+1) {
			return gpus
		}
	}
}
