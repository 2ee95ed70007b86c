package cluster

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// silentCluster is one whose manager is down, and whose client keeps trying.
type silentCluster struct{ Client }

func (silentCluster) Kill(ctx context.Context, _ string) error {
	select {
	case <-ctx.Done():
	case <-time.After(15 * time.Minute):
	}
	return context.DeadlineExceeded
}

func TestAKillGivesUpOnAClusterThatDoesNotAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		err := newHandle(&session{client: silentCluster{}}, "job_1_0001").Kill(t.Context())
		if took := time.Since(began); took != killPatience || err == nil || !strings.Contains(err.Error(), "gostream job -kill job_1_0001") {
			t.Errorf("after %v: %v", took, err)
		}
	})
}
