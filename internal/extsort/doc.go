// Package extsort is the engine of the external sort. docs/sorting.md is a tour of it.
//
// Records gather in a [Buffer], which sorts them into a [Run] with one [Segment] for each partition.
// A [Store] keeps runs in memory while its budget lasts and spills the rest to files. [Store.Merge]
// joins the segments of one partition. Keys sort as unsigned bytes, and records with equal keys keep
// their order throughout.
//
// Each hard part is explained at the top of its file:
//
//	buffer.go     how records and their index share one piece of memory
//	repeats.go    how equal records are counted instead of stored
//	radix.go      how a buffer is sorted
//	pages.go      how a run gets the cheaper kind of memory
//	run.go        how a reducer finds its records in a run
//	planner.go    how one merge is divided among the cores
//	losertree.go  how a core merges, with offset-value codes
package extsort
