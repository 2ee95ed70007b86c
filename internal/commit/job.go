package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
)

// parallelOperations bounds the open files and requests of a commit.
const parallelOperations = 8

// folderJob is the Job of output to a folder.
type folderJob struct {
	folder
	claim   claim // nil once the job has ended
	winners []winner
	// markedMoving means that the folder may hold the marker movingName.
	markedMoving bool
	// unmarked means that the commit has begun to remove the markers, so the claim can no longer be checked.
	unmarked bool
}

type winner struct {
	Manifest
	order int
}

func newFolderJob(f folder, held claim) *folderJob { return &folderJob{folder: f, claim: held} }

func (j *folderJob) Accept(_ context.Context, order int, m Manifest) error {
	j.winners = append(j.winners, winner{m, order})
	return nil
}

func (j *folderJob) Discard(ctx context.Context, m Manifest) error { return j.discard(ctx, m) }

func (f folder) discard(ctx context.Context, m Manifest) error {
	var err error
	for _, upload := range m.Uploads {
		err = errors.Join(err, f.storage.abortUpload(ctx, upload))
	}
	if m.Dir.IsZero() {
		return err
	}
	return errors.Join(err, f.files.RemoveAll(ctx, m.Dir))
}

func (j *folderJob) Commit(ctx context.Context) error {
	if j.claim == nil {
		return outputError(j.Output, ErrNotOurs, "")
	}
	if err := j.commit(ctx); err != nil {
		return errors.Join(fmt.Errorf("cannot commit the output: %w", err), j.Abort(ctx))
	}
	j.claim.release()
	j.claim = nil
	return nil
}

func (j *folderJob) commit(ctx context.Context) error {
	if err := j.claim.check(ctx); err != nil {
		return err
	}
	if err := j.markIfNotOnlyParts(ctx); err != nil {
		return err
	}
	changed, err := j.moveEntries(ctx)
	if err != nil {
		return err
	}
	if err := j.completeUploads(ctx); err != nil {
		return err
	}
	if err := j.files.RemoveAll(ctx, j.dir.Join(temporaryName)); err != nil {
		return err
	}
	if err := j.sync(ctx, append(changed, j.dir)...); err != nil {
		return err
	}
	// A folder that we may write but not read cannot be opened for a sync.
	if err := ignore(j.sync(ctx, j.dir.Dir()), fs.ErrPermission); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return j.publish(context.WithoutCancel(ctx))
}

// markIfNotOnlyParts tells the next job, should this one be killed now, that side files in the folder are not the user's.
func (j *folderJob) markIfNotOnlyParts(ctx context.Context) error {
	onlyParts := true
	for _, w := range j.winners {
		for _, entry := range w.Entries {
			onlyParts = onlyParts && isPart(entry.Name)
		}
		for _, upload := range w.Uploads {
			name, _ := j.dir.Rel(upload.Path)
			onlyParts = onlyParts && isPart(name)
		}
	}
	if onlyParts {
		return nil
	}
	j.markedMoving = true
	return fsys.WriteFile(ctx, j.files, j.dir.Join(movingName), nil)
}

// publish declares the folder finished.
func (j *folderJob) publish(ctx context.Context) error {
	if j.MarkSuccess {
		if err := fsys.WriteFile(ctx, j.files, j.dir.Join(successName), nil); err != nil {
			return err
		}
	}
	if j.Overwrite {
		return j.replaceOld(ctx)
	}
	j.unmarked = true
	if err := j.removeMarkers(ctx, j.dir); err != nil {
		return err
	}
	return j.sync(ctx, j.dir)
}

// removeMarkers removes the job's markers from dir, which is its folder or what that was renamed to.
func (j *folderJob) removeMarkers(ctx context.Context, dir fsys.Path) error {
	names := j.claim.markers()
	if j.markedMoving {
		names = append(names, movingName)
	}
	for _, name := range names {
		if err := ignore(j.files.Remove(ctx, dir.Join(name)), fs.ErrNotExist); err != nil {
			return err
		}
	}
	return nil
}

// moveEntries puts the winners' files in place and returns what needs a sync.
// Of side files with one name, the last task's stays, where Hadoop keeps any one.
func (j *folderJob) moveEntries(ctx context.Context) (changed []fsys.Path, _ error) {
	type placed struct {
		Entry
		from fsys.Path
	}
	slices.SortFunc(j.winners, func(a, b winner) int {
		return cmp.Or(cmp.Compare(a.order, b.order), strings.Compare(a.Dir.Path, b.Dir.Path))
	})
	byName := map[string]placed{}
	for _, w := range j.winners {
		for _, entry := range w.Entries {
			if earlier, ok := byName[entry.Name]; ok && earlier.IsDir != entry.IsDir {
				return nil, fmt.Errorf("one task wrote %s as a file and another as a folder", j.dir.Join(entry.Name))
			}
			byName[entry.Name] = placed{entry, w.Dir.Join(entry.Name)}
		}
	}
	var moves []placed
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		entry, to := byName[name], j.dir.Join(name)
		if entry.IsDir || entry.Dirty {
			changed = append(changed, to)
		}
		if !entry.IsDir {
			moves = append(moves, entry)
		} else if err := j.files.MkdirAll(ctx, to); err != nil {
			return nil, err
		}
	}
	return changed, inParallel(ctx, moves, func(ctx context.Context, file placed) error {
		return j.files.Rename(ctx, file.from, j.dir.Join(file.Name))
	})
}

// completeUploads makes the winners' objects appear and drops those of lost attempts.
func (j *folderJob) completeUploads(ctx context.Context) error {
	var uploads []fsys.Upload
	for _, w := range j.winners {
		uploads = append(uploads, w.Uploads...)
	}
	err := inParallel(ctx, uploads, func(ctx context.Context, u fsys.Upload) error {
		// A request that is cut off could still take effect after the abort that follows.
		return j.storage.completeUpload(context.WithoutCancel(ctx), u)
	})
	if err != nil {
		return err
	}
	return j.storage.abortUploads(ctx, j.dir)
}

func (j *folderJob) Abort(ctx context.Context) error {
	held := j.claim
	if held == nil {
		return nil
	}
	j.claim = nil
	defer held.release()
	ctx = context.WithoutCancel(ctx)
	var err error
	if !j.unmarked {
		err = held.check(ctx)
	}
	if err == nil {
		err = j.drop(ctx, held)
	}
	if err := ignore(err, ErrNotOurs); err != nil {
		return fmt.Errorf("cannot remove the unfinished output %s: %w", j.dir, err)
	}
	return nil
}

// inParallel calls do for each item until one fails.
func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	return make(fsys.Overlap, parallelOperations-1).Each(len(items), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return do(ctx, items[i])
	})
}
