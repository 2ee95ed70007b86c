package backoff

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesDoubleUpToTheLongestUntilTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
		defer cancel()
		began := time.Now()
		var seconds []float64
		for range Tries(ctx, time.Second, 5*time.Second) {
			seconds = append(seconds, time.Since(began).Seconds())
		}
		if want := []float64{0, 1, 3, 7, 12}; !slices.Equal(seconds, want) {
			t.Errorf("tried at %v, want %v", seconds, want)
		}
	})
}
