package schedule

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task"
)

func TestFilesAreMergedOnlyWhereThatSavesSmallReads(t *testing.T) {
	for name, c := range map[string]struct {
		maps, reducers int
		mapBytes       int64
		files          int64 // that a reducer reads
	}{
		"few reducers":          {400, 2, 70 << 10, 400},
		"few maps":              {7, 100, 70 << 10, 7},
		"large reads":           {400, 100, 128 << 20, 400},
		"small files":           {400, 100, 70 << 10, 4},
		"two levels of merges":  {2000, 500, 10 << 10, 1},
		"files that grow large": {256, 200, 128 << 20, 10 + 128}, // the last maps' groups would be of three
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newShuffleModel(t, c.maps, c.reducers, c.mapBytes)
				s := m.newSimulation(0, nodes(4, 2)...)
				s.checkCountedOnce(s.mustRun())
				if files := m.reads / int64(c.reducers); files != c.files {
					t.Errorf("a reducer read %d files, after %d merges", files, m.merges)
				}
			})
		})
	}
}

func TestMergesRunBesideLaterMapsWhateverTheTaskOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newShuffleModel(t, 512, 50, 1<<10)
		s := m.newSimulation(0, nodes(4, 1)...)
		s.config.Job.Map.RunningLimit, s.config.Job.Reduce.RunningLimit = 3, 3
		splits := s.config.Splits
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(splits), func(i, j int) { splits[i], splits[j] = splits[j], splits[i] })
		splits[0].Pieces[0].Length *= 10
		mergedBeforeLastMap := 0
		s.fate = func(_ Worker, spec task.Spec) fate {
			if spec.ID.Kind == job.Map {
				m.mu.Lock()
				mergedBeforeLastMap = m.merges
				m.mu.Unlock()
			}
			return m.attempt(spec, fate{takes: time.Second})
		}
		status := s.mustRun()
		if mergedBeforeLastMap != 3 || status.Attempts[0].ID.Task != 0 || s.peak != 3 || len(status.Attempts) != 512+50 {
			t.Errorf("%d merges before the last map; %v came first of %d, and %d ran at once", mergedBeforeLastMap, status.Attempts[0].ID, len(status.Attempts), s.peak)
		}
		if len(m.files) != 4 {
			t.Errorf("%d files are left in staging", len(m.files))
		}
	})
}

func TestJobGoesOnWithoutAMergeThatFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newShuffleModel(t, 20, 20, 1<<10)
		s := m.newSimulation(0, nodes(2, 1)...)
		s.fate = func(_ Worker, spec task.Spec) fate { return m.attempt(spec, fate{fails: spec.ID.Kind == job.Merge}) }
		s.checkCountedOnce(s.mustRun())
		if events, _ := s.config.Log.Kept(); m.reads != 400 || len(events) != 1 || !strings.Contains(events[0].Text, "20 maps stays in separate files") {
			t.Errorf("%d reads, and the events %+v", m.reads, events)
		}
	})
}

func TestLostFileRunsOnlyTheMapsThatItHeld(t *testing.T) {
	for name, c := range map[string]struct {
		at    job.TaskKind // the file goes when the first task of this kind starts
		again int
	}{"a merge's input": {job.Merge, 1}, "a merged file": {job.Reduce, 128}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newShuffleModel(t, 300, 20, 1<<10)
				s := m.newSimulation(0, nodes(4, 1)...)
				held := 0
				s.fate = func(_ Worker, spec task.Spec) fate {
					if spec.ID.Kind == c.at && held == 0 {
						held = m.loseFileOf(5)
					}
					return m.attempt(spec, fate{takes: time.Second})
				}
				status := s.mustRun()
				s.checkCountedOnce(status)
				if launched := jobCounter(status, "Launched map tasks"); held != c.again || launched != int64(300+held) || len(m.files) != 3 {
					t.Errorf("%d maps ran after the loss of %d, and left %d files", launched, held, len(m.files))
				}
			})
		})
	}
}

// runUntil stops a coordinator after some time, with a cause.
func (s *simulation) runUntil(limit time.Duration, cause error) (job.Status, error) {
	ctx, cancel := context.WithTimeoutCause(s.t.Context(), limit, cause)
	defer cancel()
	return s.run(ctx)
}

var errCrashed = errors.New("the coordinator crashed")

func TestRestartedCoordinatorKeepsFinishedMapsAndMerges(t *testing.T) {
	for name, c := range map[string]struct {
		reducers int
		cause    error
		damage   bool
		kept     int
	}{
		"it was stopped":       {20, ErrHandedOver, false, 199},
		"it crashed":           {20, errCrashed, false, 197},
		"there is no reducer":  {0, ErrHandedOver, false, 200},
		"the journal is short": {0, ErrHandedOver, true, 198},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newShuffleModel(t, 300, c.reducers, 1<<10)
				first := m.newSimulation(0, nodes(1, 1)...)
				first.fate = func(_ Worker, spec task.Spec) fate { return m.attempt(spec, fate{takes: 333 * time.Millisecond}) }
				if _, err := first.runUntil(66900*time.Millisecond, c.cause); err != c.cause {
					t.Fatal(err)
				}
				if c.damage {
					files, _ := filepath.Glob(m.dir.Path + "/journal/*")
					if err := os.Truncate(files[len(files)-1], 100); err != nil {
						t.Fatal(err)
					}
				}
				second := m.newSimulation(1, nodes(1, 1)...)
				status := second.mustRun()
				second.checkCountedOnce(status)
				kept := slices.IndexFunc(status.Attempts, func(a job.Attempt) bool { return a.ID.Try >= 1000 })
				if kept != c.kept || len(status.Attempts) != 300+c.reducers || m.merges != min(c.reducers, 3) {
					t.Errorf("%d maps were kept, of %d attempts, with %d merges", kept, len(status.Attempts), m.merges)
				}
			})
		})
	}
}

// The model checks the order and completeness of every merge's and reducer's input.
func TestRandomFaultsChangeNoInputAndNoCounter(t *testing.T) {
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			m := newShuffleModel(t, 1+random.IntN(1200), 1+random.IntN(40), 1<<(10+random.IntN(15)))
			m.sampled = seed%2 == 0
			losses := 0
			for restarts := 0; ; restarts++ {
				s := m.newSimulation(restarts, nodes(30, 1)...)
				s.config.Job.Map.Speculative, s.config.Job.Reduce.Speculative = true, true
				s.config.Job.Map.MaxAttempts, s.config.Job.Reduce.MaxAttempts = 10, 10
				s.fate = func(_ Worker, spec task.Spec) fate {
					f := fate{takes: time.Duration(1+random.IntN(2000)) * time.Millisecond, unkillable: random.IntN(2) == 0}
					switch luck := random.IntN(map[job.TaskKind]int{job.Map: 200, job.Merge: 8, job.Reduce: 20}[spec.ID.Kind]); {
					case luck == 0:
						f.fails = true
					case luck == 1:
						f.takes = 20 * time.Second
					case luck == 2 && losses < 2:
						losses++
						m.loseFileOf(random.IntN(m.maps))
					}
					return m.attempt(spec, f)
				}
				limit := time.Hour
				if restarts < 2 {
					limit = time.Duration(random.IntN(60_000)) * time.Millisecond
				}
				status, err := s.runUntil(limit, []error{errCrashed, ErrHandedOver}[random.IntN(2)])
				if err == nil {
					s.checkCountedOnce(status)
					return
				} else if restarts == 2 || err != errCrashed && err != ErrHandedOver {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		})
	}
}
