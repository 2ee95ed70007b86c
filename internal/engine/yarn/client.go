package yarn

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/conf/backoff"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// applicationType keeps Hadoop's own clients from taking our jobs for theirs.
const applicationType = "GOSTREAM"

// untilStored paces the repeats of a question about a change that the ResourceManager is still storing.
func untilStored(ctx context.Context) iter.Seq[int] {
	return backoff.Tries(ctx, 20*time.Millisecond, 200*time.Millisecond)
}

// client submits and follows applications.
type client struct {
	login   *hadooprpc.Login
	manager *hadooprpc.Client
	largest hadooprpc.Fields // the largest container, known after NewJobID
}

// Connect returns a client of the site's ResourceManagers.
func (Engine) Connect(site plan.Site) cluster.Client {
	login := site.Managers.Security.Login(site.Files.User)
	config := managerConfig(site.Managers, login)
	config.FirstPatience, config.Patience = site.Managers.FirstPatience, site.Managers.Patience
	return &client{login: login, manager: hadooprpc.NewClient(config)}
}

// Name is empty, because clients may spell one ResourceManager's address in many ways.
func (*client) Name(context.Context) string { return "" }

// Check refuses containers that the cluster cannot grant. The ResourceManager tells its limits only with a new
// application's id, which goes unused. The queue is not checked, as placement rules may replace or make it.
func (c *client) Check(ctx context.Context, planned *plan.Job) error {
	if _, err := c.NewJobID(ctx); err != nil {
		return err
	}
	return c.checkSizes(planned.Cluster.YARN)
}

func (c *client) checkSizes(settings plan.YARNSettings) error {
	for _, size := range append([]plan.Container{settings.Master}, settings.Workers...) {
		if err := checkSize(size, c.largest); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) Close() error { return c.manager.Close() }

func (c *client) call(ctx context.Context, method string, request hadooprpc.Message) (hadooprpc.Fields, error) {
	response, err := c.manager.Call(ctx, method, request)
	switch {
	case hadooprpc.Threw(err, "ApplicationNotFoundException"):
		err = cluster.ErrUnknownJob
	case hadooprpc.Threw(err, "RpcNoSuchProtocolException"):
		err = fmt.Errorf("%w: that is not the ResourceManager's port for clients (yarn.resourcemanager.address)", err)
	case err != nil:
		err = fmt.Errorf("ResourceManager: %w", err)
	}
	return response, err
}

// callAbout makes a call whose request is only an application's id.
func (c *client) callAbout(ctx context.Context, method, jobID string) (hadooprpc.Fields, error) {
	id, ok := job.ParseID(jobID)
	if !ok {
		return hadooprpc.Fields{}, cluster.ErrUnknownJob
	}
	return c.call(ctx, method, hadooprpc.Message{}.Bytes(onlyField, applicationID(id)))
}

func (c *client) NewJobID(ctx context.Context) (string, error) {
	response, err := c.call(ctx, "getNewApplication", nil)
	if err != nil {
		return "", err
	}
	c.largest = response.Message(newApplicationLargest)
	return readApplicationID(response.Message(newApplicationID)).String(), response.Err()
}

// Submit returns once a queue has accepted the application.
func (c *client) Submit(ctx context.Context, launch cluster.Launch) error {
	request, err := c.submission(ctx, launch)
	if err != nil {
		return err
	}
	submitted := false
	for range untilStored(ctx) {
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
			report := response.Message(onlyField)
			if report.Int(reportState) == stateFailed {
				return fmt.Errorf("YARN refused the job: %s", explainMaster(report.Text(reportDiagnostics)))
			}
			if report.Int(reportState) >= stateAccepted {
				return nil
			}
		}
	}
	return context.Cause(ctx)
}

// submission returns the job's SubmitApplicationRequestProto.
func (c *client) submission(ctx context.Context, launch cluster.Launch) (hadooprpc.Message, error) {
	settings := launch.Job.Cluster.YARN
	if err := c.checkSizes(settings); err != nil {
		return nil, err
	}
	resources, err := localResources(ctx, launch)
	if err != nil {
		return nil, err
	}
	resources, borrowedTokens, err := c.addTokens(ctx, resources, launch)
	if err != nil {
		return nil, err
	}
	id, _ := job.ParseID(launch.Job.ID)
	application := hadooprpc.Message{}.Bytes(submissionID, applicationID(id)).Text(submissionName, launch.Job.Name).Text(submissionQueue, settings.Queue).
		Bytes(submissionLaunch, launchContext(resources, cluster.CoordinatorArgs(jobFileName))).Bytes(submissionResource, resourceOf(settings.Master)).
		Int(submissionMaxAttempts, int64(settings.MaxAttempts)).Text(submissionType, applicationType).Bool(submissionCancelTokens, !borrowedTokens)
	if settings.Priority >= 0 {
		application = application.Bytes(submissionPriority, hadooprpc.Message{}.Int(onlyField, int64(settings.Priority)))
	}
	for _, tag := range settings.Tags {
		application = application.Text(submissionTags, tag)
	}
	if settings.NodeLabels != "" {
		application = application.Text(submissionLabels, settings.NodeLabels)
	}
	if settings.Master.Labels != "" {
		application = application.Bytes(submissionMasterAsk, askFor(settings.Master, 0, anywhere, 1))
	}
	return hadooprpc.Message{}.Bytes(onlyField, application), nil
}

func (c *client) Report(ctx context.Context, jobID string) (job.Status, error) {
	response, err := c.callAbout(ctx, "getApplicationReport", jobID)
	if err != nil {
		return job.Status{}, err
	}
	report := response.Message(onlyField)
	if kind := report.Text(reportType); kind != applicationType {
		return job.Status{}, fmt.Errorf("%w: that is a %s application", cluster.ErrUnknownJob, kind)
	}
	return readReport(report), response.Err()
}

func (c *client) Kill(ctx context.Context, jobID string) error {
	for range untilStored(ctx) {
		response, err := c.callAbout(ctx, "forceKillApplication", jobID)
		if err != nil || response.Int(onlyField) != 0 {
			return err
		}
	}
	return context.Cause(ctx)
}

func (c *client) List(ctx context.Context) ([]job.Status, error) {
	response, err := c.call(ctx, "getApplications", hadooprpc.Message{}.Text(onlyField, applicationType))
	if err != nil {
		return nil, err
	}
	var jobs []job.Status
	for _, report := range response.Messages(onlyField) {
		jobs = append(jobs, readReport(report))
	}
	return jobs, response.Err()
}

// readReport reads an ApplicationReportProto.
func readReport(report hadooprpc.Fields) job.Status {
	id := readApplicationID(report.Message(reportID))
	status := job.Status{
		ID: id.String(), ClusterID: id.Application(), Engine: "yarn",
		User: report.Text(reportUser), Queue: report.Text(reportQueue), Name: report.Text(reportName), TrackingURL: report.Text(reportURL),
		Submitted: timeOf(report.Int(reportSubmitted)), Started: timeOf(report.Int(reportLaunched)), Finished: timeOf(report.Int(reportFinished)),
	}
	diagnostics := report.Text(reportDiagnostics)
	// FINISHED says only that the ApplicationMaster signed off, and the final status says how.
	switch state, final := report.Int(reportState), report.Int(reportFinalStatus); {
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
