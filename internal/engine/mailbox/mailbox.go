// Package mailbox passes items between goroutines without ever making the sender wait.
package mailbox

import (
	"context"
	"sync"
)

// Box is a queue with any number of senders and one reader. The reader either waits on Ready and
// then calls Take, or reads Out while another goroutine runs Deliver.
type Box[T any] struct {
	ready chan struct{}
	out   chan T

	mu     sync.Mutex
	queued []T
}

// New returns an empty Box.
func New[T any]() *Box[T] { return &Box[T]{ready: make(chan struct{}, 1), out: make(chan T)} }

// Put queues an item and wakes the reader.
func (b *Box[T]) Put(item T) {
	b.PutForLater(item)
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// PutForLater queues an item that can wait until the reader next looks.
func (b *Box[T]) PutForLater(item T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queued = append(b.queued, item)
}

// Ready yields once after any number of calls to Put.
func (b *Box[T]) Ready() <-chan struct{} { return b.ready }

// Take empties the box, and returns its items in the order that they were put.
func (b *Box[T]) Take() []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	items := b.queued
	b.queued = nil
	return items
}

// Out yields the items one at a time, while Deliver runs.
func (b *Box[T]) Out() <-chan T { return b.out }

// Deliver feeds Out until ctx ends.
func (b *Box[T]) Deliver(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.ready:
		}
		for _, item := range b.Take() {
			select {
			case b.out <- item:
			case <-ctx.Done():
				return
			}
		}
	}
}
