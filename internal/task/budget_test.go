package task

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/gostream/gostream/internal/plan"
)

func TestSlotsFollowTheBudget(t *testing.T) {
	for budgetMB, want := range map[int64]int{1: 4, 32: 8, 224: 32} {
		if got := slotsInBudget(&plan.Job{}, budgetMB<<20); got != want {
			t.Errorf("%d slots in %d MB, want %d", got, budgetMB, want)
		}
	}
}

// inBackground starts need, and returns what reports whether it has succeeded by now.
func inBackground(need func() error) (succeeded func() bool) {
	result := make(chan error, 1)
	go func() { result <- need() }()
	return func() bool {
		synctest.Wait()
		return len(result) > 0 && <-result == nil
	}
}

func TestOnlyOneAttemptOverdrawsTheReserveAndItNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newReserve(32 << 20)
		a, b, c := &claim{reserve: r}, &claim{reserve: r}, &claim{reserve: r}
		need := func(who *claim, size int) func() bool {
			return inBackground(func() error { return who.needRecord(t.Context(), size) })
		}
		if !need(a, 3<<20)() || !need(b, 3<<20)() || !need(a, 100<<20)() {
			t.Fatal("an attempt waits although nobody has overdrawn the reserve")
		}
		second := need(b, 100<<20)
		if second() || c.tryMore(1) || !need(a, 200<<20)() || !need(b, 1<<20)() || !need(c, 100)() {
			t.Fatal("the wrong attempt waits")
		}
		if a.release(); !second() {
			t.Fatal("the second attempt still waits")
		}
		if b.release(); r.left != r.size {
			t.Errorf("%d of %d bytes are left", r.left, r.size)
		}
	})
}

func TestADecoderLargerThanTheReserveRunsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newReserve(16 << 20)
		small, large := &claim{reserve: r}, &claim{reserve: r}
		if err := small.needDecoder(t.Context(), 8<<20); err != nil {
			t.Fatal(err)
		}
		started := inBackground(func() error { return large.needDecoder(t.Context(), 128<<20) })
		if started() {
			t.Fatal("both run at once")
		}
		if small.release(); !started() {
			t.Fatal("the large one never starts")
		}
		killed, kill := context.WithCancel(t.Context())
		kill()
		if err := (&claim{reserve: r}).needDecoder(killed, 1<<20); !errors.Is(err, context.Canceled) {
			t.Errorf("a killed attempt got %v", err)
		}
	})
}
