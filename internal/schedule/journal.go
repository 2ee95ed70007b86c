package schedule

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/task"
)

// Staging is the existing folder into which a cluster job's workers put map output. It outlives a coordinator.
type Staging struct {
	FS  fsys.FS
	Dir fsys.Path
}

func (s Staging) journalDir() fsys.Path { return s.Dir.Join("journal") }

// Forget makes the next coordinator run every map again.
func (s Staging) Forget(ctx context.Context) error { return s.FS.RemoveAll(ctx, s.journalDir()) }

// The journal is a folder of files, each written once, as an object store cannot append:
//
//	name = the coordinator's FirstTry, "-", a serial number; both of fixed width, so names sort in order of writing
//	file = journalHeader, a gob of []journalEntry, uint32 big-endian CRC-32 of both
//
// A file that is missing or damaged costs only time: the maps that it names run again.
const journalHeader = "gostream journal 1\n"

const (
	// Entries wait this long to be written, or that share of the coordinator's age if it is longer.
	// So a short job writes nothing, a job of ten hours writes about 1,200 files, and a crash loses little of either.
	journalDelay, journalDelayShare = time.Second, 200
	// lastWriteLimit is how long a coordinator that is being stopped takes for the entries that still wait.
	lastWriteLimit = 5 * time.Second
	removalsAtOnce = 8
)

// journalEntry is one of three events: a map has succeeded, files were merged, or a file was lost.
type journalEntry struct {
	Map     int // the task's number
	Result  *task.Result
	Attempt *job.Attempt

	Inputs []shuffle.Ref
	Merged *shuffle.Ref

	Lost *shuffle.Ref
}

// journal records in staging what a restarted coordinator needs to keep the finished maps. It also removes the
// files of map output that are no longer needed, but only after it has recorded what replaces them.
// A nil journal does nothing.
type journal struct {
	Staging
	log      *job.Log
	firstTry int
	written  int  // files so far
	broken   bool // a write has failed, and no later entry is written, as it may depend on those

	mu       sync.Mutex
	entries  []journalEntry
	obsolete []fsys.Path
}

// add never blocks. It leaves out the copies of indexes, which are large and can be read from the files.
func (j *journal) add(e journalEntry) {
	if j == nil {
		return
	}
	withoutIndex := func(ref shuffle.Ref) *shuffle.Ref {
		ref.Index = nil
		return &ref
	}
	switch {
	case e.Result != nil:
		result := *e.Result
		result.MapOutput, e.Result = *withoutIndex(result.MapOutput), &result
	case e.Merged != nil:
		inputs := make([]shuffle.Ref, len(e.Inputs))
		for i, input := range e.Inputs {
			inputs[i] = *withoutIndex(input)
		}
		e.Inputs, e.Merged = inputs, withoutIndex(*e.Merged)
	default:
		e.Lost = withoutIndex(*e.Lost)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, e)
}

// removeLater leaves alone any file outside staging, which is not this job's to remove.
func (j *journal) removeLater(refs ...shuffle.Ref) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, ref := range refs {
		if !ref.File.IsZero() && ref.File.Dir() == j.Dir {
			j.obsolete = append(j.obsolete, ref.File)
		}
	}
}

// run writes and removes until ctx ends. What waits then is written only if another coordinator will take over.
func (j *journal) run(ctx context.Context) {
	// Writes outlast ctx, so that none is cut off when the job is handed over.
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWriting()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), ErrHandedOver) {
			time.AfterFunc(lastWriteLimit, stopWriting)
		} else {
			stopWriting()
		}
	})()
	for began := time.Now(); ctx.Err() == nil; {
		select {
		case <-time.After(max(journalDelay, time.Since(began)/journalDelayShare)):
			j.remove(ctx, j.flush(writing))
		case <-ctx.Done():
		}
	}
	if errors.Is(context.Cause(ctx), ErrHandedOver) {
		j.flush(writing)
	}
}

// flush writes the entries that wait, and returns the files that may then be removed.
func (j *journal) flush(ctx context.Context) []fsys.Path {
	j.mu.Lock()
	entries, obsolete := j.entries, j.obsolete
	j.entries, j.obsolete = nil, nil
	j.mu.Unlock()
	if len(entries) == 0 || j.broken {
		return obsolete
	}
	if err := j.write(ctx, entries); err != nil && ctx.Err() == nil {
		j.broken = true
		j.log.Add(job.Event{Kind: job.Warning, Text: "if the job's coordinator is restarted, maps that finish from now on will run again: " + err.Error()})
	}
	return obsolete
}

func (j *journal) write(ctx context.Context, entries []journalEntry) error {
	if j.written == 0 {
		if err := j.FS.Mkdir(ctx, j.journalDir()); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	data := bytes.NewBufferString(journalHeader)
	if err := gob.NewEncoder(data).Encode(entries); err != nil {
		return err
	}
	name := j.journalDir().Join(fmt.Sprintf("%09d-%06d", j.firstTry, j.written))
	j.written++
	return fsys.WriteFile(ctx, j.FS, name, binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes())))
}

// remove ignores errors, as whatever is left goes with the staging folder at the job's end.
func (j *journal) remove(ctx context.Context, files []fsys.Path) {
	var group errgroup.Group
	group.SetLimit(removalsAtOnce)
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		group.Go(func() error { return j.FS.Remove(ctx, files[i]) })
	}
	group.Wait()
}

// read passes on the entries of earlier coordinators, a file at a time and in order.
func (j *journal) read(ctx context.Context, take func([]journalEntry) error) error {
	files, err := j.FS.List(ctx, j.journalDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		j.log.Noticef("Cannot find out which maps had finished: %v", err)
	}
	for _, file := range files {
		entries, err := j.readFile(ctx, file.Path)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			j.log.Noticef("Some maps that had finished may run again, as %s cannot be read: %v", file.Path, err)
		} else if err := take(entries); err != nil {
			return err
		}
	}
	return nil
}

func (j *journal) readFile(ctx context.Context, file fsys.Path) (entries []journalEntry, err error) {
	data, err := fsys.ReadFile(ctx, j.FS, file)
	if err != nil {
		return nil, err
	}
	end := len(data) - crc32.Size
	if end < len(journalHeader) || !bytes.HasPrefix(data, []byte(journalHeader)) || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errors.New("it is cut short, damaged or of another version")
	}
	err = gob.NewDecoder(bytes.NewReader(data[len(journalHeader):end])).Decode(&entries)
	return entries, err
}
