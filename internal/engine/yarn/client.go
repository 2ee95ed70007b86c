package yarn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
)

// applicationType keeps Hadoop's own clients from taking our jobs for theirs.
const applicationType = "GOSTREAM"

// YarnApplicationStateProto
const (
	stateAccepted = 4
	stateRunning  = 5
	stateFinished = 6
	stateFailed   = 7
	stateKilled   = 8
)

// FinalApplicationStatusProto
const (
	finalSucceeded = 1
	finalFailed    = 2
	finalKilled    = 3
)

// storePause is the wait before asking again about a change that the ResourceManager is still storing.
const storePause = 20 * time.Millisecond

// client submits and follows applications.
type client struct {
	settings
	user    string
	manager *hadooprpc.Client
	largest hadooprpc.Fields // the largest container, known after NewJobID
}

// Connect checks the settings. The ResourceManager is first called by the client's methods.
func (Engine) Connect(_ context.Context, site cluster.Site) (cluster.Client, error) {
	s, err := readSettings(site.Properties)
	if err != nil {
		return nil, err
	}
	return &client{settings: s, user: site.User, manager: hadooprpc.NewClient(hadooprpc.Config{
		Addresses: s.managers, Protocol: clientProtocol, User: site.User, FirstPatience: s.firstPatience, Patience: s.patience,
	})}, nil
}

// Home is a folder of our own, since many clusters stage in /user, among the users' files.
func (c *client) Home() string {
	return strings.TrimSuffix(c.stagingRoot, "/") + "/" + c.user + "/.gostream"
}

func (c *client) Close() error { return c.manager.Close() }

func (c *client) call(ctx context.Context, method string, request hadooprpc.Message) (hadooprpc.Fields, error) {
	response, err := c.manager.Call(ctx, method, request)
	switch {
	case hadooprpc.Threw(err, "ApplicationNotFoundException"):
		err = cluster.ErrUnknownJob
	case hadooprpc.Threw(err, "RpcNoSuchProtocolException"):
		err = fmt.Errorf("%w: that is not the ResourceManager's port for clients (%saddress)", err, managerPrefix)
	case err != nil:
		err = fmt.Errorf("ResourceManager: %w", err)
	}
	return response, err
}

// callAbout makes a call whose request is only an application's id.
func (c *client) callAbout(ctx context.Context, method, jobID string) (hadooprpc.Fields, error) {
	id, ok := parseJobID(jobID)
	if !ok {
		return hadooprpc.Fields{}, cluster.ErrUnknownJob
	}
	return c.call(ctx, method, hadooprpc.Message{}.Bytes(1, id.message()))
}

func (c *client) NewJobID(ctx context.Context) (string, error) {
	response, err := c.call(ctx, "getNewApplication", nil)
	if err != nil {
		return "", err
	}
	c.largest = response.Message(2)
	return readApplicationID(response.Message(1)).named("job"), response.Err()
}

// Submit returns once a queue has accepted the application.
func (c *client) Submit(ctx context.Context, launch cluster.Launch) error {
	request, err := c.submission(ctx, launch)
	if err != nil {
		return err
	}
	for submitted := false; ; {
		if !submitted {
			if _, err := c.call(ctx, "submitApplication", request); err != nil {
				return err
			}
		}
		response, err := c.callAbout(ctx, "getApplicationReport", launch.Job.ID)
		// After a failover, an application that was not stored yet is forgotten.
		if submitted = !errors.Is(err, cluster.ErrUnknownJob); submitted {
			if err != nil {
				return err
			}
			report := response.Message(1)
			if report.Int(8) == stateFailed {
				return fmt.Errorf("YARN refused the job: %s", explainMaster(report.Text(10)))
			}
			if report.Int(8) >= stateAccepted {
				return nil
			}
		}
		if err := pause(ctx, storePause); err != nil {
			return err
		}
	}
}

// submission returns the job's SubmitApplicationRequestProto.
func (c *client) submission(ctx context.Context, launch cluster.Launch) (hadooprpc.Message, error) {
	for _, s := range append(workerSizes(launch.Job), c.master) {
		if err := s.check(c.largest); err != nil {
			return nil, err
		}
	}
	resources, err := localResources(ctx, launch)
	if err != nil {
		return nil, err
	}
	id, _ := parseJobID(launch.Job.ID)
	application := hadooprpc.Message{}.Bytes(1, id.message()).Text(2, launch.Job.Name).Text(3, c.queue).
		Bytes(5, launchContext(resources, cluster.CoordinatorArgs(jobFileName))).
		Int(8, c.maxAttempts).Bytes(9, c.master.message()).Text(10, applicationType)
	if c.priority >= 0 {
		application = application.Bytes(4, hadooprpc.Message{}.Int(1, c.priority))
	}
	for _, tag := range c.tags {
		application = application.Text(12, tag)
	}
	if c.nodeLabels != "" {
		application = application.Text(16, c.nodeLabels)
	}
	return hadooprpc.Message{}.Bytes(1, application), nil
}

func (c *client) Report(ctx context.Context, jobID string) (job.Status, error) {
	response, err := c.callAbout(ctx, "getApplicationReport", jobID)
	if err != nil {
		return job.Status{}, err
	}
	report := response.Message(1)
	if kind := report.Text(18); kind != applicationType {
		return job.Status{}, fmt.Errorf("%w: that is a %s application", cluster.ErrUnknownJob, kind)
	}
	return readReport(report), response.Err()
}

func (c *client) Kill(ctx context.Context, jobID string) error {
	for {
		response, err := c.callAbout(ctx, "forceKillApplication", jobID)
		if err != nil || response.Int(1) != 0 {
			return err
		}
		if err := pause(ctx, storePause); err != nil {
			return err
		}
	}
}

func (c *client) List(ctx context.Context) ([]job.Status, error) {
	response, err := c.call(ctx, "getApplications", hadooprpc.Message{}.Text(1, applicationType))
	if err != nil {
		return nil, err
	}
	var jobs []job.Status
	for _, report := range response.Messages(1) {
		jobs = append(jobs, readReport(report))
	}
	return jobs, response.Err()
}

// readReport reads an ApplicationReportProto.
func readReport(report hadooprpc.Fields) job.Status {
	id := readApplicationID(report.Message(1))
	status := job.Status{
		ID: id.named("job"), ClusterID: id.named("application"), Engine: "yarn",
		User: report.Text(2), Queue: report.Text(3), Name: report.Text(4), TrackingURL: report.Text(9),
		Submitted: timeOf(report.Int(11)), Started: timeOf(report.Int(27)), Finished: timeOf(report.Int(12)),
	}
	diagnostics := report.Text(10)
	// FINISHED says only that the ApplicationMaster signed off, and the final status says how.
	switch state, final := report.Int(8), report.Int(13); {
	case state < stateRunning:
		status.State, status.Waiting = job.Prep, explainWait(diagnostics)
	case state == stateRunning:
		status.State = job.Running
	case state == stateFinished && final == finalSucceeded:
		status.State = job.Succeeded
	case state == stateKilled || final == finalKilled:
		status.State, status.Error = job.Killed, strings.TrimSpace(diagnostics)
	default:
		status.State, status.Error = job.Failed, explainMaster(diagnostics)
	}
	return status
}

func timeOf(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
