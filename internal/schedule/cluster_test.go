package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task"
)

func TestRetryMovesToAnotherNode(t *testing.T) {
	failsOnFirstNode := func(w Worker, _ task.Spec) fate { return fate{takes: time.Second, fails: w.Node == "h0"} }
	for name, split := range map[string]int{"that has a worker": 2, "that must be asked for": 1} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				workers := nodes(2, 1)
				s := newSimulation(t, 1, 0, workers[:split]...)
				s.fate = failsOnFirstNode
				s.config.Job.Map.RunningLimit = 1
				if split == 1 {
					sameNode := workers[0]
					sameNode.ID = "second on h0"
					time.AfterFunc(time.Millisecond, func() {
						s.mu.Lock()
						defer s.mu.Unlock()
						s.reserve = []Worker{sameNode, workers[1]}
					})
				}
				if hosts := hostsOf(s.mustRun(), job.Map, 0); !slices.Equal(hosts, []string{"h0", "h1"}) {
					t.Errorf("ran on %v", hosts)
				}
			})
		})
	}
}

func TestRetryStaysOnTheOnlyNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 1, 0, nodes(1, 1)...)
		s.fate = func(_ Worker, spec task.Spec) fate { return fate{fails: spec.ID.Try < 3} }
		if status := s.mustRun(); len(status.Attempts) != 4 || took(status) > shortWait+reviewInterval {
			t.Errorf("%d attempts took %v", len(status.Attempts), took(status))
		}
	})
}

func TestRetryWaitsOnlyForANodeThatExists(t *testing.T) {
	for name, c := range map[string]struct {
		maps, nodes int
		arrival     time.Duration // of a worker on the second node
		hosts       []string
		failures    int64
		took        time.Duration
	}{
		"a slow node":               {1, 2, 20 * time.Second, []string{"h0", "h1"}, 1, 20 * time.Second},
		"a slow node and many maps": {50, 2, 20 * time.Second, []string{"h0", "h1"}, failuresOfBadNode, 20 * time.Second},
		"a full node":               {1, 2, time.Hour, []string{"h0", "h0", "h0", "h0"}, 3, longWait + 2*time.Second},
		"no other node":             {1, 1, time.Hour, []string{"h0", "h0", "h0", "h0"}, 3, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, workers := newSimulation(t, c.maps, 0), nodes(2, 1)
				s.fate = func(w Worker, spec task.Spec) fate { return fate{fails: w.Node == "h0" && spec.ID.Try < 3} }
				s.workers = map[string]Worker{"w0": workers[0], "w1": workers[1]}
				go func() {
					s.send(Sized{c.nodes})
					s.send(Joined{workers[0]})
				}()
				time.AfterFunc(c.arrival, func() { s.send(Joined{workers[1]}) })
				status := s.mustRun()
				hosts, failures := hostsOf(status, job.Map, 0), jobCounter(status, "Failed map tasks")
				if !slices.Equal(hosts, c.hosts) || failures != c.failures || took(status) > c.took {
					t.Errorf("ran on %v, with %d failures, in %v", hosts, failures, took(status))
				}
			})
		})
	}
}

func TestBadNodeIsAvoided(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 100, 2, nodes(3, 1)...)
		s.fate = func(w Worker, _ task.Spec) fate {
			if w.Node == "h1" {
				return fate{takes: time.Millisecond, fails: true}
			}
			return fate{takes: time.Second}
		}
		status := s.mustRun()
		s.checkCountedOnce(status)
		if n := jobCounter(status, "Failed map tasks"); n != failuresOfBadNode || !slices.Equal(s.released, []string{"w1"}) {
			t.Errorf("%d attempts failed, and %v were released", n, s.released)
		}
	})
}

func TestBadNodeIsUsedAgainWhenNoOtherIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 10, 0, nodes(2, 1)...)
		start := time.Now()
		s.fate = func(w Worker, _ task.Spec) fate {
			if w.Node == "h1" {
				return fate{takes: 5 * time.Second, lost: &Lost{Blameless: true}}
			}
			return fate{takes: time.Second, fails: time.Since(start) < 4*time.Second}
		}
		s.checkCountedOnce(s.mustRun())
	})
}

func TestOnlyALossWithBlameUsesUpAnAttempt(t *testing.T) {
	for _, blameless := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			s := newSimulation(t, 1, 0, nodes(4, 1)...)
			s.config.Job.Map.MaxAttempts = 2
			s.fate = func(_ Worker, spec task.Spec) fate {
				if spec.ID.Try < 3 {
					return fate{takes: time.Second, lost: &Lost{Reason: "the container ended", Blameless: blameless}}
				}
				return fate{takes: time.Second}
			}
			status, err := s.run(t.Context())
			if blameless && (err != nil || jobCounter(status, "Killed map tasks") != 3) {
				t.Errorf("preemption gave %v and %v", err, status.Counters)
			}
			if !blameless && (err == nil || !strings.Contains(err.Error(), "the container ended") || len(status.Attempts) != 2) {
				t.Errorf("crashes gave %v after %d attempts", err, len(status.Attempts))
			}
		})
	}
}

func TestStragglerGetsABackupAndOneOfThemCounts(t *testing.T) {
	for name, c := range map[string]struct {
		speculative    bool
		first, backup  fate
		winner, losers int
		discarded      int
	}{
		"the backup wins":  {true, fate{takes: time.Hour}, fate{takes: time.Second}, 1, 1, 0},
		"both finish":      {true, fate{takes: 7 * time.Second, unkillable: true}, fate{takes: time.Second}, 1, 1, 1},
		"the first wins":   {true, fate{takes: 7 * time.Second}, fate{takes: time.Hour}, 0, 1, 0},
		"the backup fails": {true, fate{takes: time.Minute}, fate{fails: true}, 0, 1, 0},
		"turned off":       {false, fate{takes: time.Hour}, fate{}, 0, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSimulation(t, 4, 1, nodes(2, 2)...)
				s.config.Job.Map.Speculative, s.config.Job.Map.MaxAttempts = c.speculative, 1
				s.fate = func(_ Worker, spec task.Spec) fate {
					if spec.ID.Kind == job.Map && spec.ID.Task == 0 {
						return []fate{c.first, c.backup}[spec.ID.Try]
					}
					return fate{takes: 2 * time.Second}
				}
				status := s.mustRun()
				s.checkCountedOnce(status)
				hosts, winner := hostsOf(status, job.Map, 0), s.specs[len(s.specs)-1].MapOutputs[0]
				if winner.Try != c.winner || len(slices.Compact(hosts)) != 1+c.losers || s.discarded != c.discarded {
					t.Errorf("%v won of the attempts on %v, and %d outputs were discarded", winner, hosts, s.discarded)
				}
			})
		})
	}
}

func TestLongSplitIsNoStraggler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 4, 0, nodes(4, 1)...)
		s.config.Job.Map.Speculative = true
		s.config.Splits[0].Pieces[0].Length *= 60
		s.fate = func(_ Worker, spec task.Spec) fate {
			return fate{takes: time.Duration(spec.Split.Length()) * 10 * time.Millisecond}
		}
		if status := s.mustRun(); len(status.Attempts) != 4 {
			t.Errorf("%d attempts", len(status.Attempts))
		}
	})
}

func TestMapsRunWhereTheirBlocksAre(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t, 30, 0, nodes(3, 1)...)
		for i := range s.config.Splits {
			s.config.Splits[i].Hosts = []string{"elsewhere", fmt.Sprint("h", i/10)}
		}
		if n := jobCounter(s.mustRun(), "Data-local map tasks"); n != 30 {
			t.Errorf("%d of 30 maps were local", n)
		}
	})
}

func TestWorkersAreReusedAndReleasedWhenIdleOrUnfit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		workers := nodes(3, 1)
		workers[0].Reduces, workers[1].Reduces, workers[2].Maps = false, false, false
		s := newSimulation(t, 5, 1)
		s.reserve = workers
		s.fate = func(_ Worker, spec task.Spec) fate {
			if spec.ID.Task == 0 {
				return fate{takes: time.Minute}
			}
			return fate{takes: time.Second}
		}
		var midway []string
		time.AfterFunc(30*time.Second, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			midway = slices.Clone(s.released)
		})
		status := s.mustRun()
		if len(midway) != 1 || len(s.released) != 2 || !slices.Equal(hostsOf(status, job.Reduce, 0), []string{"h2"}) {
			t.Errorf("released %v midway and %v in all", midway, s.released)
		}
	})
}
