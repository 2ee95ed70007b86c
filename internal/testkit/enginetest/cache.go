package enginetest

import (
	"maps"
	"path"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/shuffle/mapcache"
)

// laterJobsReuseMaps keeps the cache and the input on the target's default file system, which on YARN is HDFS.
func laterJobsReuseMaps(s *Site) {
	files := mount.New(s.Plan(nil).Files)
	defer files.Close()
	root, err := files.Qualify(path.Join(s.Dir, "remote"))
	s.Must(err)
	defer files.RemoveAll(s.Context(), root)
	s.checkReuse(files, root, func(properties Properties) *Job { return s.Start(properties, "") })
}

// checkReuse runs two jobs with their input and cache below root. The second has another reducer, a new file and a damaged entry.
func (s *Site) checkReuse(files fsys.FS, root fsys.Path, start func(Properties) *Job) {
	rows := s.WriteRows(4)
	s.Must(files.MkdirAll(s.Context(), root.Join("logs")))
	upload := func(names ...string) {
		for _, name := range names {
			s.Must(fsys.WriteFile(s.Context(), files, root.Join("logs", name), []byte(s.Read("in/"+name))))
		}
	}
	s.Write("map.sh", `echo >>"$DIR/started"; echo reporter:counter:g,maps,1 >&2; exec cat`)
	run := func(out string, properties Properties) job.Status {
		maps.Copy(properties, Properties{
			jobflags.InputProperty: root.Join("logs").String(), jobflags.OutputProperty: "file://$DIR/" + out,
			jobflags.CacheProperty: root.Join("kept").String(), Mapper: "sh map.sh", "tmpfiles": "file://$DIR/map.sh",
			"mapreduce.map.speculative": "false",
		})
		return start(properties).Wait(job.Succeeded)
	}
	upload("00", "01", "02")
	run("first", Properties{Reducer: "wc -l", Reduces: "2"})

	entries, err := mapcache.Folder{FS: files, Dir: root.Join("kept")}.Files(s.Context())
	if err != nil || len(entries) != 3 {
		s.Fatalf("the cache holds %v, %v", entries, err)
	}
	s.Must(files.Remove(s.Context(), entries[0].Path))
	s.Must(fsys.WriteFile(s.Context(), files, entries[0].Path, make([]byte, entries[0].Size)))
	upload("03")
	end := run("second", Properties{Reducer: "cat"})
	if started := strings.Count(s.Read("started"), "\n"); started != 5 || end.Counters[job.JobGroup][job.ReusedMaps] != 2 || end.Counters["g"]["maps"] != 4 {
		s.Errorf("%d mappers started in both jobs, want 3 and 2; the counters are %v", started, end.Counters)
	}
	if s.Read("second/part-00000") != Sorted(rows) {
		s.Errorf("the output is %.200q", s.Read("second/part-00000"))
	}
	folder := mapcache.Folder{FS: files, Dir: root.Join("kept")}
	if summary, err := folder.Describe(s.Context(), entries[1]); err != nil || summary.Program != "map.sh" {
		s.Errorf("an entry is described as %+v, %v", summary, err)
	}
	if removed, err := folder.Prune(s.Context(), mapcache.Limits{}); err != nil || len(removed) != 4 {
		s.Errorf("a prune of all removed %v, %v", removed, err)
	}
}

func cacheInABucket(s *S3Site) {
	s.checkReuse(s.Bucket, s.Bucket.Root, func(properties Properties) *Job { return s.Site.Start(properties, "") })
	if open := s.Bucket.OpenUploads(); open != nil {
		s.Errorf("the uploads %q are left open", open)
	}
}
