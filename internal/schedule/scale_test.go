package schedule

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task"
)

// coordinatorMemory is the default of yarn.app.mapreduce.am.resource.mb.
const coordinatorMemory = 1536 << 20

// heldMemory returns what the Go runtime has taken from the system and not given back.
func heldMemory() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

func TestHundredThousandMapsOnAThousandWorkers(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes several seconds")
	}
	for _, keys := range []string{"hashed", "sampled"} {
		t.Run(keys, func(t *testing.T) {
			debug.FreeOSMemory()
			synctest.Test(t, func(t *testing.T) { simulateLargeJob(t, keys == "sampled") })
		})
	}
}

// simulateLargeJob shuffles 12.5 TB. One node fails every attempt, and elsewhere one attempt in 500 fails, one in
// 2,000 is preempted and one in 2,000 hangs. Ten files are lost during the maps, and one during the reducers.
func simulateLargeJob(t *testing.T, sampled bool) {
	const maps, reduces, workers, mergeBytesPerSecond = 100_000, 2_000, 1_000, 100 << 20
	random := rand.New(rand.NewPCG(1, 2))
	m := newShuffleModel(t, maps, reduces, 128<<20)
	m.sampled = sampled
	s := m.newSimulation(0)
	s.reserve = nodes(workers, 1)
	s.config.Job.Map.Speculative, s.config.Job.Reduce.Speculative = true, true
	for i := range s.config.Splits {
		split := &s.config.Splits[i]
		split.Pieces[0].Path = fsys.Path{Scheme: "hdfs", Host: "warehouse", Path: fmt.Sprintf("/data/logs/2031/05/part-%06d", i)}
		for range 3 {
			split.Hosts = append(split.Hosts, fmt.Sprint("h", random.IntN(workers)))
		}
	}
	var started, lostMaps int
	var peakMemory int64
	var lastMap, firstReducer time.Time
	s.fate = func(w Worker, spec task.Spec) fate {
		f := fate{takes: 20*time.Second + time.Duration(random.Int64N(int64(10*time.Second)))}
		switch spec.ID.Kind {
		case job.Map:
			if firstReducer.IsZero() {
				lastMap = time.Now()
			}
			if spec.ID.Task%10_000 == 9_999 && spec.ID.Try == 0 {
				lostMaps += m.loseFileOf(random.IntN(spec.ID.Task))
			}
		case job.Merge:
			f.takes = time.Duration(len(spec.MapOutputs)) * (128 << 20) * time.Second / mergeBytesPerSecond
		case job.Reduce:
			if f.takes *= 8; firstReducer.IsZero() {
				firstReducer = time.Now()
			}
			if spec.ID.Task == reduces-100 && spec.ID.Try == 0 {
				lostMaps += m.loseFileOf(random.IntN(maps))
			}
		}
		switch luck := random.IntN(2000); {
		case w.Node == "h7" || luck < 4:
			f.fails = true
		case luck == 4:
			f.lost = &Lost{Reason: "preempted", Blameless: true}
		case luck == 5 && spec.ID.Try == 0:
			f.takes = 24 * time.Hour
		}
		if started++; started%100 == 0 {
			peakMemory = max(peakMemory, heldMemory())
		}
		return m.attempt(spec, f)
	}
	status := s.mustRun()
	s.checkCountedOnce(status)
	peakMemory = max(peakMemory, heldMemory())

	local, winners := jobCounter(status, "Data-local map tasks"), 0
	for _, a := range status.Attempts {
		if a.Outcome == job.Succeeded {
			winners++
		}
	}
	if took(status) > 90*time.Minute || local < maps*90/100 || s.peak != workers || winners != maps+reduces || jobCounter(status, "Launched map tasks") > int64(maps*101/100+lostMaps) || lostMaps == 0 {
		t.Errorf("took %v, with %d local maps, %d winners, %d lost maps and at most %d attempts at once", took(status), local, winners, lostMaps, s.peak)
	}
	meanRead, calls := m.readBytes/m.reads, m.calls.Load()
	if meanRead < 1<<20 || calls >= 5_000_000 || peakMemory > coordinatorMemory {
		t.Error("the shuffle is outside its bounds")
	}
	t.Logf("%d attempts and %d merges in %v, of which %v from the last map's start to the first reducer's; %d maps were local and %d lost",
		len(status.Attempts), m.merges, took(status).Round(time.Second), firstReducer.Sub(lastMap).Round(time.Second), local, lostMaps)
	t.Logf("%d reads of %.1f MB on average, %d NameNode calls, staging %.2f times the map output, %d MB of memory",
		m.reads, float64(meanRead)/(1<<20), calls, float64(m.peakBytes)/(maps*128<<20), peakMemory>>20)
}
