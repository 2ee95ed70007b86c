package faulttest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// memoryShape is a kind of job whose memory could grow past its budget.
type memoryShape struct {
	budgetMB int
	sizes    [2]int // what write is given
	write    func(s *site, size int) memoryLoad
	// The options of both command lines, separated by spaces.
	streaming, run string
}

// memoryLoad describes what was written to the path "in".
type memoryLoad struct {
	lines   int // that the job must print
	tasks   int // or input files, if those are more
	longest int // record
	window  int // of a decoder
	cores   int // that the job is told it has, if not 2
}

// allowed is the bound of docs/sorting.md.
func (w memoryLoad) allowed(budgetMB int) int {
	return (budgetMB+50)<<20 + 3*w.longest + w.tasks<<10 + max(w.window-budgetMB<<20/4, 0)
}

// randomLines writes lines of the given length with random keys of 12 bytes.
func (s *site) randomLines(count, length int) memoryLoad {
	random, text := rand.NewChaCha8([32]byte{}), make([]byte, 0, count*length)
	var key [9]byte
	value := strings.Repeat("v", length-14)
	for range count {
		random.Read(key[:])
		text = append(append(append(base64.StdEncoding.AppendEncode(text, key[:]), '\t'), value...), '\n')
	}
	s.must(os.WriteFile(s.path("in"), text, 0o666))
	return memoryLoad{lines: count, longest: length}
}

// copies makes a folder of so many files with the same content.
func (s *site) copies(count int, suffix, content string) {
	s.write("in/0"+suffix, content)
	for i := 1; i < count; i++ {
		s.must(os.Link(s.path("in/0"+suffix), s.path(fmt.Sprint("in/", i, suffix))))
	}
}

func sortedBy(reducers int) func(*site, int) memoryLoad {
	return func(s *site, megabytes int) memoryLoad {
		w := s.randomLines(megabytes*10_000, 100)
		w.tasks = reducers
		return w
	}
}

func oneLine(s *site, megabytes int) memoryLoad {
	s.write("in", strings.Repeat("x", megabytes<<20)+"\n")
	return memoryLoad{lines: 1, longest: megabytes << 20}
}

var memoryShapes = map[string]memoryShape{
	"many reducers": {8, [2]int{4, 30}, sortedBy(10_000),
		"-mapper cat -numReduceTasks 10000", "--sort -n 10000"},
	"a sampled total order": {16, [2]int{20, 100}, sortedBy(500),
		"-mapper cat -numReduceTasks 500 -partitioner TotalOrderPartitioner", "-k1,1 -n 500"},
	"many files": {16, [2]int{6000, 60_000}, func(s *site, files int) memoryLoad {
		s.copies(files, "", "key\tvalue\n")
		return memoryLoad{lines: files, tasks: files}
	}, "-inputformat KeyValueTextInputFormat", "--sort"},
	"many slots": {64, [2]int{32, 256}, func(s *site, cores int) memoryLoad {
		w := sortedBy(512)(s, 60)
		w.cores = cores
		return w
	}, "-mapper cat -reducer cat -numReduceTasks 256 -D mapreduce.job.maps=256", "-m cat -r cat -n 256 --maps 256"},
	"10 MB records": {32, [2]int{4, 16}, func(s *site, count int) memoryLoad { return s.randomLines(count, 10<<20) },
		"-mapper cat -combiner cat -reducer cat", "-m cat -c cat -r cat"},
	"one long line": {32, [2]int{25, 125}, oneLine,
		"-mapper cat -combiner cat -reducer cat", "-m cat -k1,1r -r cat"},
	"large windows": {32, [2]int{16, 64}, func(s *site, windowMB int) memoryLoad {
		var packed bytes.Buffer
		w, err := zstd.NewWriter(&packed, zstd.WithWindowSize(windowMB<<20), zstd.WithEncoderLevel(zstd.SpeedFastest))
		s.must(err)
		_, err = w.Write(bytes.Repeat([]byte(strings.Repeat("x", 1023)+"\n"), windowMB<<10))
		s.must(cmp.Or(err, w.Close()))
		s.copies(8, ".zst", packed.String())
		return memoryLoad{lines: 8, window: windowMB << 20, cores: 8}
	}, "-mapper wc -reducer cat", "--per-file -m wc -r cat"},
}

// measurePeak is a Python program that runs a command and prints its lines of output and its peak in KB.
// A child of the test itself would start with the test's own peak.
const measurePeak = `
import os, subprocess, sys
job = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE)
lines = sum(block.count(b"\n") for block in iter(lambda: job.stdout.read(1 << 16), b""))
_, status, usage = os.wait4(job.pid, 0)
print(lines, usage.ru_maxrss)
os._exit(sys.stdout.flush() or int(status != 0))`

func (s *site) wantWithinBound(w memoryLoad, budgetMB int, words string) {
	var log bytes.Buffer
	job := exec.Command("python3", append([]string{"-c", measurePeak, program}, strings.Fields(words)...)...)
	job.Dir, job.Stderr = s.work, &log
	job.Env = append(os.Environ(), "TMPDIR="+s.temp, "XDG_STATE_HOME="+s.state, "GOGC=", "GOMAXPROCS="+strconv.Itoa(cmp.Or(w.cores, 2)))
	printed, err := job.Output()
	var lines, peakKB int
	if _, scanErr := fmt.Sscan(string(printed), &lines, &peakKB); err != nil || scanErr != nil || lines != w.lines {
		s.Fatalf("%s: %d lines, want %d: %v\n%s", words, lines, w.lines, cmp.Or(err, scanErr), &log)
	}
	s.Logf("%d MB of the %d allowed: %s", peakKB>>10, w.allowed(budgetMB)>>20, words)
	if peakKB<<10 > w.allowed(budgetMB) {
		s.Error("the peak is past the bound")
	}
}

func TestThePeakStaysWithinTheBound(t *testing.T) {
	if raceDetector || testing.Short() {
		t.Skip("the race detector needs far more memory, and the jobs take a minute")
	}
	t.Parallel()
	for name, shape := range memoryShapes {
		for _, size := range shape.sizes {
			t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) {
				s := newSite(t)
				w := shape.write(s, size)
				s.wantWithinBound(w, shape.budgetMB, fmt.Sprintf("-D gostream.memory.mb=%d -input in %s", shape.budgetMB, shape.streaming))
				s.wantWithinBound(w, shape.budgetMB, fmt.Sprintf("run -S %dM %s in", shape.budgetMB, shape.run))
			})
		}
	}
}
