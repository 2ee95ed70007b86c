package enginetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
)

// shuffleFolder returns where a running cluster job keeps its maps' output.
func (j *Job) shuffleFolder() (fsys.FS, fsys.Path) {
	files := mount.New(j.Plan.Files)
	j.Cleanup(func() { files.Close() })
	staging, err := files.Qualify(strings.ReplaceAll(j.Staging, "$DIR", j.Dir))
	j.Must(err)
	return files, staging.Join(j.Plan.ID, "shuffle")
}

// damage changes one bit of a file's records.
func (j *Job) damage(files fsys.FS, file fsys.Path) {
	data, err := fsys.ReadFile(j.Context(), files, file)
	j.Must(err)
	data[len(data)/2] ^= 1
	j.Must(fsys.ReplaceFile(j.Context(), files, file, data))
}

// holdingFile returns a mapper that counts its runs, and waits at the gate if its input is the named file.
func (s *Site) holdingFile(name string) string {
	s.Write("hold.sh", `echo reporter:counter:Mapper,runs,1 >&2; case $mapreduce_map_input_file in */`+name+`) exec "$@"; esac; exec cat`)
	return "sh $DIR/hold.sh " + s.Gated("cat")
}

func lostMapOutput(s *Site) {
	rows := s.WriteRows(4)
	j := s.Start(Properties{Mapper: s.holdingFile("00"), Reducer: "cat", "mapreduce.map.speculative": "false"}, "")
	s.Await("three maps to finish", func() bool { return j.Now().Map.Succeeded == 3 })
	files, dir := j.shuffleFolder()
	s.Must(files.Remove(s.Context(), dir.Join("map-000000-0")))
	j.damage(files, dir.Join("map-000002-0"))
	s.OpenGate()

	end := j.Wait(job.Succeeded)
	if s.Read("out/part-00000") != Sorted(rows) {
		s.Error("the part is not the stable sort of the input")
	}
	if end.Counters["Mapper"]["runs"] != 4 || end.Counters[job.FrameworkGroup][job.MapInputRecords] != int64(len(rows)) ||
		end.Counters[job.JobGroup]["Launched map tasks"] != 6 || end.Counters[job.JobGroup]["Failed reduce tasks"] != 0 {
		s.Errorf("the counters are %v", end.Counters)
	}
	if !j.Told(job.Notice, "map-000000-0") || !j.Told(job.Notice, "map-000002-0") {
		s.Errorf("the events are %+v", j.events)
	}
}

// damagedMergedFile has 16 maps, whose files are merged, and 10 reducers that run one at a time.
func damagedMergedFile(s *Site) {
	rows := s.WriteRows(16)
	j := s.Start(Properties{
		Reducer: s.Gated("cat"), Reduces: "10", "mapred.partitioner.class": "org.apache.hadoop.mapred.lib.TotalOrderPartitioner",
		"mapreduce.job.running.map.limit": "2", "mapreduce.job.running.reduce.limit": "1",
		"mapreduce.map.speculative": "false", "mapreduce.reduce.speculative": "false",
	}, "")
	j.AwaitVisits(1)
	files, dir := j.shuffleFolder()
	s.Await("the merge's inputs to be removed", func() bool {
		left, err := files.List(s.Context(), dir)
		s.Must(err)
		return !slices.ContainsFunc(left, func(file fsys.Info) bool { return strings.HasPrefix(file.Path.Base(), "map-") })
	})
	j.damage(files, dir.Join("merged-000000-0"))
	s.OpenGate()

	end := j.Wait(job.Succeeded)
	var all string
	for i := range 10 {
		all += s.Read(fmt.Sprintf("out/part-%05d", i))
	}
	if all != Sorted(rows) {
		s.Error("the parts are not the stable sort of the input")
	}
	if end.Counters[job.FrameworkGroup][job.MapInputRecords] != int64(len(rows)) || end.Counters[job.JobGroup]["Launched map tasks"] != 32 ||
		end.Counters[job.ShuffleGroup][job.MergedFiles] != 32 || !j.Told(job.Notice, "16 maps run again") {
		s.Errorf("the counters are %v, and the events %+v", end.Counters, j.events)
	}
}

// CheckRestartKeepsMaps runs a job with no reducer or one. When three of its four maps have finished, restart must
// make the cluster replace the coordinator. Each map also writes a side file.
func (s *Site) CheckRestartKeepsMaps(reducers int, restart func(*Job)) {
	rows := s.WriteRows(4)
	s.Write("side.sh", `name=${mapreduce_map_input_file##*/} dir=${mapreduce_task_output_dir#file:}
echo $name >>"$DIR/runs"; mkdir -p "$dir"; echo $name >"$dir/side-$name"; exec "$@"`)
	j := s.Start(Properties{Mapper: "sh $DIR/side.sh " + s.holdingFile("00"), Reduces: fmt.Sprint(reducers), "mapreduce.map.speculative": "false"}, "")
	j.AwaitVisits(1)
	files, dir := j.shuffleFolder()
	s.Await("three maps to be in the journal", func() bool {
		var journal []byte
		written, _ := files.List(s.Context(), dir.Join("journal"))
		for _, file := range written {
			entries, _ := fsys.ReadFile(s.Context(), files, file.Path)
			journal = append(journal, entries...)
		}
		return strings.Count(string(journal), "side-0") >= 3
	})
	restart(j)
	j.AwaitVisits(2)
	s.OpenGate()

	end, out := j.Wait(job.Succeeded), s.Files("out")
	got, want := out["part-00000"], Sorted(rows)
	if reducers == 0 { // the longest file is the first task
		got, want = out["part-00003"]+out["part-00002"]+out["part-00001"]+got, strings.Join(rows, "")
	}
	if got != want || out["side-00"]+out["side-01"]+out["side-02"]+out["side-03"] != "00\n01\n02\n03\n" {
		s.Errorf("the output has %d bytes of %d, in %v", len(got), len(want), slices.Sorted(maps.Keys(out)))
	}
	if runs := slices.Sorted(slices.Values(strings.Fields(s.Read("runs")))); !slices.Equal(runs, []string{"00", "00", "01", "02", "03"}) {
		s.Errorf("mappers ran for %v", runs)
	}
	if end.Counters["Mapper"]["runs"] != 4 || end.Counters[job.FrameworkGroup][job.MapInputRecords] != int64(len(rows)) || !j.Told(job.Notice, "3 of 4 maps had finished") {
		s.Errorf("the counters are %v, and the events %+v", end.Counters, j.events)
	}
}
