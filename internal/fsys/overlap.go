package fsys

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// Overlap lets calls to a file system overlap, which matters where each waits for a server.
// It holds a token for each helping goroutine, so nested uses share one limit.
type Overlap chan struct{}

// NewOverlap allows 16 helpers beside the caller.
func NewOverlap() Overlap { return make(Overlap, 16) }

// Each calls do for every i below n, with as many helpers as are free, and starts no call after one has failed.
// Of several errors it returns that of the lowest i, so that a job always fails in the same way.
func (o Overlap) Each(n int, do func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			if errs[i] = do(int(i)); errs[i] != nil {
				next.Store(int64(n))
			}
		}
	}
	var helping sync.WaitGroup
	for range min(n-1, cap(o)) {
		select {
		case o <- struct{}{}:
			helping.Go(func() {
				work()
				<-o
			})
		default:
		}
	}
	work()
	helping.Wait()
	return cmp.Or(errs...)
}
