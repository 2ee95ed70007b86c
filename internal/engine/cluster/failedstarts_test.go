package cluster

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestFailedStartsAvoidNodesBeforeTheyFailTheJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := failedStarts{clusterNodes: 2, byNode: map[string]nodeFailures{}}
		fail := func(node string, workers int) {
			announced := time.Now()
			time.Sleep(time.Second)
			for range workers {
				f.add(node, announced)
			}
		}
		want := func(hopeless bool, avoided ...string) {
			t.Helper()
			if f.hopeless(0) != hopeless || !slices.Equal(f.avoided(), avoided) {
				t.Errorf("hopeless is %v, and %v are avoided", f.hopeless(0), f.avoided())
			}
		}
		fail("a", 50)
		want(false, "a")
		time.Sleep(firstAvoidance)
		want(false)
		fail("a", 1)
		fail("a", 1)
		time.Sleep(firstAvoidance)
		want(false, "a")
		fail("b", 1)
		fail("b", 1)
		want(false, "a")
		fail("b", 1)
		want(true)
		f.noteReady("b")
		want(false, "a")

		f = failedStarts{clusterNodes: 1000, byNode: map[string]nodeFailures{}}
		for node := range triesOfJob {
			fail(fmt.Sprint(node), 1)
		}
		if !f.hopeless(0) || f.hopeless(5) {
			t.Error("on a large cluster, the job must fail soon, but not while other workers may yet start")
		}
	})
}
