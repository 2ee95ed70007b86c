// Package task runs one attempt of a map or reduce task, the same way on every engine.
//
//	map:    split -> mapper -> sort (-> combiner) -> shuffle, or straight to the output
//	reduce: shuffle -> merge -> reducer -> output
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
	Maps int // 0 while standard input is still arriving

	Split input.Split // of a map

	MapOutputs []shuffle.Ref // of a reducer or a merge, in input order
	Range      shuffle.Range // of a reducer under a sampled total order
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

	Unreadable []shuffle.Unreadable // the map outputs for want of which it failed
}
