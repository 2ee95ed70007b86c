package faulttest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// The second run of a map must not wait for the memory that its first has claimed.
func TestBadRecordInAFileWhoseDecoderTakesTheWholeReserve(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("in.bz2", s.packed("in.bz2", "a\t1\nbad\nc\t3\n"))
	s.start("-D", "gostream.memory.mb=1", "-D", "gostream.skip.bad.records=1", "-input", "in.bz2",
		"-mapper", "awk '/bad/ { exit 3 } 1'").succeeds().wantParts("a\t1\nc\t3\n")
}

// The mapper notes how many records it has worked on in each run. One kind fails when it meets the bad record,
// and the other only at its end, which tells the search nothing.
func TestOneBadRecordInAMillionCostsAtMostThreeRuns(t *testing.T) {
	const records, line = 1_000_000, "0000000\n"
	var all []byte
	for n := range records {
		all = fmt.Appendf(all, "%07d\n", n)
	}
	text := string(all)
	for _, kind := range []struct {
		name, onBad string
		mostRuns    float64
	}{{"fails at once", "exit", 2.05}, {"fails at its end", "next", 3}} {
		for _, badLine := range []int{1, 654_321, records} {
			t.Run(fmt.Sprint(kind.name, " on line ", badLine), func(t *testing.T) {
				t.Parallel()
				s := newSite(t)
				before, after := text[:(badLine-1)*len(line)], text[badLine*len(line):]
				s.write("in", before+"not one\n"+after)
				s.write("m.awk", `/not/ { status = 3; `+kind.onBad+` } { print } END { print NR >> "work"; exit status }`)
				if got, want := s.runs("", "--maps=1", "--skip-bad=1", "-m", "awk -f m.awk", "in"), before+after; got != want {
					t.Error(difference(got, want))
				}
				work, runs := 0, strings.Fields(s.read("work"))
				for _, run := range runs {
					n, err := strconv.Atoi(run)
					s.must(err)
					work += n
				}
				t.Logf("%d starts and %.3f times the records", len(runs), float64(work)/records)
				if float64(work) > kind.mostRuns*records || len(runs) > 30 {
					t.Errorf("the mapper's runs read %v records", runs)
				}
			})
		}
	}
}
