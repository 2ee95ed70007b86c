package cluster

import (
	"context"
	"sync"
)

// Mailbox is a channel whose senders never wait.
type Mailbox[T any] struct {
	out  chan T
	wake chan struct{}

	mu     sync.Mutex
	queued []T
}

// NewMailbox returns a Mailbox that delivers nothing until Deliver is called.
func NewMailbox[T any]() *Mailbox[T] {
	return &Mailbox[T]{out: make(chan T), wake: make(chan struct{}, 1)}
}

// Put queues an item.
func (m *Mailbox[T]) Put(item T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queued = append(m.queued, item)
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// Out yields the items in the order that they were put.
func (m *Mailbox[T]) Out() <-chan T { return m.out }

// Deliver feeds Out until ctx ends.
func (m *Mailbox[T]) Deliver(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.wake:
		}
		m.mu.Lock()
		items := m.queued
		m.queued = nil
		m.mu.Unlock()
		for _, item := range items {
			select {
			case m.out <- item:
			case <-ctx.Done():
				return
			}
		}
	}
}
