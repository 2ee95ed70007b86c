package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
	"github.com/gostream/gostream/internal/job"
)

// Reclaim makes way for Begin. It removes the unfinished output of a dead job, and says so
// in log. Anything else at that path gives ErrExists, but for an output that c.Overwrite
// may replace. inputs are the job's globs; call Reclaim before listing them, since they may match the output.
//
// A folder is removed only if all of this holds:
//
//   - It has no _SUCCESS, and has a marker that gostream signed.
//   - The signer is dead: its lock is free, or its process, on this machine, is gone.
//   - It holds nothing but what a job puts there, and none of the inputs.
func Reclaim(ctx context.Context, files fsys.FS, c Config, inputs []fsys.Path, log *job.Log) error {
	return newFolder(files, c).eachDeadFolder(ctx, inputs, func(f folder, dead deadJob) error {
		held, err := dead.takeOver(ctx)
		if err != nil {
			return err
		}
		defer held.release()
		if err := f.drop(context.WithoutCancel(ctx), held); err != nil {
			return err
		}
		log.Add(job.Event{Kind: job.Warning, Text: fmt.Sprintf("removed the unfinished output that %s left in %s", dead.name, f.dir)})
		return nil
	})
}

// Check fails where Reclaim would, and changes nothing.
func Check(ctx context.Context, files fsys.FS, c Config, inputs []fsys.Path) error {
	return newFolder(files, c).eachDeadFolder(ctx, inputs, func(_ folder, dead deadJob) error {
		if dead.locked != nil {
			dead.locked.release()
		}
		return nil
	})
}

// eachDeadFolder calls reclaim for each folder of a dead job that is in this job's way, and fails on any other obstacle.
func (f folder) eachDeadFolder(ctx context.Context, inputs []fsys.Path, reclaim func(folder, deadJob) error) error {
	if f.Overwrite && !f.MarkSuccess {
		return errors.New("output cannot be overwritten with mapreduce.fileoutputcommitter.marksuccessfuljobs=false: _SUCCESS is what tells a whole output")
	}
	reclaimIfThere := func(f folder) error {
		dead, err := f.findDeadJob(ctx, inputs)
		if dead == nil {
			return err
		}
		return reclaim(f, *dead)
	}
	if err := reclaimIfThere(f); err != nil || !f.Overwrite {
		return err
	}
	err := f.checkReplaceable(ctx)
	if err == nil {
		return f.checkNotReadByChance(ctx, inputs)
	}
	if !errors.Is(err, errUnfinished) {
		return err
	}
	f.Overwrite, f.dir = false, f.final // a job that did not overwrite may have died there
	return reclaimIfThere(f)
}

// deadJob is the job that left a folder.
type deadJob struct {
	name       string
	folder     folder
	locked     claim // its lock, which this process now holds; nil if its claim is signed
	lastMarker int   // of a signed claim
}

func (d deadJob) takeOver(ctx context.Context) (claim, error) {
	if d.locked != nil {
		return d.locked, nil
	}
	held, err := d.folder.signAfter(ctx, d.lastMarker)
	if errors.Is(err, ErrNotOurs) {
		return nil, d.folder.taken(byRunningJob)
	}
	return held, err
}

// findDeadJob returns nil if there is no folder, and ErrExists if there is something that may not be removed.
func (f folder) findDeadJob(ctx context.Context, inputs []fsys.Path) (*deadJob, error) {
	info, err := f.files.Stat(ctx, f.dir)
	if err != nil {
		return nil, ignore(err, fs.ErrNotExist)
	}
	if !info.IsDir {
		return nil, f.taken("")
	}
	entries, err := f.list(ctx, f.dir)
	if err != nil {
		return nil, err
	}
	if holds(entries, successName) && !f.Overwrite { // a draft is unfinished for as long as it is a draft
		return nil, f.taken("")
	}
	dead := &deadJob{folder: f}
	if marker, found := find(entries, markerName); found && f.dir.IsLocal() {
		err = dead.findByLock(ctx, marker, entries)
	} else {
		err = dead.findBySignature(ctx, entries)
	}
	if err != nil {
		return nil, err
	}
	if err := f.checkDisposable(ctx, dead.name, inputs); err != nil {
		if dead.locked != nil {
			dead.locked.release()
		}
		return nil, err
	}
	return dead, nil
}

func (d *deadJob) findByLock(ctx context.Context, marker fsys.Info, entries []fsys.Info) error {
	f := d.folder
	signer, err := f.readSignature(ctx, marker)
	if err != nil {
		return err
	}
	if d.name = signer.JobID; d.name == "" {
		if !f.isUnsignedClaim(ctx, marker, entries) {
			return f.taken("")
		}
		d.name = "a killed job"
	}
	d.locked, err = f.lockIfDead(ctx)
	return err
}

// isUnsignedClaim recognises a folder whose _running is empty, as the first release made it, and as a power
// cut may leave it. The proof is then _temporary, with nothing in it but attempts' folders (Hadoop's has a
// number in between). Parts count only beside such a folder, which is how a commit that was cut short leaves them.
func (f folder) isUnsignedClaim(ctx context.Context, marker fsys.Info, entries []fsys.Info) bool {
	temporary, found := find(entries, temporaryName)
	if !found || temporary.IsLink || !isPlainFile(marker) || marker.Size > 0 || holds(entries, movingName) {
		return false
	}
	attempts, err := f.files.List(ctx, temporary.Path)
	isOther := func(entry fsys.Info) bool { return !entry.IsDir || !strings.HasPrefix(entry.Path.Base(), "attempt_") }
	return err == nil && !slices.ContainsFunc(attempts, isOther) && (len(attempts) > 0 || len(entries) == 2)
}

func (d *deadJob) findBySignature(ctx context.Context, entries []fsys.Info) error {
	f := d.folder
	last, signer, err := f.lastSignature(ctx, entries)
	if err != nil {
		return err
	}
	if signer.JobID == "" && f.Overwrite {
		return f.taken(fmt.Sprintf(": another job is overwriting it; if none is, remove %s", f.dir))
	}
	if signer.JobID == "" {
		return f.taken("")
	}
	// The writer of a marker that is still empty may be alive.
	if marker, _ := find(entries, f.marker(last).Base()); !signer.isDead() || marker.Size == 0 {
		return f.taken(fmt.Sprintf(": %s has not finished writing it; if that job has ended, remove %s", signer.JobID, f.dir))
	}
	d.name, d.lastMarker = signer.JobID, last
	return nil
}

// checkDisposable fails if a dead job's folder holds a file that the user put there, or one that this job reads.
func (f folder) checkDisposable(ctx context.Context, deadName string, inputs []fsys.Path) error {
	if f.Overwrite {
		return nil // nobody else has a use for a draft's name
	}
	entries, err := f.list(fsys.WithBrokenLinks(ctx), f.dir) // again: the job may have been alive at the first look
	if err != nil {
		return err
	}
	if holds(entries, successName) {
		return f.taken("")
	}
	moving, hasData := holds(entries, movingName), false
	holdsOthers := func(name string) error {
		return f.taken(fmt.Sprintf(": %s did not finish it, but %s is not that job's, so the folder is kept", deadName, name))
	}
	for _, entry := range entries {
		name := entry.Path.Base()
		if name == temporaryName && !entry.IsLink || isMarker(name) && isPlainFile(entry) {
			continue
		}
		if hasData = true; !moving && !isPartOrChecksum(entry) {
			return holdsOthers(name)
		}
	}
	dir := f.realPath(f.dir)
	for _, pattern := range inputs {
		matches, err := glob.Expand(ctx, f.files, pattern)
		if err != nil {
			return err
		}
		for _, match := range matches {
			input := f.realPath(match.Path)
			_, inside := dir.Rel(input)
			// In "-input logs/* -output logs/out" the folder is matched by chance, and adds nothing.
			if inside || input == dir && (hasData || !glob.HasWildcard(pattern.Base())) {
				return f.taken(fmt.Sprintf(": %s did not finish it, but it holds this job's input, so it is kept", deadName))
			}
		}
	}
	return nil
}
