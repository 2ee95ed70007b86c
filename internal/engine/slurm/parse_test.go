package slurm

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

const (
	jobListing = "(null)|6|RUNNING|None|main|ann|100|101|NONE|someone's script\n" +
		"gostream:job_1_0001|7|PENDING|PartitionConfig|main|ann|100|N/A|N/A|a|b\n" +
		"gostream:job_1_0002|8|TIMEOUT|TimeLimit|main|ann|100|101|161|late\n" +
		"gostream:job_1_0003|9.0|RUNNING||main|ann|102|102||"
	nodeListing = "NodeName=n1 Arch=x86_64 NodeAddr=10.0.0.1 NodeHostName=one OS=Linux 6.1 #1 SMP\n" +
		"NodeName=n2 NodeAddr=10.0.0.2 NodeHostName=two Reason=moved NodeAddr=old\n"
)

func TestListingKeepsOurJobs(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	want := []job.Status{
		{ID: "job_1_0001", ClusterID: "7", Name: "a|b", State: job.Prep, Waiting: "PartitionConfig", Submitted: at(100)},
		{ID: "job_1_0002", ClusterID: "8", Name: "late", State: job.Failed, Error: "Slurm's job 8 is TIMEOUT (TimeLimit)",
			Submitted: at(100), Started: at(101), Finished: at(161)},
		{ID: "job_1_0003", ClusterID: "9.0", State: job.Running, Submitted: at(102), Started: at(102)},
	}
	for i := range want {
		want[i].User, want[i].Queue = "ann", "main"
	}
	if got := parseListing(jobListing); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestNodesAndTheirCPUs(t *testing.T) {
	want := map[string]node{"n1": {"n1", "one", "10.0.0.1"}, "n2": {"n2", "two", "10.0.0.2"}}
	if nodes := parseNodes(nodeListing); !maps.Equal(nodes, want) {
		t.Errorf("got %v", nodes)
	}
	if cpus, err := parseCPUs("72(x2),36", 3); err != nil || !slices.Equal(cpus, []int{72, 72, 36}) {
		t.Errorf("got %v, %v", cpus, err)
	}
	for _, text := range []string{"", "4", "4(x999999999999)", "0,4", "4(x-1),4,4"} {
		if cpus, err := parseCPUs(text, 2); err == nil {
			t.Errorf("%q gave %v", text, cpus)
		}
	}
}

func TestSlotsAreLimitedByCPUsAndByMemory(t *testing.T) {
	for _, c := range []struct{ cpus, mb, taskCPUs, taskMB, want int }{
		{8, 0, 2, 0, 4}, {8, 0, 1, 4096, 8}, {8, 4096, 1, 0, 8}, {4, 4096, 1, 4096, 1}, {8, 9000, 1, 3000, 3}, {1, 100, 2, 4096, 1},
	} {
		if got := slots(plan.SlurmSettings{CPUsPerTask: c.taskCPUs, MBPerTask: c.taskMB}, c.cpus, int64(c.mb)<<20); got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
}

func FuzzSlurmText(f *testing.F) {
	for _, seed := range []string{jobListing, nodeListing, "72(x2),36"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if jobs := parseListing(text); len(jobs) > strings.Count(text, tagPrefix) {
			t.Errorf("%d jobs", len(jobs))
		}
		if nodes := parseNodes(text); len(nodes) > strings.Count(text, "NodeName=") {
			t.Errorf("%v", nodes)
		}
		if cpus, err := parseCPUs(text, 3); err == nil && (len(cpus) != 3 || slices.Min(cpus) < 1) {
			t.Errorf("%v", cpus)
		}
	})
}
