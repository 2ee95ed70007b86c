package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/engine/wire"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
)

const (
	// Without a coordinator to listen to, the pause between looks is a tenth of the time waited, within these bounds.
	minPause, maxPause = 100 * time.Millisecond, 5 * time.Second
	// outageLimit is how long looks may fail before the job is lost from sight.
	outageLimit = 2 * time.Minute
	// historyLag is how long the history of a job that has succeeded may take to show on this machine. NFS caches for up to a minute.
	historyLag = 70 * time.Second
)

// follow keeps the handle up to date until the job has ended and is cleaned up.
func (h *Handle) follow(ctx context.Context) error {
	began, lastGood := time.Now(), time.Time{}
	if h.staged != nil {
		lastGood = began
	}
	for {
		record, err := h.look(ctx)
		switch {
		case record != nil:
			h.finish(ctx, record)
			return nil
		case err == nil:
			lastGood = time.Now()
		case ctx.Err() == nil && (errors.Is(err, ErrUnknownJob) || time.Since(lastGood) > outageLimit):
			return fmt.Errorf("%s: %w", h.id, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-h.nudge:
		case <-time.After(min(max(time.Since(began)/10, minPause), maxPause)):
		}
	}
}

// look asks the best source there is: the history, else the coordinator for as long as it answers, else the cluster.
// It returns a history once the job has ended.
func (h *Handle) look(ctx context.Context) (*history, error) {
	control := h.home.control(h.id)
	if h.staged == nil {
		staged, err := readGob[stagedJob](ctx, h.files, control.Join(jobName))
		if h.otherBuild = errors.Is(err, errOtherBuild); err != nil && !h.otherBuild {
			return nil, err
		}
		h.update(func() { h.staged = staged })
	}
	if record, err := readGob[history](ctx, h.files, h.home.history(h.id)); record != nil || err != nil {
		return record, err
	}
	current, err := readGob[contact](ctx, h.files, control.Join(addressName))
	if err != nil && !h.otherBuild {
		return nil, err
	}
	if current != nil && h.staged != nil {
		if record, heard := h.listen(ctx, current); heard {
			return record, nil
		}
	}

	return h.askCluster(ctx, current != nil)
}

// askCluster is look when no coordinator answers. started says that there has been one.
func (h *Handle) askCluster(ctx context.Context, started bool) (*history, error) {
	onItsWay := h.staged != nil && !started && !h.isKilling() && h.isOnItsWay(ctx, h.staged)
	report, err := h.client.Report(ctx, h.id)
	if errors.Is(err, ErrUnknownJob) && h.staged != nil {
		if here, there := h.client.Name(ctx), h.staged.ClusterName; here != there && here != "" && there != "" {
			err = fmt.Errorf("the job was sent to the cluster %s, and this is %s", there, here)
		} else if report, err = forgotten(), nil; onItsWay {
			report = h.staged.Submitted
		}
	}
	if err == nil && !report.State.Ended() {
		h.noteReport(report)
		h.markKnown()
		return nil, nil
	}
	// The coordinator may have finished since the first look at the history.
	if record, err := readGob[history](ctx, h.files, h.home.history(h.id)); record != nil || err != nil {
		return record, err
	}
	if err != nil {
		return nil, err
	}
	end := withReport(h.job, report)
	if h.staged == nil {
		return &history{Job: end}, nil
	}
	switch {
	case end.State == job.Succeeded:
		if h.succeeded = cmp.Or(h.succeeded, time.Now()); time.Since(h.succeeded) < historyLag {
			h.markKnown()
			return nil, nil
		}
	case h.isKilling():
		end.State = job.Killed
	}
	if started {
		time.Sleep(lastWrites)
	}
	return h.closeOut(ctx, h.staged, end)
}

func (h *Handle) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *Handle) isKilling() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.killing
}

// noteReport takes the cluster's word for a job. That it has ended is for finish to say.
func (h *Handle) noteReport(report job.Status) {
	h.update(func() {
		if h.job = withNames(h.job, report); !report.State.Ended() {
			h.job = withReport(h.job, report)
			h.job.Error, h.job.Finished = "", time.Time{}
		}
	})
}

// listen takes a coordinator's updates until the last, which it returns, or until the connection ends.
func (h *Handle) listen(ctx context.Context, current *contact) (last *history, heard bool) {
	h.expect(current.Restarts)
	conn, err := wire.Dial(ctx, current.Address, h.staged.Key, wire.Hello{NextEvent: h.nextEvent})
	if err != nil {
		return nil, false
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	h.update(func() { h.current, h.hangUp = current, conn.Close })
	defer h.update(func() { h.current, h.hangUp = nil, nil })
	for {
		var update wire.Update
		if conn.Receive(&update) != nil {
			return nil, heard
		}
		heard = true
		h.addEvents(update.Events, update.FirstEvent)
		switch {
		case update.Job == nil:
		case update.Job.State.Ended():
			return &history{Job: *update.Job, Restarts: h.restarts}, true
		default:
			h.update(func() { h.job = withNames(*update.Job, h.job) })
			h.markKnown()
		}
	}
}

// expect prepares for the events of the coordinator that followed so many restarts.
func (h *Handle) expect(restarts int) {
	if restarts != h.restarts {
		h.restarts, h.nextEvent = restarts, 0
	}
}

// addEvents logs those of the events that are new.
func (h *Handle) addEvents(events []job.Event, first int) {
	for i, e := range events {
		if first+i >= h.nextEvent {
			h.log.Add(e)
			h.nextEvent = first + i + 1
		}
	}
}

func askToKill(ctx context.Context, current *contact, staged *stagedJob) error {
	conn, err := wire.Dial(ctx, current.Address, staged.Key, wire.Hello{Kill: true})
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, killGrace)
	defer cancel()
	defer context.AfterFunc(ctx, conn.Close)()
	return conn.Receive(&wire.Update{})
}

// finish prints the output if that is this handle's duty, removes what is left of staging, and shows the end.
func (h *Handle) finish(ctx context.Context, record *history) {
	h.expect(record.Restarts)
	h.addEvents(record.Events, record.FirstEvent)
	final := withNames(record.Job, h.job)
	if h.staged == nil && !h.otherBuild {
		h.files.RemoveAll(ctx, h.home.control(h.id)) // Its removal has begun, and may have been cut off.
	} else if h.staged != nil {
		printing := h.staged.awaitsPrinting(final.State)
		if printing && h.stdout != nil {
			if err := h.print(ctx); err != nil {
				final = schedule.EndedBy(final, err)
			}
		}
		if !printing || h.stdout != nil {
			if err := removeStaging(ctx, h.staged); err != nil {
				h.log.Add(job.Event{Kind: job.Warning, Text: "cannot remove the staging folder: " + err.Error()})
			}
		}
	}
	h.update(func() { h.job = final })
}

// print copies the parts to standard output.
func (h *Handle) print(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	h.update(func() {
		if h.hangUp = func() { cancel(schedule.ErrKilled) }; h.killing {
			h.hangUp()
		}
	})
	dir := h.staged.Job.Commit.Output
	files, err := h.files.List(ctx, dir)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	parts := commit.Manifest{Dir: dir}
	slices.SortStableFunc(files, func(a, b fsys.Info) int { return len(a.Path.Path) - len(b.Path.Path) }) // part-100000 comes last
	for _, file := range files {
		if name := file.Path.Base(); strings.HasPrefix(name, "part-") && !file.IsDir {
			parts.Entries = append(parts.Entries, commit.Entry{Name: name})
		}
	}
	stream := commit.ToStream(h.files, h.stdout, dir, false)
	defer stream.Abort(ctx)
	if err = stream.Accept(ctx, 0, parts); err == nil {
		err = stream.Commit(ctx)
	}
	return cmp.Or(context.Cause(ctx), err)
}
