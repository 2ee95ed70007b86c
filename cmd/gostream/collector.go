package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// garbageBytes is how much garbage may gather between two collections while the heap is small.
	// It is a part of the constant by which the process may exceed its memory budget.
	garbageBytes = 12 << 20
	// minGarbagePercent of a large heap may gather. Go's default of 100 would double all bookkeeping.
	minGarbagePercent = 10
	// goMinHeap is the size below which Go counts the heap as this large when it sets the next goal.
	goMinHeap = 4 << 20
)

// limitGarbage sets the collector's pace now and after each collection, unless the user has set it with GOGC.
func limitGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	pace := func(heap uint64) {
		debug.SetGCPercent(max(int(100*garbageBytes/max(heap, goMinHeap)), minGarbagePercent))
	}
	var afterCollection func(struct{})
	afterCollection = func(struct{}) {
		metrics.Read(live)
		pace(live[0].Value.Uint64())
		runtime.AddCleanup(new(*byte), afterCollection, struct{}{})
	}
	pace(0)
	runtime.AddCleanup(new(*byte), afterCollection, struct{}{})
}
