package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gostream/gostream/internal/fsys"
)

// A claim is a job's sole right to the folder that it writes.
type claim interface {
	// check fails with ErrNotOurs if the right has passed to another process.
	check(ctx context.Context) error
	// markers returns the names of the claim's files in the folder.
	markers() []string
	// removeFolder removes the folder, which by now holds only those files.
	removeFolder(ctx context.Context) error
	// release frees what this process holds, last of all.
	release()
}

// Begin makes the job's folder and claims it, or fails with ErrExists. Call Reclaim first.
// With c.Cluster the caller may just let go of the Job.
func Begin(ctx context.Context, files fsys.FS, c Config) (Job, error) {
	f := newFolder(files, c)
	if there, err := fsys.Exists(ctx, files, f.dir); there || err != nil {
		return nil, cmp.Or(err, f.taken(""))
	}
	ctx = context.WithoutCancel(ctx) // a claim that is cut off cannot be told from another job's
	held, err := f.makeClaimed(ctx)
	if errors.Is(err, ErrExists) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the output folder %s: %w", c.Output, err)
	}
	job := newFolderJob(f, held)
	if err := f.prepare(ctx); err != nil {
		return nil, errors.Join(err, job.Abort(ctx))
	}
	return job, nil
}

func (f folder) makeClaimed(ctx context.Context) (claim, error) {
	if f.dir.IsLocal() && !f.Cluster {
		if held, err := f.makeLocked(ctx); !errors.Is(err, errors.ErrUnsupported) {
			return held, err
		}
	}
	return f.makeSigned(ctx)
}

// prepare makes a claimed, empty folder ready for the attempts.
func (f folder) prepare(ctx context.Context) error {
	if f.Overwrite {
		if err := f.prepareDraft(ctx); err != nil {
			return err
		}
	}
	return f.storage.mkdir(ctx, f.dir.Join(temporaryName))
}

// Resume takes over and empties the unfinished output of the cluster job c.JobID, or fails with
// ErrNotOurs. Whichever process had it before can no longer commit or abort it.
func Resume(ctx context.Context, files fsys.FS, c Config) (Job, error) {
	return newFolder(files, c).takeOver(ctx, true)
}

// Continue is Resume for a job whose Commit has not begun. It keeps what attempts have written, so their
// manifests can be accepted again.
func Continue(ctx context.Context, files fsys.FS, c Config) (Job, error) {
	return newFolder(files, c).takeOver(ctx, false)
}

func (f folder) takeOver(ctx context.Context, empty bool) (Job, error) {
	entries, err := f.list(ctx, f.dir)
	if err != nil {
		return nil, err
	}
	last, signer, err := f.lastSignature(ctx, entries)
	if err != nil {
		return nil, err
	}
	if last < 0 || signer.JobID != f.JobID {
		return nil, outputError(f.Output, ErrNotOurs, "")
	}
	held, err := f.signAfter(ctx, last)
	if err != nil {
		return nil, err
	}
	if empty {
		if err := f.clear(ctx); err != nil {
			return nil, err
		}
	}
	if err := ignore(f.storage.mkdir(ctx, f.dir.Join(temporaryName)), fs.ErrExist); err != nil {
		return nil, err
	}
	return newFolderJob(f, held), nil
}
