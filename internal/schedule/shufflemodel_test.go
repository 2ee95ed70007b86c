package schedule

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/partition"
	"github.com/gostream/gostream/internal/task"
	"github.com/gostream/gostream/internal/testkit/faulty"
)

// What an HDFS NameNode is asked, for the model's count.
const (
	blockBytes    = 128 << 20
	callsToOpen   = 1 // getBlockLocations
	callsToCreate = 3 // create, complete, and addBlock for the first block; each further block costs one more
	callsOfMap    = 2 // it opens its input, and looks for side files
	callsOfPart   = 4 // a reducer makes and lists its folder, and the commit moves and syncs its file
)

// shuffleModel stands in for the workers' files in staging, and holds no records. It fails the test unless each
// merge and reducer is given the maps' output in input order, with none missing or doubled.
// Only the journal's files are real.
type shuffleModel struct {
	fsys.FS
	t        *testing.T
	dir      fsys.Path
	maps     int
	parts    int
	sampled  bool
	mapBytes int64

	calls atomic.Int64 // to the NameNode

	mu               sync.Mutex
	files            map[fsys.Path]modelFile
	indexes          map[int64][]byte // by the size of the file
	bytes, peakBytes int64            // in staging
	reads, readBytes int64            // by reducers
	merges           int
}

// modelFile holds the output of the maps with the ranks from until to.
type modelFile struct {
	from, to int
	size     int64
}

func newShuffleModel(t *testing.T, maps, parts int, mapBytes int64) *shuffleModel {
	m := &shuffleModel{t: t, dir: fsys.Local(t.TempDir()), maps: maps, parts: parts, mapBytes: mapBytes}
	m.files, m.indexes = map[fsys.Path]modelFile{}, map[int64][]byte{}
	m.FS = faulty.FS{Inner: mount.New(mount.Config{}), Before: func(op string, _ fsys.Path) error {
		if op == "create" {
			m.calls.Add(callsToCreate)
		}
		return nil
	}}
	return m
}

// newSimulation returns a job on this staging folder, for the coordinator that follows so many restarts.
func (m *shuffleModel) newSimulation(restarts int, workers ...Worker) *simulation {
	s := newSimulation(m.t, m.maps, m.parts, workers...)
	s.config.Staging, s.config.FirstTry, s.forgetSpecs = &Staging{FS: m, Dir: m.dir}, 1000*restarts, true
	if m.sampled {
		s.config.Job.Partition.Kind = partition.Sampled
	}
	s.fate = func(_ Worker, spec task.Spec) fate { return m.attempt(spec, fate{takes: time.Second}) }
	return s
}

// Remove is how the coordinator drops a file, and how a test loses one.
func (m *shuffleModel) Remove(_ context.Context, p fsys.Path) error {
	m.calls.Add(1)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bytes -= m.files[p].size
	delete(m.files, p)
	return nil
}

// attempt adds to a fate what the attempt reads and writes.
func (m *shuffleModel) attempt(spec task.Spec, f fate) fate {
	m.mu.Lock()
	defer m.mu.Unlock()
	made := modelFile{spec.Split.Order, spec.Split.Order + 1, m.mapBytes}
	if spec.ID.Kind == job.Map {
		m.calls.Add(callsOfMap)
	} else if made, f.unreadable = m.read(spec); f.unreadable != nil {
		f.takes, f.fails = time.Second, true
		return f
	}
	if spec.ID.Kind == job.Reduce {
		if made.from != 0 || made.to != m.maps {
			m.t.Errorf("%v was given maps %d until %d", spec.ID, made.from, made.to)
		}
		m.calls.Add(callsOfPart + callsToCreate + made.size/int64(m.parts)/blockBytes)
		return f
	}
	m.calls.Add(callsToCreate + made.size/blockBytes)
	f.complete = func(result *task.Result) { m.write(spec.ID, made, result) }
	return f
}

// read returns the maps that an attempt's inputs hold together.
func (m *shuffleModel) read(spec task.Spec) (all modelFile, lost []shuffle.Unreadable) {
	for i, ref := range spec.MapOutputs {
		file, exists := m.files[ref.File]
		m.calls.Add(callsToOpen)
		if ref.Index == nil && ref.Share.Length == 0 {
			m.calls.Add(callsToOpen)
		}
		switch {
		case !exists:
			lost = append(lost, shuffle.Unreadable{Ref: ref, Message: "no such file", Gone: true})
		case i == 0:
			all = file
		case file.from != all.to && lost == nil:
			m.t.Errorf("%v was given map %d after map %d", spec.ID, file.from, all.to-1)
		default:
			all.to, all.size = file.to, all.size+file.size
		}
		if spec.ID.Kind == job.Reduce {
			m.reads, m.readBytes = m.reads+1, m.readBytes+file.size/int64(m.parts)
			if ref.Share.Length == 0 {
				m.reads++
			}
		}
	}
	return all, lost
}

func (m *shuffleModel) write(id job.AttemptID, file modelFile, result *task.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	name := m.dir.Join(fmt.Sprintf("%v-%d-%d", id.Kind, id.Task, id.Try))
	m.files[name] = file
	m.bytes += file.size
	m.peakBytes = max(m.peakBytes, m.bytes)
	result.MapOutput = shuffle.Ref{Task: id.Task, Try: id.Try, Records: 1, File: name, Size: file.size, Index: m.index(file.size)}
	if id.Kind == job.Merge {
		m.merges++
	} else if m.sampled {
		for i := range 16 {
			result.Samples = append(result.Samples, shuffle.Sample{Key: modelKey((float64(i) + float64(file.from%97)/97) / 16), Records: 1000})
		}
	}
}

// modelKey returns the key of 16 bytes below which a share of all records lies.
func modelKey(share float64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(share*(1<<62)))[:16]
}

// index spells out the index of a file whose records are spread evenly.
func (m *shuffleModel) index(size int64) []byte {
	if known := m.indexes[size]; known != nil {
		return slices.Clone(known) // each costs the coordinator its own memory
	}
	entries := m.parts
	if m.sampled {
		entries = int(max(min(size/(256<<10), 4*int64(m.parts)), 1))
	}
	var keys []byte
	index := binary.BigEndian.AppendUint32([]byte{1}, uint32(entries))
	for i := 1; i <= entries; i++ {
		if m.sampled {
			keys = append(keys, modelKey(float64(i)/float64(entries))...)
		}
		index = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(index, uint64(size*int64(i)/int64(entries))), uint32(len(keys)))
	}
	index = append(index, keys...)
	m.indexes[size] = binary.BigEndian.AppendUint32(index, crc32.ChecksumIEEE(index))
	return m.indexes[size]
}

// loseFileOf removes the files that hold a map's output, and returns how many maps the largest held.
func (m *shuffleModel) loseFileOf(rank int) (maps int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, file := range m.files {
		if file.from <= rank && rank < file.to {
			delete(m.files, name)
			m.bytes, maps = m.bytes-file.size, max(maps, file.to-file.from)
		}
	}
	return maps
}
