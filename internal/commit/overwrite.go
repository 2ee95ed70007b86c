package commit

// A job that overwrites leaves the old output alone while it runs, so the user may even name that as its input.
// It claims, writes and commits a hidden folder beside it, the draft, and only then swaps the two:
//
//	                        out    .gostream-HASH.new    .gostream-HASH.old
//	the draft is complete   old    new
//	1. set the old aside           new                   old
//	2. move the new in      new                          old
//	3. remove the old       new
//
// The claim stays in the draft until step 2, so of the jobs that overwrite one path only one runs. Whoever
// drops or takes over a draft first undoes step 1 or finishes step 3 (restoreOld). For that it must tell
// a whole folder from one that is half copied or half removed, so _SUCCESS always comes last and goes first.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
)

const (
	draftSuffix = ".new"
	asideSuffix = ".old"

	notAPart = " is not a part of a job's output"
)

// errUnfinished means that the output path holds a marker, and no _SUCCESS.
var errUnfinished = errors.New(byRunningJob)

// aside is where the old output waits during the swap.
func (f folder) aside() fsys.Path { return beside(f.final, asideSuffix) }

// prepareDraft checks the old output before any work is done, and gives the draft its permissions.
func (f folder) prepareDraft(ctx context.Context) error {
	if err := f.restoreOld(ctx); err != nil {
		return err
	}
	if err := f.checkReplaceable(ctx); err != nil {
		return err
	}
	old, err := f.files.Stat(ctx, f.final)
	if err != nil {
		return ignore(err, fs.ErrNotExist)
	}
	return f.files.Chmod(ctx, f.dir, old.Mode)
}

// checkReplaceable fails unless the output is missing, is an empty folder, or holds _SUCCESS and parts and no more.
func (f folder) checkReplaceable(ctx context.Context) error {
	refuse := func(why string) error { return f.taken(" and is not overwritten: " + why) }
	info, err := f.files.Stat(ctx, f.final)
	switch {
	case err != nil:
		return ignore(err, fs.ErrNotExist)
	case !info.IsDir:
		return refuse("it is a file")
	case f.final.IsRoot() || isMountPoint(f.final):
		return refuse("it is the top of a file system, and cannot be renamed; name a folder in it")
	case info.Mode&0o200 == 0:
		return refuse("it is write-protected")
	}
	ctx = fsys.WithBrokenLinks(ctx) // They may be all that a user has of files on a disk that is not mounted.
	entries, err := f.list(ctx, f.final)
	switch {
	case err != nil || len(entries) == 0:
		return err
	case holds(entries, successName):
	case holds(entries, markerName) || lastNumber(entries) >= 0:
		return fmt.Errorf("%w%w", f.taken(""), errUnfinished)
	default:
		return refuse("it has no " + successName + ", so it is not a job's output")
	}
	return fsys.Walk(ctx, f.files, f.final, func(entry fsys.Info) error {
		name, _ := f.final.Rel(entry.Path)
		if entry.IsDir && !entry.IsLink {
			return nil
		}
		if isPartOrChecksum(entry) || isPlainFile(entry) && (name == successName || isMarker(name)) {
			return nil
		}
		return refuse(name + notAPart)
	})
}

// checkNotReadByChance refuses to overwrite an output that an input takes in without naming it, as data and data/*
// do data/out. The job would count its last result again, and then destroy it. To name it is to ask for
// that, as with "sort -o file file".
func (f folder) checkNotReadByChance(ctx context.Context, inputs []fsys.Path) error {
	if old, err := f.list(ctx, f.final); len(old) == 0 || fsys.IsHidden(f.final.Base()) {
		return err
	}
	for _, pattern := range inputs {
		matches, err := glob.Expand(ctx, f.files, pattern)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(matches, func(match fsys.Info) bool { return f.reachesByChance(pattern, match) }) {
			return f.taken(fmt.Sprintf(" and is not overwritten: the input %s takes it in; put the output elsewhere, or start its name with _", pattern))
		}
	}
	return nil
}

// reachesByChance reports whether a match of pattern is a folder above the output, or came through the output by a wildcard.
func (f folder) reachesByChance(pattern fsys.Path, match fsys.Info) bool {
	output := f.realPath(f.final)
	if way, above := f.realPath(match.Path).Rel(output); above {
		return !slices.ContainsFunc(strings.Split(way, "/"), fsys.IsHidden)
	}
	for p := match.Path; !p.IsRoot(); p, pattern = p.Dir(), pattern.Dir() {
		if f.realPath(p) == output {
			return glob.HasWildcard(strings.ReplaceAll(pattern.Path, "{", "(")) // a list in braces does name it
		}
	}
	return false
}

// isPartOrChecksum also accepts the files that come unasked: Hadoop's local checksums, and the macOS Finder's notes.
func isPartOrChecksum(entry fsys.Info) bool {
	name := entry.Path.Base()
	isChecksum := strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".crc")
	return isPlainFile(entry) && (isPart(name) || isChecksum || name == ".DS_Store")
}

// replaceOld swaps the complete draft in. If it fails, Abort puts the old output back.
func (j *folderJob) replaceOld(ctx context.Context) error {
	if err := j.sync(ctx, j.dir); err != nil {
		return err
	}
	if err := j.checkReplaceable(ctx); err != nil { // again: the user may have added a file while the job ran
		return err
	}
	hasOld, err := fsys.Exists(ctx, j.files, j.final)
	if hasOld {
		err = j.storage.moveFolder(ctx, j.final, j.aside())
	}
	if err != nil {
		return err
	}
	if err := j.storage.moveFolder(ctx, j.dir, j.final); err != nil {
		if arrived, _ := j.isWhole(ctx, j.final); !arrived || errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if err := ignore(j.sync(ctx, j.final.Dir()), fs.ErrPermission); err != nil {
		return errors.Join(err, j.storage.moveFolder(ctx, j.final, j.dir))
	}
	// The job has succeeded. What cannot be removed now is hidden, and the next job that overwrites removes it.
	j.removeMarkers(ctx, j.final)
	removeOutput(ctx, j.files, j.aside())
	return nil
}

// restoreOld mends a swap that was cut short. The caller holds the claim on the draft.
func (f folder) restoreOld(ctx context.Context) error {
	inPlace, err := f.isWhole(ctx, f.final)
	if err != nil {
		return err
	}
	if !inPlace {
		if err := f.storage.undoMove(ctx, f.dir, f.final); err != nil {
			return err
		}
		setAside, err := f.isWhole(ctx, f.aside())
		if setAside {
			err = f.storage.moveFolder(ctx, f.aside(), f.final)
		}
		if err != nil {
			return fmt.Errorf("cannot move the old output back from %s: %w", f.aside(), err)
		}
	}
	return removeOutput(ctx, f.files, f.aside())
}

func (f folder) isWhole(ctx context.Context, dir fsys.Path) (bool, error) {
	return fsys.Exists(ctx, f.files, dir.Join(successName))
}

// removeOutput removes a folder, and _SUCCESS first.
func removeOutput(ctx context.Context, files fsys.FS, dir fsys.Path) error {
	if err := files.RemoveAll(ctx, dir.Join(successName)); err != nil {
		return err
	}
	return files.RemoveAll(ctx, dir)
}

// isMountPoint reports whether a local folder is on another device than its parent.
func isMountPoint(p fsys.Path) bool {
	var folder, parent syscall.Stat_t
	return p.IsLocal() && syscall.Stat(p.Path, &folder) == nil && syscall.Stat(p.Dir().Path, &parent) == nil && folder.Dev != parent.Dev
}
