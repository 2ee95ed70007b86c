package shuffle

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gostream/gostream/internal/extsort"
)

// Combine replaces the sorted records of one partition by what it adds to out. They stay in that
// partition, whatever their keys. It may be called for several partitions at once.
type Combine func(records extsort.Sorted, out Sink) error

// combiner passes a map's buffers through its Combine, into a second buffer.
type combiner struct {
	exchange *Exchange
	combine  Combine

	mu       sync.Mutex
	combined *extsort.Buffer
}

// drain combines each partition of a buffer, side by side as far as slots are idle.
// The runs that this completes go to result; after the last buffer that is all of them.
func (c *combiner) drain(buffer *extsort.Buffer, result *sorting, last bool) error {
	slots := &c.exchange.slots
	flush := func() error { return result.flush(c.combined, c.exchange.samplesPerRun()) }
	err := buffer.Drain(func(parts []extsort.Sorted) error {
		group, failed := errgroup.WithContext(context.Background())
		var err error
		for i := 0; i < len(parts) && err == nil && failed.Err() == nil; i++ {
			part := parts[i].Part()
			sink := &combinedSink{c, func(int) int { return part }, flush}
			if i == len(parts)-1 || !slots.borrow(slots.forCommands) {
				err = c.combine(parts[i], sink)
				continue
			}
			group.Go(func() error {
				defer slots.giveBack()
				return c.combine(parts[i], sink)
			})
		}
		return cmp.Or(group.Wait(), err)
	})
	if err != nil || !last {
		return err
	}
	return flush()
}

type combinedSink struct {
	*combiner
	partOf func(int) int
	flush  func() error
}

func (s *combinedSink) Add(data []byte, spans []extsort.Span, _ func(int) int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fill(&s.combined, data, spans, s.partOf, s.flush)
}
