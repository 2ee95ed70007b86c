package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/genericopts"
)

// planOn plans a job from name=value words, in which "@" stands for "yarn.resourcemanager." and "~" for a space.
func planOn(t *testing.T, engine Engine, words string) (*Job, error) {
	conf := genericopts.New()
	conf.Set("mapreduce.framework.name", engine.String())
	for word := range strings.FieldsSeq(strings.ReplaceAll(words, "@", managerPrefix)) {
		name, value, _ := strings.Cut(word, "=")
		conf.Set(name, strings.ReplaceAll(value, "~", " "))
	}
	return Build(t.Context(), conf)
}

func clusterOf(t *testing.T, engine Engine, words string) Cluster {
	t.Helper()
	planned, err := planOn(t, engine, words)
	if err != nil {
		t.Fatalf("%s: %v", words, err)
	}
	return planned.Cluster
}

func TestResourceManagersAddresses(t *testing.T) {
	for words, want := range map[string]string{
		"@hostname=rm":  "[rm:8032] [rm:8030]",
		"@address=rm:1": "[rm:1] [rm:8030]",
		"@address=rm":   "[rm:8032] [rm:8030]",
		"@address=[::1]:1 @scheduler.address=0.0.0.0:2":                                  "[[::1]:1] [[::1]:2]",
		"@address=rm:1 @scheduler.address=${@hostname}:2":                                "[rm:1] [rm:2]",
		"@ha.enabled=true @ha.rm-ids=x,y @hostname.x=a @address.y=b:1 @address=unused:9": "[a:8032 b:1] [a:8030 b:8030]",
	} {
		managers := clusterOf(t, YARN, words).YARN.Managers
		wantEqual(t, words, fmt.Sprint(managers.Addresses, managers.Schedulers), want)
	}
}

func TestYARNPriorities(t *testing.T) {
	for text, want := range map[string]int{"": -1, "VERY_HIGH": 5, "low": 2, "7": 7} {
		wantEqual(t, text, clusterOf(t, YARN, "@hostname=rm mapreduce.job.priority="+text).YARN.Priority, want)
	}
}

func TestPropertiesBecomeOptionsOfSbatch(t *testing.T) {
	for words, want := range map[string]string{
		"mapreduce.job.queuename=default": "--job-name=streamjob|--nodes=1|--ntasks-per-node=1|--cpus-per-task=1",
		"mapreduce.job.name=a~b mapreduce.map.cpu.vcores=2 mapreduce.reduce.memory.mb=3000 mapreduce.job.queuename=fast": "--job-name=a b|--nodes=1|--ntasks-per-node=1|--cpus-per-task=2|--mem-per-cpu=1500|--partition=fast",
		`mapreduce.map.memory.mb=100 mapreduce.job.queuename=fast gostream.slurm.partition=p gostream.slurm.nodes=3 gostream.slurm.cpus=8
		gostream.slurm.memory.mb=900 gostream.slurm.account=lab gostream.slurm.time=1:00 gostream.slurm.args=--constraint='a~b'~~-q~"low"`: "--job-name=streamjob|--nodes=3|--ntasks-per-node=1|--cpus-per-task=8|--mem=900|--partition=p|--account=lab|--time=1:00|--constraint=a b|-q|low",
	} {
		wantEqual(t, words, strings.Join(clusterOf(t, Slurm, words).Slurm.Options, "|"), want)
	}
}

func TestSlurmClustersAreFoundWhereverSbatchTakesThem(t *testing.T) {
	t.Setenv("SLURM_JOB_ID", "")
	t.Setenv("SLURM_CLUSTERS", "far")
	for words, want := range map[string]string{
		"": "far", "gostream.slurm.clusters=a,b": "a,b", "gostream.slurm.args=--clusters=a,b": "a,b",
		"gostream.slurm.args=-q~low~-M~a": "a", "gostream.slurm.args=-Ma": "a", "gostream.slurm.args=--cluster-constraint=x": "far",
	} {
		planned, err := planOn(t, Slurm, words)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, words, planned.Locator()[SlurmClustersProperty], want)
	}
}

func TestContainersTakeHadoopsResources(t *testing.T) {
	y := clusterOf(t, YARN, `@hostname=rm mapreduce.job.tags=Nightly,ETL mapreduce.map.memory.mb=9 mapreduce.map.resource.memory=3Gi
		mapreduce.map.resource.vcores=2 mapreduce.map.resource.yarn.io/gpu=1 mapreduce.reduce.resource.yarn.io/gpu=0
		yarn.app.mapreduce.am.resource.mb=512 yarn.app.mapreduce.am.resource.disk=5~G`).YARN
	maps, reducers := y.Workers[0], y.Workers[1]
	wantEqual(t, "tags", y.Tags, []string{"nightly", "etl"})
	wantEqual(t, "sizes", []int64{maps.MB.Amount, maps.Cores.Amount, reducers.MB.Amount, y.Master.MB.Amount}, []int64{3072, 2, 2048, 512})
	wantEqual(t, "the master's", y.Master.Others, []Resource{{"disk", 5, "G", "yarn.app.mapreduce.am.resource.disk"}})
	wantEqual(t, "a reducer may hold a GPU", maps.Covers(reducers), false)
	maps.Others = nil
	wantEqual(t, "a reducer may run in a larger container", maps.Covers(reducers), true)

	onSlurm, err := planOn(t, Slurm, "mapreduce.map.resource.yarn.io/gpu=1")
	if err != nil || !strings.Contains(fmt.Sprint(onSlurm.Warnings), "--gpus-per-node") {
		t.Errorf("Slurm gave %v, or no warning", err)
	}
}

func TestPortRanges(t *testing.T) {
	got := clusterOf(t, Slurm, PortRangeProperty+"=50000-50050,~7,-9,60000-").Listener
	wantEqual(t, "listener", got, Listener{true, []PortRange{{50000, 50050}, {7, 7}, {1, 9}, {60000, 65535}}})
}

func TestPlanningRefusesBadSettingsOfClustersAndFileSystems(t *testing.T) {
	const onHDFS = "mapreduce.input.fileinputformat.inputdir=hdfs://nn/in "
	for _, c := range []struct {
		engine    Engine
		base, bad string
	}{
		{YARN, "", "@address=0.0.0.0:8032"},
		{YARN, "@address=rm:1 ", "mapreduce.job.priority=URGENT"},
		{YARN, "@address=rm:1 ", "mapreduce.am.max-attempts=0"},
		{YARN, "@address=rm:1 ", "yarn.app.mapreduce.am.resource.mb=2g"},
		{YARN, "@address=rm:1 ", "gostream.cluster.heartbeat.timeout.ms=soon"},
		{Slurm, "", "gostream.slurm.args=--qos='low"},
		{Slurm, "", "gostream.slurm.args=exclusive"},
		{Slurm, "", "gostream.slurm.dir=hdfs://nn/shared"},
		{Slurm, "", "gostream.staging.dir=ftp://host/dir"},
		{Slurm, "gostream.staging.dir=hdfs://nn/staging ", "dfs.replication=0x"},
		{YARN, "@address=rm:1 ", "mapreduce.map.resource.yarn.io/gpu=1.5"},
		{YARN, "@address=rm:1 ", "mapreduce.reduce.resource.memory=4GB"},
		{Slurm, "", "gostream.slurm.clusters=all"},
		{Slurm, "", PortRangeProperty + "=9-3"},
		{Slurm, "", PortRangeProperty + "=70000"},
		{Slurm, "", "mapreduce.client.submit.file.replication=0"},
		{Local, onHDFS, "dfs.blocksize=1000"},
	} {
		name, _, _ := strings.Cut(strings.TrimPrefix(c.bad, "@"), "=")
		if _, err := planOn(t, c.engine, c.base+c.bad); ExitStatus(err) != statusLaunch || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", c.bad, err)
		}
	}
	if _, err := planOn(t, Local, "dfs.blocksize=1000 mapreduce.job.priority=URGENT"); err != nil {
		t.Errorf("settings that a local job does not use gave %v", err)
	}
}

func FuzzOptionsOfSbatch(f *testing.F) {
	f.Add(`--a='b c' -d "e"`)
	f.Fuzz(func(t *testing.T, text string) {
		if words, _ := splitOptions(text); slices.Contains(words, "") {
			t.Errorf("%q", words)
		}
	})
}
