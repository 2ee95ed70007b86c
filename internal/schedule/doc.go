// Package schedule decides which attempt of which task runs where, on every engine.
//
// A job is one map task for each split of its input, and then its reducers. A task is run as an attempt, in a slot of a
// worker. It may need several, but exactly one attempt's result counts.
//
// The Scheduler is one loop: it starts whatever can start, waits for an event from the engine's Pool, and updates
// its records. Every half second it also applies the rules that depend on time. It reads no record, and knows of
// engines only through Pool, so the tests take it through large jobs on a simulated clock.
//
//	unstarted --> started --> succeeded
//	               ^ | |         |
//	     a retry,  +-+ |         | its output is lost (a map only)
//	     a backup      v         v
//	                givenUp   started
//
// # Where a task runs (place.go)
//
// A free slot gets, in this order of preference: a task that waits for another attempt, a task whose input is stored
// on the worker's host, and the next task in line. For those that are left the pool is asked for more workers.
//
// # When an attempt fails (attempt.go, workers.go)
//
// Its task is queued again, up to the job's limit of attempts, and prefers a node on which it has not failed.
// A node on which three tasks have failed is avoided by all. An attempt that is preempted or lost with its node
// does not count against the limit.
//
// # When an attempt is slow (speculate.go)
//
// Once no task waits to start, one that takes much longer than the others gets a backup attempt on another node.
// The first to succeed counts, and the other is killed.
//
// # Between the maps and the reducers (merge.go, lost.go)
//
// A shuffle.Catalog knows where each map's output is. On a cluster it plans merges of small files, which run as a third
// kind of task beside the later maps. Reducers start when all maps and merges have ended. If a reducer or a merge finds
// a file missing or damaged, the maps that it held run again, and no further reducer starts until they have.
//
// # When the coordinator is lost (journal.go, restore.go)
//
// On a cluster, finished maps and merges are written to a journal in staging. The next coordinator reads it, and starts
// with those maps finished.
package schedule
