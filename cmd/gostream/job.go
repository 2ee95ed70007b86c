package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/stream"
)

// jobRefused is the exit status of Hadoop's job command for an unknown job, or one that cannot be killed.
const jobRefused = exitStatus(255)

// logCatchUp is how long -logs listens to a job that is still running.
const logCatchUp = time.Second

type jobCommand struct {
	List    bool     `name:"list" xor:"action" help:"List the running jobs; -list all adds those that have ended."`
	Status  string   `name:"status" xor:"action" placeholder:"ID" help:"Show a job's state, progress and counters."`
	Counter string   `name:"counter" xor:"action" placeholder:"ID GROUP NAME" help:"Print one counter."`
	Kill    string   `name:"kill" xor:"action" placeholder:"ID" help:"Kill a job and remove its output."`
	Logs    string   `name:"logs" xor:"action" placeholder:"ID [ATTEMPT]" help:"Print the tasks' stderr and failures."`
	More    []string `arg:"" optional:"" hidden:""`

	Options genericopts.Options `embed:""`

	asYARN bool
}

func (c *jobCommand) Run(ctx context.Context) error {
	conf, err := configure(ctx, &c.Options)
	if err != nil {
		return err
	}
	var id string
	var act func(context.Context, *stream.Handle, stream.Status) error
	switch more := len(c.More); {
	case c.List && (more == 0 || slices.Equal(c.More, []string{"all"})):
		return listJobs(ctx, conf, more == 1)
	case c.Status != "" && more == 0:
		id, act = c.Status, printStatus
	case c.Counter != "" && more == 2:
		id, act = c.Counter, c.printCounter
	case c.Kill != "" && more == 0:
		id, act = c.Kill, c.kill
	case c.Logs != "" && more <= 1:
		id, act = c.Logs, c.printLogs
	default:
		return errors.New("usage: job -list [all] | -status ID | -counter ID GROUP NAME | -kill ID | -logs ID [ATTEMPT]")
	}
	j, err := stream.Attach(ctx, conf, id)
	if errors.Is(err, stream.ErrUnknownJob) {
		return refuse("Could not find job %s", id)
	} else if err != nil {
		return err
	}
	defer j.Close()
	now, err := j.Status(ctx)
	if err != nil {
		return err
	}
	return act(ctx, j, now)
}

// refuse prints why a request is refused, on standard output as Hadoop does.
func refuse(format string, args ...any) error {
	fmt.Println(console.Printable(fmt.Sprintf(format, args...)))
	return jobRefused
}

// listJobs prints the first six of Hadoop's columns, and the engine.
func listJobs(ctx context.Context, conf *genericopts.Configuration, all bool) error {
	jobs, err := stream.List(ctx, conf)
	jobs = slices.DeleteFunc(jobs, func(j stream.Status) bool { return j.State.Ended() && !all })
	const row = "%23s\t%20.20s\t%10s\t%14v\t%12s\t%12s\t%6s\n"
	fmt.Printf("Total jobs:%d\n", len(jobs))
	fmt.Printf(row, "JobId", "JobName", "State", "StartTime", "UserName", "Queue", "Engine")
	for _, j := range jobs {
		name := console.Printable(strings.Join(strings.Fields(j.Name), " "))
		fmt.Printf(row, j.ID, name, j.State, j.Submitted.UnixMilli(), j.User, cmp.Or(j.Queue, "default"), j.Engine)
		if j.State == stream.Unknown {
			fmt.Fprintln(os.Stderr, "gostream: warning: cannot ask the cluster of", j.ID+":", console.Printable(j.Err.Error()))
		}
	}
	return err
}

func printStatus(_ context.Context, _ *stream.Handle, j stream.Status) error {
	reason := ""
	if j.Err != nil {
		reason = j.Err.Error()
	}
	var text strings.Builder
	for _, line := range [][2]string{
		{"Job", j.ID},
		{"Job name", j.Name},
		{"Engine", strings.TrimSpace(j.Engine + " " + j.ClusterID)},
		{"Job Tracking URL ", j.TrackingURL},
		{"Number of maps", strconv.Itoa(j.Map.Tasks)},
		{"Number of reduces", strconv.Itoa(j.Reduce.Tasks)},
		{"map() completion", completion(j.Map)},
		{"reduce() completion", completion(j.Reduce)},
		{"map() status", j.Map.Status},
		{"reduce() status", j.Reduce.Status},
		{"Job state", string(j.State)},
		{"waiting for", j.Waiting},
		{"reason for failure", reason},
	} {
		if line[1] != "" {
			fmt.Fprintf(&text, "%s: %s\n", line[0], line[1])
		}
	}
	_, err := fmt.Printf("\n%s%s\n", console.Printable(text.String()), console.Counters(j.Counters))
	return err
}

// completion spells a fraction as Java prints a float.
func completion(p stream.Progress) string {
	text := strconv.FormatFloat(p.Fraction, 'f', -1, 32)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// printCounter prints 0 for a counter that was never counted, as Hadoop does.
func (c *jobCommand) printCounter(_ context.Context, _ *stream.Handle, j stream.Status) error {
	_, err := fmt.Println(job.Counters(j.Counters).Find(c.More[0], c.More[1]))
	return err
}

func (c *jobCommand) kill(ctx context.Context, j *stream.Handle, now stream.Status) error {
	if !now.State.Ended() {
		err := j.Kill(ctx)
		if err == nil {
			now, err = j.Status(ctx)
		}
		if err != nil {
			return err
		}
		if now.State == stream.Killed {
			_, err = fmt.Println("Killed job", now.ID)
			return err
		}
	}
	if c.asYARN {
		_, err := fmt.Println("Application", c.Kill, "has already finished")
		return err
	}
	return refuse("Could not kill the job %s, as it has already ended as %s.", now.ID, now.State)
}

func (c *jobCommand) printLogs(ctx context.Context, j *stream.Handle, now stream.Status) error {
	listening := ctx
	if !now.State.Ended() {
		var stop func()
		listening, stop = context.WithTimeout(ctx, logCatchUp)
		defer stop()
	}
	final, err := j.Watch(listening, func(e stream.Event) {
		if len(c.More) == 1 && e.Attempt != c.More[0] {
			return
		}
		text := e.Text
		if e.Err != nil {
			text = console.FailureBlock(e.Err)
		}
		fmt.Printf("%s: %s\n", cmp.Or(e.Attempt, now.ID), console.Printable(text))
	})
	if final.State.Ended() || listening.Err() != nil {
		return ctx.Err()
	}
	return err
}

// applicationCommand is jobCommand as "yarn application". Unlike "mapred job", its -kill succeeds on a job that has ended.
type applicationCommand struct {
	Command jobCommand `embed:""`
}

func (c *applicationCommand) Run(ctx context.Context) error {
	c.Command.asYARN = true
	return c.Command.Run(ctx)
}
