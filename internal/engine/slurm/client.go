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

type client struct {
	clusters []string // none: this machine's own
}

// Connect asks nothing of Slurm.
func (Engine) Connect(site plan.Site) cluster.Client { return client{site.Clusters} }

// Name returns the clusters that were named, or else this one's ClusterName.
func (c client) Name(ctx context.Context) string {
	if len(c.clusters) > 0 {
		return strings.Join(c.clusters, ",")
	}
	config, _ := output(command(ctx, "scontrol", "show", "config"))
	for line := range strings.Lines(config) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == "ClusterName" {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (client) Close() error { return nil }

func (client) NewJobID(context.Context) (string, error) { return job.NewID(), nil }

// A listing is the options of squeue that list some of the user's jobs or steps.
type listing struct {
	cluster []string // the option that names the cluster, if any; scancel takes it too
	what    []string
}

// listings returns every place where one of our jobs may be listed.
func (c client) listings() []listing {
	jobs := []string{"--states=all", "--format=" + jobFormat}
	if len(c.clusters) == 0 {
		return []listing{{what: jobs}, {what: []string{"--steps", "--format=" + stepFormat}}}
	}
	var listings []listing
	for _, name := range c.clusters {
		listings = append(listings, listing{[]string{"--clusters=" + name}, jobs})
	}
	return listings
}

func (l listing) read(ctx context.Context) ([]job.Status, error) {
	cmd := command(ctx, "squeue", slices.Concat(l.cluster, l.what, []string{"--all", "--noheader", "--me"})...)
	cmd.Env = append(cmd.Env, "SLURM_TIME_FORMAT=%s")
	text, err := output(cmd)
	return parseListing(text), err
}

// find returns a job and the listing that holds it. A job is unknown only if every listing could be read.
func (c client) find(ctx context.Context, jobID string) (job.Status, listing, error) {
	var failure error
	for _, l := range c.listings() {
		jobs, err := l.read(ctx)
		if i := slices.IndexFunc(jobs, func(status job.Status) bool { return status.ID == jobID }); i >= 0 {
			return jobs[i], l, nil
		}
		if failure = cmp.Or(failure, err); failure != nil && l.cluster == nil {
			break // The next listing would wait for the same controller.
		}
	}
	return job.Status{}, listing{}, cmp.Or(failure, cluster.ErrUnknownJob)
}

func (c client) Report(ctx context.Context, jobID string) (job.Status, error) {
	status, _, err := c.find(ctx, jobID)
	return status, err
}

func (c client) List(ctx context.Context) (all []job.Status, _ error) {
	for _, l := range c.listings() {
		jobs, err := l.read(ctx)
		if all = append(all, jobs...); err != nil {
			return all, err
		}
	}
	return all, nil
}

// Kill repeats scancel until the job has ended, as its exit status says nothing.
func (c client) Kill(ctx context.Context, jobID string) error {
	for range backoff.Tries(ctx, 50*time.Millisecond, 2*time.Second) {
		status, where, err := c.find(ctx, jobID)
		if err != nil || status.State.Ended() {
			return err
		}
		if _, err := output(command(ctx, "scancel", append(where.cluster, "--quiet", status.ClusterID)...)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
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
