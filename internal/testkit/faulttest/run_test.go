package faulttest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/testkit/gnusort"
)

// runs returns what `gostream run` prints.
func (s *site) runs(stdin string, args ...string) string {
	s.Helper()
	var log bytes.Buffer
	run := exec.Command(program, append([]string{"run"}, args...)...)
	run.Dir, run.Stdin, run.Stderr = s.work, strings.NewReader(stdin), &log
	run.Env = append(os.Environ(), "TMPDIR="+s.temp, "XDG_STATE_HOME="+s.state)
	printed, err := run.Output()
	if err != nil {
		s.Fatalf("gostream run %q: %v\n%s", args, err, &log)
	}
	s.wantNoTemporaries()
	return string(printed)
}

func (s *site) packed(name, text string) string {
	var stored bytes.Buffer
	w := codec.ForName(name).NewWriter(&stored)
	_, err := io.WriteString(w, text)
	s.must(cmp.Or(err, w.Close()))
	return stored.String()
}

func TestRunPrintsWhatGNUSortPrints(t *testing.T) {
	for seed := range uint64(scaled(200)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s, random := newSite(t), rand.New(rand.NewPCG(seed, 4))
			pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
			separator, keys := gnusort.Separator(random), gnusort.Keys(random)
			switch random.IntN(6) {
			case 0:
				keys = nil
			case 1:
				keys = []string{pick("1,1", "1,2", "1")}
			}
			args := []string{"--sort", "--format=lines", "-t", fmt.Sprintf(`\%03o`, separator),
				"-j", pick("1", "2", "3", "7"), "-n", pick("1", "2", "5"), "-S", pick("1M", "4096", "64M", "10%")}
			for _, key := range keys {
				args = append(args, "-k"+key)
			}
			for _, step := range []string{"-m", "-c", "-r"} {
				if random.IntN(3) == 0 {
					args = append(args, step, pick("cat", "cat | cat"))
				}
			}

			var all, stdin string
			for i := range 1 + random.IntN(5) {
				count := random.IntN([]int{3, 300, 3000}[random.IntN(3)])
				if seed%20 == 0 { // enough to spill
					count = 40_000
				}
				text := strings.Join(gnusort.Lines(random, separator, count), "\n") + pick("", "\n")
				if all += text; text != "" && !strings.HasSuffix(text, "\n") {
					all += "\n"
				}
				name := fmt.Sprint(i, pick("", "", ".gz", ".zst", ".bz2"))
				if !slices.Contains(args, "-") && random.IntN(4) == 0 {
					args, stdin = append(args, "-"), s.packed(name, text)
				} else {
					s.write(name, s.packed(name, text))
					args = append(args, name)
				}
			}
			if got, want := s.runs(stdin, args...), gnusort.Sort(t, all, separator, keys); got != want {
				t.Errorf("gostream run %q: %s", args, difference(got, want))
			}
		})
	}
}

// Each reducer prints a group's first line, so a group that two reducers shared would show twice.
func TestRunGivesAGroupToOneReducer(t *testing.T) {
	s, random := newSite(t), rand.New(rand.NewPCG(1, 5))
	var text strings.Builder
	for range 20_000 {
		fmt.Fprintf(&text, "%d%s\n", random.IntN(30), []string{"", fmt.Sprint("\t", random.IntN(1000))}[random.IntN(2)])
	}
	s.write("in", text.String())
	for _, keys := range [][]string{nil, {"-k1,1"}, {"-k1,1r", "-k2"}, {"-k1,1n", "-k2"}, {"-k1,1gr", "-k2"}, {"-k1,1h", "-k2"}, {"-k1,1V", "-k2n"}} {
		got := s.runs("", append(keys, "-n", "50", "-r", `cut -f1 | uniq | awk '{ print } END { if (!NR) print "no input" }'`, "in")...)
		if count := strings.Count(got, "\n"); count != 30 {
			t.Errorf("%v: %d lines for 30 groups: %q", keys, count, got)
		}
	}
}
