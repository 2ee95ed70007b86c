package commit

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/gostream/gostream/internal/fsys"
)

// lockedClaim is the claim of one process on a local folder: a lock on the file _running, which holds the
// job's signature. The kernel ends the lock with the process, so a marker that can be locked is a dead job's.
//
// SIGKILL may come at any moment, so an unfinished folder never has the output's name without that file.
// It is prepared under a hidden name beside the output and renamed, and it is removed by the same way
// back. The hidden name depends only on the output's, so the next job uses up whatever was left there.
type lockedClaim struct {
	folder
	lock fsys.Lock
}

// hidden is where the folder is prepared.
func (f folder) hidden() fsys.Path { return beside(f.dir, "") }

func (f folder) makeLocked(ctx context.Context) (claim, error) {
	if err := f.files.MkdirAll(ctx, f.dir.Dir()); err != nil {
		return nil, err
	}
	lock, err := f.lockHidden(ctx)
	if errors.Is(err, fsys.ErrLocked) {
		return nil, f.taken(byRunningJob)
	}
	if err != nil {
		return nil, errors.Join(err, f.removeEmptied(ctx, f.hidden()))
	}
	if err := f.files.Rename(ctx, f.hidden(), f.dir); err != nil {
		if errors.Is(err, fs.ErrExist) {
			err = f.taken("")
		}
		return nil, errors.Join(err, f.removeEmptied(ctx, f.hidden()), lock.Close())
	}
	return &lockedClaim{folder: f, lock: lock}, nil
}

// lockHidden makes the hidden folder with this job's marker, and locks that.
func (f folder) lockHidden(ctx context.Context) (fsys.Lock, error) {
	marker, signed := f.hidden().Join(markerName), f.signature()
	for {
		if err := ignore(f.files.Mkdir(ctx, f.hidden()), fs.ErrExist); err != nil {
			return nil, err
		}
		if err := ignore(fsys.WriteFile(ctx, f.files, marker, signed), fs.ErrExist, fs.ErrNotExist); err != nil {
			return nil, err
		}
		lock, err := f.files.Lock(ctx, marker)
		if errors.Is(err, fs.ErrNotExist) {
			continue // another job has just moved or removed the folder
		}
		if err != nil {
			return nil, err
		}
		found, err := fsys.ReadFile(ctx, f.files, marker)
		if err == nil && bytes.Equal(found, signed) {
			return lock, nil
		}
		if err == nil { // it is another job's, which has died or has yet to lock it
			err = f.files.Remove(ctx, marker)
		}
		if err := errors.Join(ignore(err, fs.ErrNotExist), lock.Close()); err != nil {
			return nil, err
		}
	}
}

// removeEmptied removes a folder that holds only its marker, unless another job has just put its own there.
func (f folder) removeEmptied(ctx context.Context, dir fsys.Path) error {
	if there, err := fsys.Exists(ctx, f.files, dir); !there {
		return err
	}
	if err := ignore(f.files.Remove(ctx, dir.Join(markerName)), fs.ErrNotExist); err != nil {
		return err
	}
	return ignore(f.files.Remove(ctx, dir), fs.ErrExist, fs.ErrNotExist)
}

// lockIfDead takes over the claim of a job that has ended.
func (f folder) lockIfDead(ctx context.Context) (claim, error) {
	lock, err := f.files.Lock(ctx, f.dir.Join(markerName))
	switch {
	case errors.Is(err, fsys.ErrLocked):
		return nil, f.taken(byRunningJob)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, errors.ErrUnsupported):
		return nil, f.taken("")
	case err != nil:
		return nil, err
	}
	return &lockedClaim{folder: f, lock: lock}, nil
}

// check notices a folder that a user removed in mid-job, and that another job may have made again.
func (c *lockedClaim) check(context.Context) error {
	if !c.lock.Guards(c.dir.Join(markerName)) {
		return outputError(c.Output, ErrNotOurs, ": it was removed while the job ran")
	}
	return nil
}

func (*lockedClaim) markers() []string { return []string{markerName} }

func (c *lockedClaim) removeFolder(ctx context.Context) error {
	if c.files.Rename(ctx, c.dir, c.hidden()) != nil { // a rival is using that name
		return c.removeEmptied(ctx, c.dir)
	}
	return c.removeEmptied(ctx, c.hidden())
}

// release ignores errors: nothing was written through the lock's descriptor.
func (c *lockedClaim) release() { c.lock.Close() }
