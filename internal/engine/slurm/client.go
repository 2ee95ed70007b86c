package slurm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/conf/backoff"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// tagPrefix and a job's id make the comment of its batch job, or the name of its step.
const tagPrefix = "gostream:"

// Formats of squeue, for parseListing. A step has no state, reason, or times of submission and end.
const (
	jobFormat  = "%k|%i|%T|%r|%P|%u|%V|%S|%e|%j"
	stepFormat = "%j|%i|RUNNING||%P|%u|%S|%S||"
)

type client struct{}

// Connect asks nothing of Slurm.
func (Engine) Connect(plan.Site) cluster.Client { return client{} }

func (client) Close() error { return nil }

func (client) NewJobID(context.Context) (string, error) { return job.NewID(), nil }

func (c client) Report(ctx context.Context, jobID string) (job.Status, error) {
	for _, listing := range []func(context.Context) ([]job.Status, error){listJobs, listSteps} {
		jobs, err := listing(ctx)
		if err != nil {
			return job.Status{}, err
		}
		if i := slices.IndexFunc(jobs, func(status job.Status) bool { return status.ID == jobID }); i >= 0 {
			return jobs[i], nil
		}
	}
	return job.Status{}, cluster.ErrUnknownJob
}

func (client) List(ctx context.Context) ([]job.Status, error) {
	jobs, err := listJobs(ctx)
	if err != nil {
		return nil, err
	}
	steps, err := listSteps(ctx)
	return append(jobs, steps...), err
}

// Kill repeats scancel until the job has ended, as its exit status says nothing.
func (c client) Kill(ctx context.Context, jobID string) error {
	for range backoff.Tries(ctx, 50*time.Millisecond, 2*time.Second) {
		status, err := c.Report(ctx, jobID)
		if err != nil || status.State.Ended() {
			return err
		}
		if _, err := output(command(ctx, "scancel", "--quiet", status.ClusterID)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func listJobs(ctx context.Context) ([]job.Status, error) {
	return squeue(ctx, "--all", "--states=all", "--format="+jobFormat)
}

func listSteps(ctx context.Context) ([]job.Status, error) {
	return squeue(ctx, "--all", "--steps", "--format="+stepFormat)
}

func squeue(ctx context.Context, args ...string) ([]job.Status, error) {
	cmd := command(ctx, "squeue", append(args, "--noheader", "--me")...)
	cmd.Env = append(cmd.Env, "SLURM_TIME_FORMAT=%s")
	text, err := output(cmd)
	return parseListing(text), err
}

func parseListing(text string) []job.Status {
	var jobs []job.Status
	for line := range strings.SplitSeq(text, "\n") {
		line, ours := strings.CutPrefix(line, tagPrefix)
		f := strings.SplitN(line, "|", 10)
		if !ours || len(f) < 10 {
			continue
		}
		status := job.Status{ID: f[0], ClusterID: f[1], State: stateOf(f[2]), Queue: f[4], User: f[5], Submitted: parseTime(f[6]), Name: f[9]}
		reason := f[3]
		if reason == "None" {
			reason = ""
		}
		if status.State == job.Prep { // its times are estimates
			status.Waiting = reason
		} else {
			status.Started = parseTime(f[7])
		}
		if status.State.Ended() {
			status.Finished = parseTime(f[8])
			status.Error = fmt.Sprintf("Slurm's job %s is %s (%s)", status.ClusterID, f[2], cmp.Or(reason, "no reason given"))
			if reason == "JobLaunchFailure" { // Slurm's word for any script that did not exit by itself
				status.Error += ": it was killed, or its first node went down or cannot write to " + plan.SlurmDirProperty
			}
		}
		if status.State == job.Succeeded {
			status.Error = ""
		}
		jobs = append(jobs, status)
	}
	return jobs
}

func stateOf(name string) job.State {
	switch name {
	case "PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD":
		return job.Prep
	case "COMPLETED":
		return job.Succeeded
	case "CANCELLED":
		return job.Killed
	case "FAILED", "TIMEOUT", "NODE_FAIL", "BOOT_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "DEADLINE":
		return job.Failed
	}
	return job.Running // COMPLETING too: its processes are still alive
}

func parseTime(seconds string) time.Time {
	n, err := strconv.ParseInt(seconds, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(n, 0)
}
