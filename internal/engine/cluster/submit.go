package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/engine/wire"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/schedule"
)

// Check refuses a job whose binary or whose request to the cluster Submit would refuse.
func Check(ctx context.Context, engine Engine, planned *plan.Job) error {
	s := connect(engine, planned.Site())
	defer s.close()
	if _, err := findBinary(ctx, s.files, planned.Cluster.Binary); err != nil {
		return err
	}
	return s.client.Check(ctx, planned)
}

// Submit stages a job, claims its output and hands it to the cluster. It sets job.ID.
// The job outlives ctx and the handle, but only this handle copies its output to stdout.
func Submit(ctx context.Context, engine Engine, job *plan.Job, stdin io.Reader, stdout io.Writer) (*Handle, error) {
	site := connect(engine, job.Site())
	h := newHandle(site, "")
	site.files.Warn = h.warn
	staged, err := site.submit(ctx, job, stdin, h)
	if err != nil {
		return nil, errors.Join(err, site.close())
	}
	h.id, h.staged, h.job, h.stdout = job.ID, staged, staged.Submitted, stdout
	if report, err := site.client.Report(ctx, job.ID); err == nil {
		h.noteReport(report)
	}
	h.start(ctx)
	return h, nil
}

func (s *session) submit(ctx context.Context, job *plan.Job, stdin io.Reader, h *Handle) (_ *stagedJob, err error) {
	if job.ID, err = s.client.NewJobID(ctx); err != nil {
		return nil, err
	}
	binary, err := findBinary(ctx, s.files, job.Cluster.Binary)
	if err != nil {
		return nil, err
	}
	remote := *job
	staged := &stagedJob{
		Job: &remote, Key: wire.NewKey(job.Cluster.Silence),
		Home: s.home, ClusterName: s.client.Name(ctx), Data: s.home.control(job.ID), Stdout: job.Commit.Stdout,
	}
	if root := job.Cluster.Staging; !root.IsZero() {
		staged.Data = root.Join(job.ID)
	}
	s.tidy(ctx, staged.ClusterName)
	if !staged.Stdout {
		claim := job.Commit
		claim.Cluster, claim.JobID = false, job.ID // this process is the one that reclaims
		if err := commit.Reclaim(ctx, s.files, claim, job.Input.Paths, &h.log); err != nil {
			return nil, err
		}
	}

	var output commit.Job
	defer func() {
		if err != nil && output != nil {
			err = errors.Join(err, output.Abort(ctx))
		}
		if err != nil {
			// These fail where staging did, and say nothing new.
			staged.remove(ctx, s.files)
			s.files.RemoveAll(context.WithoutCancel(ctx), staged.control())
		}
	}()
	for _, dir := range []fsys.Path{s.home.staging(), s.home.histories(), staged.control()} {
		if err := makePrivate(ctx, s.files, dir); err != nil {
			return nil, fmt.Errorf("cannot make the staging folder: %w", err)
		}
	}
	if staged.Data != staged.control() {
		if err := s.makeDataFolder(ctx, staged.Data); err != nil {
			return nil, fmt.Errorf("%s: %w", plan.StagingProperty, err)
		}
	}
	if err := s.stageInput(ctx, staged, stdin); err != nil {
		return nil, err
	}
	if staged.Stdout {
		remote.Commit = commit.Config{Output: staged.Data.Join(stdoutName)}
	}
	remote.Commit.Cluster, remote.Commit.JobID = true, job.ID
	if output, err = commit.Begin(ctx, s.files, remote.Commit); err != nil {
		return nil, err
	}
	if err := s.stageProgram(ctx, staged, binary); err != nil {
		return nil, fmt.Errorf("cannot stage the job: %w", err)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err = s.client.Submit(ctx, staged.launch(s.files)); err != nil && ctx.Err() != nil {
		// The request may have arrived before it was cut off.
		killing, cancel := context.WithTimeout(context.WithoutCancel(ctx), killGrace)
		defer cancel()
		s.client.Kill(killing, job.ID)
	}
	if err == nil && staged.ClusterName != "" {
		fsys.WriteFile(ctx, s.files, staged.control().Join(acceptedName), nil) // It only shortens a wait; see isOnItsWay.
	}
	return staged, err
}

// warn adds a warning of the submitter's own to the job's log.
func (h *Handle) warn(text string) { h.log.Add(job.Event{Kind: job.Warning, Text: text}) }

// makeDataFolder makes the folder that gostream.staging.dir asks for. It also makes a file there,
// so that a place where that fails, as in an encryption zone whose key is denied, is refused before the job is queued.
func (s *session) makeDataFolder(ctx context.Context, dir fsys.Path) error {
	if err := makePrivate(ctx, s.files, dir); err != nil {
		return err
	}
	return fsys.WriteFile(ctx, s.files, dir.Join(probeName), nil)
}

// checkReadable tries a shipped file that only the nodes would otherwise open.
func (s *session) checkReadable(ctx context.Context, p fsys.Path) error {
	r, err := s.files.Open(ctx, p, 0)
	if err == nil {
		return r.Close()
	}
	if info, _ := s.files.Stat(ctx, p); info.IsDir {
		return nil
	}
	return err
}

func (s *stagedJob) launch(files *mount.Table) Launch {
	return Launch{Job: s.Job, Files: files, Binary: s.Binary, JobFile: s.control().Join(jobName), Log: s.Home.log(s.Job.ID)}
}

// stageInput copies standard input to a file, and writes the splits.
func (s *session) stageInput(ctx context.Context, staged *stagedJob, stdin io.Reader) error {
	in := &staged.Job.Input
	if in.Stdin {
		copied := staged.Data.Join(stdinName)
		if err := fsys.WriteFrom(ctx, s.files, copied, interruptible(ctx, stdin)); err != nil {
			return fmt.Errorf("cannot stage standard input: %w", cmp.Or(ctx.Err(), err))
		}
		in.StoreStdin(copied)
	}
	splits, err := input.Splits(ctx, s.files, *in)
	if err != nil {
		return err
	}
	return writeGob(ctx, s.files, staged.control().Join(splitsName), schedule.TaskOrder(staged.Job, splits))
}

// interruptible returns a reader of r that fails when ctx ends, even while a read of r blocks.
func interruptible(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	return out
}

// stageProgram copies the binary and the shipped local files, and writes the job file.
func (s *session) stageProgram(ctx context.Context, staged *stagedJob, binary fsys.Path) (err error) {
	job := staged.Job
	if staged.Binary, err = s.stageBinary(ctx, binary, job); err != nil {
		return err
	}
	job.Shipped = slices.Clone(job.Shipped)
	for i, entry := range job.Shipped {
		scheme, host, name := fsys.Split(entry.Source)
		if scheme != fsys.SchemeLocal {
			if err := s.checkReadable(ctx, fsys.Path{Scheme: scheme, Host: host, Path: name}); err != nil {
				return err
			}
			continue
		}
		source := fsys.Local(name)
		copied := staged.Data.Join(shippedName, strconv.Itoa(i), source.Base()) // an archive's name tells its format
		if err := s.copyTree(ctx, staged, source, copied); err != nil {
			return err
		}
		job.Shipped[i].Source = copied.String()
	}
	if err := s.files.MkdirAll(ctx, staged.Data.Join(shuffleName)); err != nil {
		return err
	}
	if job.Cache = job.Cache.AfterShipping(ctx, s.files); job.Cache != nil {
		// The job gets a token for each HDFS that the submitter has used. Any trouble with these is for the tasks to tell.
		s.files.Stat(ctx, job.Cache.Dir)
		job.Cache.ChangedFile(ctx, s.files, false)
	}
	staged.Submitted = schedule.Submitted(job)
	jobFile := staged.control().Join(jobName)
	err = writeGob(ctx, s.files, jobFile, staged)
	s.replicate(ctx, job, jobFile)
	return err
}

// replicate has HDFS make more copies of a file that every node is about to fetch, so that they do not all wait for three.
// That is only for speed, so a refusal, as under a quota, is ignored.
func (s *session) replicate(ctx context.Context, planned *plan.Job, p fsys.Path) {
	if p.Scheme == fsys.SchemeHDFS {
		s.files.SetReplication(ctx, p, planned.Cluster.SubmitReplication)
	}
}

// copyTree stages a shipped file or folder. It leaves out the job's staging folder, which may lie in that folder.
func (s *session) copyTree(ctx context.Context, staged *stagedJob, from, to fsys.Path) error {
	files := s.files
	info, err := files.Stat(ctx, from)
	switch {
	case err != nil || from == staged.Data:
		return err
	case !info.IsDir && !info.Mode.IsRegular():
		return fmt.Errorf("%s is neither a plain file nor a folder", from)
	case !info.IsDir:
		if err := files.MkdirAll(ctx, to.Dir()); err != nil {
			return err
		}
		err = fsys.CopyFile(ctx, files, from, to)
		s.replicate(ctx, staged.Job, to)
		return err
	}
	children, err := files.List(ctx, from)
	if err == nil {
		err = files.MkdirAll(ctx, to)
	}
	for i := 0; err == nil && i < len(children); i++ {
		err = s.copyTree(ctx, staged, children[i].Path, to.Join(children[i].Path.Base()))
	}
	return err
}
