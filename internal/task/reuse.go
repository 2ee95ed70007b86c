package task

// In a job with a cache, a map attempt first looks for an entry. If there is a sound one, the attempt starts no
// command: the entry's bytes go where the command's output would, through the same sort or into the same part.
// Otherwise the map runs, and its output is recorded on the way (record.go).
//
// The scheduler thus needs to know nothing of the cache. An entry that is damaged, or is pruned while the job runs,
// costs one map. And no trouble with the cache fails an attempt, as it has written nothing until the entry is checked.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/mapcache"
)

// reuseOrRunMap is runMap with the job's cache, if it has one.
func (a *attempt) reuseOrRunMap(ctx context.Context) error {
	name, canKeep := a.nameInCache()
	if !canKeep {
		return a.runMap(ctx)
	}
	folder := mapcache.Folder{FS: a.options.FS, Dir: a.job.Cache.Dir}
	var spool *os.File
	entry, err := folder.Fetch(ctx, name, func() (_ mapcache.Spool, err error) {
		spool, err = scratch.CreateUnlinked(a.scratchDir(), "kept-")
		return spool, err
	})
	if err == nil && a.canUse(entry) {
		defer spool.Close()
		folder.MarkUsed(ctx, name)
		return a.reuse(ctx, entry)
	}
	if spool != nil {
		spool.Close()
	}
	if errors.Is(err, mapcache.ErrDamaged) {
		defer a.monitor.warn(fmt.Sprintf("the cache %s had a damaged entry, so its map ran again", folder.Dir))
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		defer a.warnOfCache("cannot read the cache %s, so maps run again: %v", err)
	}
	return a.runAndRecord(ctx, folder, name)
}

// nameInCache reports false if the attempt's map cannot be kept.
func (a *attempt) nameInCache() (mapcache.Name, bool) {
	if a.job.Cache == nil || a.withoutBad != nil { // A record that is bad today may not be tomorrow.
		return mapcache.Name{}, false
	}
	recipe := a.job.Cache.Recipes[a.spec.Split.Mapper]
	split, canKeep := a.job.Input.Identity(a.spec.Split)
	split.Mapper = 0 // The recipe says which it is.
	facts, mentioned := a.facts(), map[string]string{}
	for _, property := range recipe.Facts {
		mentioned[property] = facts[property]
	}
	return mapcache.Name{Recipe: recipe.Digest, Key: mapcache.DigestOf(recipe.Digest, split, mentioned)}, canKeep && recipe.Digest != ""
}

// canUse judges an entry by its side files. Those are often named after their task, and might else collide with another's.
func (a *attempt) canUse(entry *mapcache.Entry) bool {
	return a.job.Commit.Stdout || !entry.LacksSideFiles && (len(entry.SideFiles) == 0 || entry.Task == a.spec.ID.Task)
}

// warnOfCache gives a warning whose format takes the cache's folder and a cause.
// The entry's name is left out, so that the job's log has the warning once and not for each map.
func (a *attempt) warnOfCache(format string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	a.monitor.warn(a.job.Redact(fmt.Sprintf(format, a.job.Cache.Dir, err)))
}

// reuse gives the attempt the result that an entry holds.
func (a *attempt) reuse(ctx context.Context, entry *mapcache.Entry) error {
	a.reused, a.result.Reused = entry, true
	mapAgain := a.runMap // in which replayMapper stands in for the mapper
	if a.job.Cache.Combined {
		mapAgain = a.replayCombiner
	}
	if err := mapAgain(ctx); err != nil {
		return err
	}
	a.monitor.advance(a.spec.Split.Length())
	a.count(job.JobGroup, job.ReusedMaps, 1)
	a.result.Counters.Merge(entry.Reported)
	for _, warning := range entry.Warnings {
		a.monitor.warn(warning)
	}
	return a.restoreSideFiles(ctx, entry)
}

// replayMapper gives a sink what the mapper once printed.
func (s *splitSource) replayMapper(ctx context.Context, to sink) error {
	counted := s.reused.Counted[job.FrameworkGroup]
	s.records, s.skipped = counted[job.MapInputRecords], counted[job.SkippedLongLines]
	for _, output := range s.reused.Outputs {
		if err := s.replay(ctx, output, to, s.job.MapperOf(s.spec.Split).Out); err != nil {
			return err
		}
	}
	return nil
}

// replayCombiner sorts what the combiner once printed, each run's records into the partition that it was given.
func (a *attempt) replayCombiner(ctx context.Context) (err error) {
	a.result.Stats.InputBytes = a.spec.Split.Length()
	a.monitor.total.Store(a.spec.Split.Length())
	a.result.Counters.Merge(a.reused.Counted)
	sorter := a.exchange.NewWriter(nil)
	defer func() {
		err = errors.Join(err, sorter.Close())
		a.result.Counters.Merge(sorter.Counters)
	}()
	for _, output := range a.reused.Outputs {
		combined := a.layout.newSink(a, onePartition{sorter, output.Part}, nil)
		if err := a.replay(ctx, output, combined, a.job.Combiner.Out); err != nil {
			return err
		}
		if _, err := combined.finish(); err != nil {
			return err
		}
	}
	a.result.MapOutput, err = sorter.Finish(ctx, a.mapOutputs, a.spec.ID.Task, a.spec.ID.Try)
	a.result.Samples, a.result.Large = a.layout.boundaries(sorter.Samples), sorter.Large
	return err
}

// onePartition puts all records into one partition of a sort.
type onePartition struct {
	sorter shuffle.Sink
	part   int
}

func (p onePartition) Add(data []byte, spans []extsort.Span, _ func(int) int) error {
	return p.sorter.Add(data, spans, func(int) int { return p.part })
}

func (a *attempt) replay(ctx context.Context, output mapcache.Output, to sink, out protocol.Config) error {
	return to.collect(untilDone{ctx, a.reused.Open(output.Printed)}, out)
}

// untilDone is a reader that fails once its context has ended, as a command's output does.
type untilDone struct {
	ctx context.Context
	io.Reader
}

func (r untilDone) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.Reader.Read(p)
}

func (a *attempt) sideDir() fsys.Path {
	scheme, host, name := fsys.Split(a.output.SideDir())
	return fsys.Path{Scheme: scheme, Host: host, Path: name}
}

func (a *attempt) restoreSideFiles(ctx context.Context, entry *mapcache.Entry) error {
	if a.job.Commit.Stdout || len(entry.SideFiles) == 0 {
		return nil
	}
	// MkdirAll would bring back the output folder of a job that has ended.
	files, dir := a.options.FS, a.sideDir()
	if err := files.Mkdir(ctx, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, side := range entry.SideFiles {
		path := dir.Join(side.Name)
		if _, below := dir.Rel(path); !below {
			return fmt.Errorf("the cache %s has a side file %q, which is no name inside the output folder", a.job.Cache.Dir, side.Name)
		}
		err := files.MkdirAll(ctx, path.Dir())
		if err == nil && side.Mode.IsDir() {
			err = files.MkdirAll(ctx, path)
		} else if err == nil {
			err = fsys.WriteFrom(ctx, files, path, entry.Open(side.Content))
		}
		if err != nil {
			return err
		}
		_ = files.Chmod(ctx, path, side.Mode) // Some disks have no permissions.
	}
	return nil
}
