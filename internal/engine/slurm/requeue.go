package slurm

import (
	"context"
	"os"
	"strconv"
)

// Slurm requeues a batch job that is preempted or loses its first node, or when asked to: it stops the script,
// and later runs it again. The new coordinator keeps the maps that had finished.

// isBatchScript reports whether this coordinator is a batch job of its own. One that is a step of
// the user's allocation never has a successor: if that is requeued, the user's script submits a new job.
func isBatchScript() bool { return os.Getenv("SLURM_STEP_ID") == "" }

// restarts returns how often the job had been requeued when this coordinator started.
func restarts() int {
	if !isBatchScript() {
		return 0
	}
	n, _ := strconv.Atoi(os.Getenv("SLURM_RESTART_COUNT"))
	return n
}

// isEndedForGood tells a cancelled or timed-out job from a requeued one, which get the same signal.
// Slurm counts the restart before it sends that. If it cannot be asked, the job's files are left for a client to judge.
func isEndedForGood(ctx context.Context) bool {
	if !isBatchScript() {
		return true
	}
	count, err := output(command(ctx, "squeue", "--noheader", "--all", "--states=all", "--Format=RestartCnt", "--jobs="+os.Getenv("SLURM_JOB_ID")))
	return err == nil && count == strconv.Itoa(restarts())
}
