// Package task runs one attempt of a task, the same way on every engine.
//
// A job is many tasks. A map task gives one range of the input, its split, to the user's mapper. A reduce task
// gives one share of the mappers' records, its partition, to the user's reducer, sorted by key. An attempt is
// one try at a task; a task that fails may get another.
//
//	map:    split -> mapper -> sort (-> combiner) -> shuffle, or straight to the output if there are no reducers
//	reduce: shuffle -> merge -> reducer -> output
//
// The mapper, the combiner and the reducer are steps. Each is a command (package process) or a built-in class
// (package builtin), and runStep joins either kind to a source of records and to a sink for those that it makes.
package task

import (
	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/shuffle"
)

// Spec is the work of one attempt.
type Spec struct {
	ID   job.AttemptID
	Maps int // the job's number of map tasks; 0 while standard input is still arriving

	Split     input.Split // of a map
	SkipsLeft int         // how many bad records it may leave out, if the job searches for them

	MapOutputs []shuffle.Ref // of a reducer or a merge, in input order
	Range      shuffle.Range // a reducer's keys, if the job divides them by ranges that it found by sampling
}

// Result is what an attempt leaves. After a failure only Counters, Stats, Warnings and Unreadable are set.
type Result struct {
	Counters  job.Counters
	MapOutput shuffle.Ref
	Samples   []shuffle.Sample
	Large     []shuffle.PartBytes // the reducers for which a map has much more than for the others
	Files     commit.Manifest
	Stats     job.Stats
	Warnings  []string
	Skipped   []job.BadRecord // that a map has left out
	Reused    bool            // a map took its result from the cache, and ran no command

	Unreadable []shuffle.Unreadable // the map outputs that it could not read, if that is why it failed
}
