package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/engine"
	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/job/jobstore"
	"github.com/gostream/gostream/internal/plan"
)

// ErrUnknownJob means that neither the user's records nor the cluster know a job.
var ErrUnknownJob = errors.New("no such job")

const (
	// refreshTimeout bounds how long List waits for clusters that only old records name.
	refreshTimeout = 5 * time.Second
	// It asks about several jobs at once, so that a cluster which is down does not use up that time for the rest.
	parallelRefreshes = 16
)

// Attach returns the running or ended job that has this job id or YARN application id.
// It looks among the jobs that this user submitted, and then on the cluster that conf names.
// A nil conf stands for the files in HADOOP_CONF_DIR.
func Attach(ctx context.Context, conf *genericopts.Configuration, id string) (*Handle, error) {
	parsed, ok := job.ParseID(id)
	if !ok {
		return nil, fmt.Errorf("%q: %w: an id looks like job_1714555800000_0001", id, ErrUnknownJob)
	}
	id = parsed.String()
	handle := &Handle{}
	if store, err := jobstore.Open(); err == nil { // With no store there are no records.
		switch record, err := store.Load(id); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case record.Locator == nil:
			return &Handle{job: store.Attach(id)}, nil
		default:
			handle.store, handle.locator = store, record.Locator
		}
	}
	site, err := findSite(conf, handle.locator)
	if err != nil {
		return nil, err
	}
	if handle.job, err = engine.Attach(ctx, site, id); errors.Is(err, cluster.ErrUnknownJob) {
		return nil, fmt.Errorf("%s: %w", id, ErrUnknownJob)
	} else if err != nil {
		return nil, err
	}
	return handle, nil
}

// findSite returns the cluster that conf names, once the properties of locator are set over it.
func findSite(conf *genericopts.Configuration, locator map[string]string) (plan.Site, error) {
	conf, err := ownCopy(conf)
	if err != nil {
		return plan.Site{}, err
	}
	for name, value := range locator {
		conf.Set(name, value)
	}
	return plan.SiteOf(conf)
}

// List returns the jobs that this user submitted in the last 30 days and gostream's jobs on the cluster
// that conf names, oldest first. If some source cannot be read, it returns the rest beside the error.
// A recorded job whose own cluster does not answer is no such error: it is listed as [Unknown].
func List(ctx context.Context, conf *genericopts.Configuration) ([]Status, error) {
	site, err := findSite(conf, nil)
	if err != nil {
		return nil, err
	}
	jobs := map[string]Status{}
	listed, err := engine.List(ctx, site)
	for _, status := range listed {
		jobs[status.ID] = publicStatus(status, nil)
	}
	err = errors.Join(err, addRecorded(ctx, conf, jobs))
	return slices.SortedFunc(maps.Values(jobs), func(a, b Status) int {
		return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID))
	}), err
}

// addRecorded adds the jobs that only the user's records know.
func addRecorded(ctx context.Context, conf *genericopts.Configuration, jobs map[string]Status) error {
	store, err := jobstore.Open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	records, err := store.List()
	var mu sync.Mutex
	var asking errgroup.Group
	asking.SetLimit(parallelRefreshes)
	for _, record := range slices.DeleteFunc(records, func(r jobstore.Record) bool { return jobs[r.Status.ID].ID != "" }) {
		asking.Go(func() error {
			if status, exists := refresh(ctx, conf, record); exists {
				mu.Lock()
				defer mu.Unlock()
				jobs[status.ID] = status
			}
			return nil
		})
	}
	asking.Wait()
	return err
}

// refresh returns the status of a recorded job, having asked its cluster if the job was last seen running there.
func refresh(ctx context.Context, conf *genericopts.Configuration, record jobstore.Record) (status Status, exists bool) {
	recorded := publicStatus(record.Status, nil)
	if record.Locator == nil || recorded.State.Ended() {
		return recorded, true
	}
	status, err := ask(ctx, conf, recorded.ID)
	if err != nil {
		recorded.State, recorded.Err = Unknown, err
		return recorded, !errors.Is(err, ErrUnknownJob)
	}
	return status, true
}

func ask(ctx context.Context, conf *genericopts.Configuration, id string) (Status, error) {
	handle, err := Attach(ctx, conf, id)
	if err != nil {
		return Status{}, err
	}
	defer handle.Close()
	return handle.Status(ctx)
}
