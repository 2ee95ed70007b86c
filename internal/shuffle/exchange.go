// Package shuffle carries sorted map output to the reducers.
//
// A map attempt sorts its records in a Writer, which puts them into a Store and returns a Ref to them.
// A reducer is given a Ref for every map, and opens its Share of each. In one process the output stays where the
// sort left it, in memory or in spills. On a cluster it goes into files on the job's file system.
//
// The coordinator keeps the Refs in a Catalog. That has small files merged into large ones before the reducers start,
// and tells each reducer which bytes of which files to read.
package shuffle

import (
	"context"
	"time"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
)

// Config describes one process's part in a job's shuffle.
type Config struct {
	Parts       int
	Sampled     bool // the reducers divide the keys by Ranges, and maps do not partition
	Combining   bool
	Retried     bool // a reducer may run more than once
	Slots       int  // tasks that run at once
	Workers     int  // cores for one merge
	Memory      int64
	Dirs        []string
	Codec       codec.Codec // of spills; None means S2
	PackAll     bool        // as in extsort.Options
	FS          fsys.FS
	Replication int           // of the files that it writes; 0 is the file system's default
	Timeout     time.Duration // how long a read from a file may bring nothing; 0 is for ever
	// CreateSpill, if set, stands in for extsort.CreateSpill.
	CreateSpill func(dir string) (extsort.SpillFile, error)
}

// Exchange is one process's end of a job's shuffle. It is safe for concurrent use.
type Exchange struct {
	Config
	InProcess Store // for output whose reducers run in this process
	sorter    *extsort.Store
	slots     idleSlots
}

// New returns an Exchange, which the caller must close.
func New(c Config) *Exchange {
	x := &Exchange{Config: c, InProcess: &memoryStore{runs: map[[2]int][]*extsort.Run{}}}
	x.slots.init(c)
	buffers := x.slots.forSorting
	if c.Combining {
		buffers += c.Slots
	}
	options := extsort.Options{Memory: c.Memory, Buffers: buffers, Dirs: c.Dirs, PackAll: c.PackAll, CreateSpill: c.CreateSpill}
	if c.Codec != codec.None {
		options.Compression = newCodecCompression(c.Codec)
	}
	x.sorter = extsort.NewStore(options)
	return x
}

// Close releases all map output that this process holds. No task may be running.
func (x *Exchange) Close() error { return x.sorter.Close() }

// storeOf returns a Store that can open and drop an output.
func (x *Exchange) storeOf(ref Ref) Store {
	if ref.File.IsZero() {
		return x.InProcess
	}
	return x.FileStore(nil)
}

// Discard drops the output of an attempt that has failed.
func (x *Exchange) Discard(ctx context.Context, ref Ref) error {
	if ref.Records == 0 {
		return nil
	}
	return x.storeOf(ref).Drop(context.WithoutCancel(ctx), ref)
}

// mergeOptions are for one of so many merges that run at once.
func (x *Exchange) mergeOptions(merges int) extsort.MergeOptions {
	return extsort.MergeOptions{Share: merges, Workers: x.Workers}
}
