package main

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

func TestEveryBenchmarkRunsAtATinyScale(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("the benchmarks use GNU sort and /proc, and build the command")
	}
	dir := t.TempDir()
	if log, err := exec.Command("go", "build", "-o", dir, "../cmd/gostream").CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, log)
	}
	var tables, log strings.Builder
	chart := filepath.Join(dir, "chart.svg")
	if err := run(t.Context(), []string{"-root", "..", "-gostream", filepath.Join(dir, "gostream"), "-dir", filepath.Join(dir, "with space"),
		"-peers", "alone,sort", "-scale", "0.0005", "-runs", "1", "-chart", chart}, &tables, &log); err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	text := tables.String()
	if strings.Count(text, "\n### ") != 3+len(studies()) || strings.Count(text, "\n| `") < len(mainWorkloads())+len(shapes()) ||
		strings.Contains(text, "Left out") || strings.Contains(text, "NaN") {
		t.Errorf("tables:\n%s", text)
	}
	var svg struct {
		Bars []struct{} `xml:"rect"`
	}
	data, _ := os.ReadFile(chart)
	if err := xml.Unmarshal(data, &svg); err != nil || len(svg.Bars) != 1+3*len(mainWorkloads()) {
		t.Errorf("the chart has %d rectangles, %v", len(svg.Bars), err)
	}
}

func TestOnlyTheBusiestReducerAndTheJobItselfAreSerial(t *testing.T) {
	var p profile.Profile
	add := func(cpu int64, function string, labels ...string) {
		sample := &profile.Sample{Value: []int64{cpu}, Label: map[string][]string{},
			Location: []*profile.Location{{Line: []profile.Line{{Function: &profile.Function{Name: function}}}}}}
		for pair := range slices.Chunk(labels, 2) {
			sample.Label[pair[0]] = pair[1:]
		}
		p.Sample = append(p.Sample, sample)
	}
	const ours = "example.org/gostream/internal/f"
	add(50, ours, "phase", "map", "task", "0")
	add(20, ours, "phase", "reduce", "task", "0", "stage", "merge")
	add(8, ours, "phase", "reduce", "task", "0")
	add(10, ours, "phase", "reduce", "task", "1")
	add(2, ours, "phase", "reduce", "task", "1", "stage", "plan")
	add(3, ours)
	add(7, "runtime.gcBgMarkWorker")
	if got := sharesOf(&p); got != (cpuShares{pipes: 0.10, other: 0.05}) {
		t.Errorf("got %+v", got)
	}
}

func TestTheRefereeAllowsOnlyAnotherOrderOfValues(t *testing.T) {
	for _, test := range []struct {
		parts []string
		agree bool
	}{
		{[]string{"a\t2\na\t1\nb\t3\n"}, true},
		{[]string{"b\t3\na\t1\na\t2\n"}, false},
		{[]string{"a\t1\na\t3\nb\t2\n"}, false},
		{[]string{"a\t1\nb\t3\n"}, false},
		{[]string{"b\t3\n", "a\t1\na\t2\n"}, true},
		{[]string{"b\t3\na\t1\n", "a\t2\n"}, false},
	} {
		var r referee
		check := func(parts ...string) error {
			dir := t.TempDir()
			for i, part := range parts {
				if err := os.WriteFile(filepath.Join(dir, "part-"+string(rune('0'+i))), []byte(part), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			return r.check(dir, job{workload: workload{reducers: len(test.parts)}}, "peer")
		}
		if err := check("a\t1\na\t2\nb\t3\n"); err != nil {
			t.Fatal(err)
		}
		if err := check(test.parts...); (err == nil) != test.agree {
			t.Errorf("%q: got %v", test.parts, err)
		}
	}
}
